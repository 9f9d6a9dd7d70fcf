"""What each class of Keras layer becomes.

A converter takes every option that it honours out of the configuration. Whatever is left, and is
not known to concern training alone, is refused.
"""

import re
from collections.abc import Callable
from dataclasses import replace
from math import inf, prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from winoforge.frontends import keras_shapes
from winoforge.frontends.builder import Builder, Unsupported, finite
from winoforge.frontends.keras_call import Call, Tensor
from winoforge.frontends.keras_file import SavedLayer
from winoforge.ir.geometry import as_shape
from winoforge.ir.node import INPUT
from winoforge.ops.functions import FUNCTIONS

_OWN_MODULES = ("keras", "tf_keras", "tensorflow")
_NO_EFFECT = {
    *("name", "trainable", "autocast", "batch_input_shape", "seed", "noise_shape"),
    *("momentum", "synchronized", "fused", "renorm_momentum", "renorm_clipping"),
}
_NO_EFFECT_ENDINGS = ("_initializer", "_regularizer", "_constraint")
_FLOAT_POLICIES = ("float16", "float32", "float64", "bfloat16", "mixed_float16", "mixed_bfloat16")
ACTIVE_IN_TRAINING_ONLY = {
    *("InputLayer", "Identity", "ActivityRegularization"),
    *("AlphaDropout", "GaussianDropout", "GaussianNoise"),
    *("RandomBrightness", "RandomContrast", "RandomFlip", "RandomRotation"),
    *("RandomTranslation", "RandomZoom"),
}


# Keras's names for activations, and ours.
ACTIVATIONS = {
    **{
        name: name
        for name in FUNCTIONS
        if name not in ("none", "gelu_tanh", "erf", "abs", "square")
    },
    "swish": "silu",
    "hard_silu": "hard_swish",
}
# The classes as which Keras 3 saves `keras.ops.silu(x)` and the like.
_FUNCTION_OPS = {
    **{name.title().replace("_", ""): own for name, own in ACTIVATIONS.items()},
    **{"ELU": "elu", "Exp": "exponential", "Erf": "erf", "Square": "square"},
    **dict.fromkeys(["Abs", "Absolute"], "abs"),
}
# What Keras 2 saves as a TFOpLambda, by the class that does the same.
_RAW_OPS = {
    **dict.fromkeys(["__operators__.add", "math.add"], "Add"),
    **{f"math.{kind.lower()}": kind for kind in ("Multiply", "Subtract", "Sigmoid", "Tanh")},
    **{f"nn.{kind.lower()}": kind for kind in ("Relu", "Relu6", "Silu")},
    "math.truediv": "TrueDivide",
}
_IN_ANY_ORDER = ("Activation", "Dense", "Dropout", "Flatten", "LeakyReLU", "ReLU", *_FUNCTION_OPS)
_KERAS_2_HARD_SLOPE = 0.2  # of hard_sigmoid


def convert_layer(
    builder: Builder, layer: SavedLayer, operands: list[Any], piece: int = 0
) -> Tensor:
    call = Call(builder, layer, layer.kind, dict(layer.config), layer.arrays, operands, piece)
    if layer.kind in ("TFOpLambda", "TensorFlowOpLayer", "SlicingOpLambda"):
        if (function := call.options.pop("function", None)) not in _RAW_OPS:
            raise Unsupported("this raw TensorFlow operation is not supported. Use a Keras layer.")
        call.kind = _RAW_OPS[function]
    if layer.kind == "Lambda":
        raise Unsupported("a Lambda layer holds code, which is never run. Use built-in layers.")
    if not is_built_in(layer.record):
        raise Unsupported(f"{layer.kind} is a custom layer, whose code is never run.")
    policy = _policy(call.options.pop("dtype", None))
    if layer.kind in ACTIVE_IN_TRAINING_ONLY:
        # It still casts to its dtype, which only the input may be taken to have already.
        if "float" in policy or call.x.name == INPUT:
            return call.x
    elif call.kind not in CONVERTERS:
        known = ", ".join(sorted({*CONVERTERS, *ACTIVE_IN_TRAINING_ONLY}))
        raise Unsupported(f"{layer.kind} layers are not supported. These are: {known}.")
    if policy not in _FLOAT_POLICIES:
        raise Unsupported(f"dtype {policy!r} is not supported. Save the float32 model.")
    if any(getattr(x, "planes", 0) for x in operands) and call.kind not in _IN_ANY_ORDER:
        raise Unsupported(
            "it reads a flattened map whose channels come first, and only a dense layer can. Give "
            "the Flatten before it data_format='channels_first'."
        )
    if re.search(r"\dD(Transpose)?$", call.kind):
        first = call.options.pop("data_format", None) == "channels_first"
        call.operands = [call.laid_out(call.x, first)]
    if call.options.pop("renorm", False):
        raise Unsupported("renorm=True is not supported.")
    function = call.options.get("activation")
    if isinstance(function, dict) and function["class_name"] == "PReLU":
        call.arrays, call.activation_arrays = call.arrays[:-1], call.arrays[-1:]
    output = CONVERTERS[call.kind](call)
    for key, value in call.options.items():
        if value is not None and key not in _NO_EFFECT and not key.endswith(_NO_EFFECT_ENDINGS):
            raise Unsupported(f"its option {key}={value!r} is not supported.")
    return output


def is_built_in(record: dict[str, Any]) -> bool:
    """HDF5 files name no module, so there a custom class shows only by its unknown name."""
    return str(record.get("module", "keras")).partition(".")[0] in _OWN_MODULES


def _policy(dtype: Any) -> str:
    """A quantised layer's has a mode in place of a name."""
    if isinstance(dtype, dict):
        return str(dtype["config"].get("name") or dtype["config"].get("mode"))
    return str(dtype or "float32")


def _activated(call: Call, x: Tensor, name: str | None = None) -> Tensor:
    function = call.options.pop("activation", None)
    if isinstance(function, dict) and function["class_name"] != "function":
        layer = SavedLayer(function, [], call.activation_arrays)
        return convert_layer(call.builder, layer, [x])
    if isinstance(function, dict) and is_built_in(function):
        function = function["config"]
    name = name or f"{call.name}/{function}"
    match function:
        case None | "linear":
            return x
        case "softmax" | "softmax_v2" | "log_softmax":
            if x.first:
                raise Unsupported("a softmax along a map's last side is not supported.")
            made = call.builder.add("softmax", name, x.name, logarithm=function == "log_softmax")
        case "hard_tanh":
            made = call.builder.clip(name, x.name, -1, 1)
        case "sparse_sigmoid":
            made = call.builder.add("activation", name, x.name, function="hard_sigmoid", slope=0.5)
        case str() if function in ACTIVATIONS:
            own, slope = ACTIVATIONS[function], FUNCTIONS[ACTIVATIONS[function]].slope or 0.0
            if own == "hard_sigmoid" and call.layer.from_keras_2:
                slope = _KERAS_2_HARD_SLOPE
            made = call.builder.add("activation", name, x.name, function=own, slope=slope)
        case _:
            known = ", ".join(sorted({*ACTIVATIONS, "hard_tanh", "sparse_sigmoid"}))
            raise Unsupported(f"the activation {function!r} is not supported. These are: {known}.")
    return replace(x, name=made)


def _function(call: Call) -> Tensor:
    function = _FUNCTION_OPS[call.kind]
    if function == "gelu" and call.options.pop("approximate"):
        function = "gelu_tanh"
    slope = FUNCTIONS[function].slope or 0.0
    if slope:
        slope = call.options.pop("alpha", call.options.pop("negative_slope", slope))
    if function == "elu" and not slope:
        function = "relu"
    for key, usual in (("b", 4), ("threshold", 0.5)):  # of squareplus and soft_shrink
        if call.options.get(key) == usual:
            del call.options[key]
    return call.add("activation", function=function, slope=slope)


def _convolution(call: Call) -> Tensor:
    options, builder = call.options, call.builder
    size, dilation = call.pair("kernel_size"), call.pair("dilation_rate")
    window = {
        "dilation": dilation,
        "stride": call.pair("strides"),
        "padding": options.pop("padding"),
    }
    if window["padding"] == "causal":
        window["padding"] = ((size[0] - 1) * dilation[0], 0, 0, 0)
    separable = call.kind.startswith("Separable")
    count = 1 + separable + bool(options.pop("use_bias"))
    if len(call.arrays) != count:
        raise Unsupported(f"the file holds {len(call.arrays)} arrays for it, but it needs {count}.")
    kernel, *rest = call.arrays
    kernel = kernel.reshape(*size, *kernel.shape[-2:])
    groups = options.pop("groups", 1)
    for key in ("filters", "depth_multiplier"):  # the kernel's shape says the same
        options.pop(key, None)
    if not call.kind.startswith("Conv"):
        groups, kernel = kernel.shape[2], kernel.reshape(*size, 1, -1)
    if separable:
        name = builder.convolution(
            f"{call.name}/depthwise", call.x.name, [kernel], groups, **window
        )
        pointwise = rest[0].reshape(1, 1, *rest[0].shape[-2:])
        name = builder.convolution(call.name, name, [pointwise, *rest[1:]])
    else:
        name = builder.convolution(call.name, call.x.name, [kernel, *rest], groups, **window)
    return _activated(call, call.result(name))


def _transposed_convolution(call: Call) -> Tensor:
    options = call.options
    size, stride, padding = call.pair("kernel_size"), call.pair("strides"), options.pop("padding")
    if call.pair("dilation_rate") != (1, 1) or options.pop("groups", 1) != 1:
        raise Unsupported("a transposed convolution with groups or a dilation is not supported.")
    if (extra := options.pop("output_padding", None)) is not None:
        extra = np.resize(extra, call.x.rank - 1).tolist()
        totals = [2 * (k // 2) * (padding == "same") - n for k, n in zip(size, extra, strict=False)]
        sides = [cells for n in totals for cells in (max(n, 0) // 2, n - max(n, 0) // 2)]
        padding = (*sides, 0, 0)[:4]
    kernel, *bias = call.arrays
    made = call.add(
        "conv_transpose",
        filters=options.pop("filters"),
        kernel=size,
        stride=stride,
        padding=padding,
        bias=options.pop("use_bias"),
        arrays=[kernel.reshape(*size, *kernel.shape[-2:]).swapaxes(2, 3), *bias],
    )
    return _activated(call, made)


def _dense(call: Call) -> Tensor:
    units, bias = call.options.pop("units"), call.options.pop("use_bias")
    call.operands = [call.laid_out(call.x, False)]
    if call.x.planes and call.arrays and len(call.arrays[0]) == prod(call.x.sizes(call.builder)):
        rows = np.argsort(call.x.positions(call.builder))
        call.arrays = [call.arrays[0][rows], *call.arrays[1:]]
    made = call.add("dense", units=units, bias=bias, arrays=call.arrays)
    return _activated(call, replace(made, planes=0))


def _batch_norm(call: Call) -> Tensor:
    call.require_channel_axis()
    fields = {key: call.options.pop(key) for key in ("epsilon", "center", "scale")}
    return call.add("batch_norm", arrays=call.arrays, **fields)


def _pool(call: Call) -> Tensor:
    return call.add(
        "max_pool" if "Max" in call.kind else "avg_pool",
        kernel=call.pair("pool_size"),
        stride=call.pair("strides"),
        padding=call.options.pop("padding"),
    )


def _global_pool(call: Call) -> Tensor:
    made = call.add("global_max_pool" if "Max" in call.kind else "global_avg_pool")
    return made if call.options.pop("keepdims", False) else Tensor(made.name, 1)


def _relu(call: Call) -> Tensor:
    """ReLU and LeakyReLU. Keras 2 calls the latter's slope `alpha`."""
    high, threshold = call.options.pop("max_value", None), call.options.pop("threshold", 0)
    slope = call.options.pop("negative_slope", 0) or call.options.pop("alpha", 0)
    if threshold:
        raise Unsupported(f"threshold={threshold} is not supported: it must be 0.")
    if slope and high is not None:
        name = f"{call.name}/leaky"
        below = call.builder.add(
            "activation", name, call.x.name, function="leaky_relu", slope=slope
        )
        return call.result(call.builder.clip(call.name, below, -inf, float(high)))
    if slope:
        return call.add("activation", function="leaky_relu", slope=slope)
    name = call.builder.clip(call.name, call.x.name, 0, inf if high is None else float(high))
    return call.result(name)


def _prelu(call: Call) -> Tensor:
    call.options.pop("shared_axes", None)  # the slopes' shape says the same
    if len(call.arrays) != 1:
        raise Unsupported(f"the file holds {len(call.arrays)} arrays for it, but it needs 1.")
    slopes = finite(np.moveaxis(call.arrays[0], 0, -1) if call.x.first else call.arrays[0])
    if slopes.size == 1:
        return call.add("activation", function="leaky_relu", slope=slopes.item())
    *positions, _ = shape = as_shape(slopes.shape)
    channels = call.builder.shapes[call.x.name][2]
    slopes = np.broadcast_to(slopes.reshape(shape), (*positions, channels))
    return call.add("prelu", positions=positions, arrays=[slopes])


def _softmax(call: Call) -> Tensor:
    call.require_channel_axis()
    return call.add("softmax")


def _arithmetic(call: Call) -> Tensor:
    """The merging layers, and the operators between a tensor and a number, as in `x / 255`."""
    match call.kind, call.operands:
        case "Add", [Tensor() as x, int(k) | float(k)] | [int(k) | float(k), Tensor() as x]:
            scale, offset = 1.0, k
        case "Multiply", [Tensor() as x, int(k) | float(k)] | [int(k) | float(k), Tensor() as x]:
            scale, offset = k, 0
        case "Subtract", [Tensor() as x, int(k) | float(k)]:
            scale, offset = 1.0, -k
        case "Subtract", [int(k) | float(k), Tensor() as x]:
            scale, offset = -1.0, k
        case "Negative", [Tensor() as x]:
            scale, offset = -1.0, 0
        case "Subtract", [Tensor(), Tensor()]:
            x, y = call.tensors
            negative = call.builder.rescale(f"{call.name}/negative", y.name, -1.0)
            return replace(x, name=call.builder.add("add", call.name, x.name, negative))
        case "Divide" | "TrueDivide", [Tensor() as x, int(k) | float(k)]:
            scale, offset = 1 / k, 0
        case "Add" | "Multiply" | "Average", [_]:
            return call.x
        case "Add" | "Multiply" | "Average", _:
            return _merged(call)
        case _:
            raise Unsupported(f"{call.kind} is supported only between a tensor and a number.")
    return replace(x, name=call.builder.rescale(call.name, x.name, scale, offset))


def _merged(call: Call) -> Tensor:
    tensors = call.tensors
    sources = [x.name for x in tensors]
    if call.kind == "Multiply":
        return replace(tensors[0], name=call.builder.multiply(call.name, *sources))
    name = call.builder.add("add", call.name, *sources)
    if call.kind == "Average":
        name = call.builder.rescale(f"{call.name}/mean", name, 1 / len(sources))
    return replace(tensors[0], name=name)


def _rescaling(call: Call) -> Tensor:
    both = [_constant(call.options.pop(key)) for key in ("scale", "offset")]
    if call.x.first:
        if any(each.size > 1 and each.ndim < call.x.rank for each in both):
            raise Unsupported("with the channels first, its scale and offset must be [C, 1, 1].")
        both = [np.moveaxis(each, -call.x.rank, -1) if each.size > 1 else each for each in both]
    return _rescaled(call, *both)


def _normalization(call: Call) -> Tensor:
    if call.options.get("axis"):
        call.require_channel_axis()
    call.options.pop("axis", None)
    given = [call.options.pop(key, None) for key in ("mean", "variance")]
    mean, variance = (np.ravel(_constant(values)) for values in call.arrays[:2] or given)
    deviation = np.maximum(np.sqrt(variance), 1e-7)  # Keras's own floor
    if call.options.pop("invert", False):
        return _rescaled(call, deviation, mean)
    return _rescaled(call, 1 / deviation, -mean / deviation)


def _rescaled(call: Call, scale: NDArray[Any], offset: NDArray[Any]) -> Tensor:
    if prod(scale.shape[:-1]) * prod(offset.shape[:-1]) > 1:
        raise Unsupported("its scale and offset may vary by channel only.")
    return call.result(call.builder.rescale(call.name, call.x.name, scale, offset))


def _constant(value: Any) -> NDArray[np.float64]:
    """Keras 3 wraps an array or a tuple in a record."""
    return np.asarray(value["config"]["value"] if isinstance(value, dict) else value, np.float64)


def _in_1d_and_2d(*stems: str) -> list[str]:
    return [f"{stem}{rank}D" for stem in stems for rank in (1, 2)]


CONVERTERS: dict[str, Callable[[Call], Tensor]] = {
    **dict.fromkeys(_in_1d_and_2d("Conv", "DepthwiseConv", "SeparableConv"), _convolution),
    **dict.fromkeys(_in_1d_and_2d("MaxPooling", "AveragePooling"), _pool),
    **dict.fromkeys(_in_1d_and_2d("GlobalMaxPooling", "GlobalAveragePooling"), _global_pool),
    **dict.fromkeys(_in_1d_and_2d("ZeroPadding"), keras_shapes.zero_padding),
    **dict.fromkeys(_in_1d_and_2d("UpSampling"), keras_shapes.upsampling),
    **dict.fromkeys(_in_1d_and_2d("Cropping"), keras_shapes.cropping),
    **dict.fromkeys(["Conv1DTranspose", "Conv2DTranspose"], _transposed_convolution),
    **dict.fromkeys(_FUNCTION_OPS, _function),
    **dict.fromkeys(["Add", "Subtract", "Multiply", "Divide", "TrueDivide"], _arithmetic),
    **dict.fromkeys(["Negative", "Average"], _arithmetic),
    **dict.fromkeys(
        ["Dropout", *_in_1d_and_2d("SpatialDropout")],
        lambda call: call.add("dropout", rate=call.options.pop("rate")),
    ),
    "Activation": lambda call: _activated(call, call.x, name=call.name),
    "BatchNormalization": _batch_norm,
    "BatchNormalizationV1": _batch_norm,
    "Concatenate": keras_shapes.concatenate,
    "Dense": _dense,
    "Flatten": keras_shapes.reshape,
    "GetItem": keras_shapes.get_item,
    "LeakyReLU": _relu,
    "Normalization": _normalization,
    "PReLU": _prelu,
    "Permute": keras_shapes.permute,
    "ReLU": _relu,
    "Rescaling": _rescaling,
    "Reshape": keras_shapes.reshape,
    "Softmax": _softmax,
    "Split": keras_shapes.split,
}
