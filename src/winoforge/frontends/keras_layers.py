"""What each class of Keras layer becomes.

A converter takes every option that it honours out of the configuration. Whatever is left, and is
not known to concern training alone, is refused.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from math import inf, prod
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from winoforge.frontends.builder import Builder, Unsupported, finite
from winoforge.frontends.keras_file import SavedLayer
from winoforge.ir.geometry import as_shape
from winoforge.ir.node import INPUT

_OWN_MODULES = ("keras", "tf_keras", "tensorflow")
_NO_EFFECT = {
    *("name", "trainable", "autocast", "batch_input_shape", "seed", "noise_shape"),
    *("momentum", "synchronized", "fused", "renorm_momentum", "renorm_clipping"),
}
_NO_EFFECT_ENDINGS = ("_initializer", "_regularizer", "_constraint")
_FLOAT_POLICIES = ("float16", "float32", "float64", "mixed_float16", "mixed_bfloat16")
_ACTIVE_IN_TRAINING_ONLY = {
    *("InputLayer", "Identity", "ActivityRegularization"),
    *("AlphaDropout", "GaussianDropout", "GaussianNoise"),
    *("RandomBrightness", "RandomContrast", "RandomFlip", "RandomRotation"),
    *("RandomTranslation", "RandomZoom"),
}


class Tensor(NamedTuple):
    name: str
    rank: int  # axes beside the batch


@dataclass
class _Call:
    builder: Builder
    kind: str
    name: str
    options: dict[str, Any]
    arrays: list[NDArray[Any]]
    operands: list[Any]
    activation_arrays: list[NDArray[Any]] = field(default_factory=list)

    @property
    def x(self) -> Tensor:
        match self.operands:
            case [Tensor() as tensor]:
                return tensor
        raise Unsupported("it must be called on a single tensor.")

    @property
    def tensors(self) -> list[str]:
        if not all(isinstance(item, Tensor) for item in self.operands):
            raise Unsupported("it must be called on tensors, not on constants.")
        if len({item.rank for item in self.operands}) > 1:
            raise Unsupported("its inputs must have the same number of axes.")
        return [item.name for item in self.operands]

    def add(self, op: str, rank: int | None = None, **fields: Any) -> Tensor:
        name = self.builder.add(op, self.name, self.x.name, **fields)
        return Tensor(name, rank or self.x.rank)

    def pair(self, key: str) -> tuple[int, int]:
        """A 1D layer's size applies to the height."""
        sizes = [*self.options.pop(key), 1]
        return (sizes[0], sizes[1])

    def require_channel_axis(self) -> None:
        axis = self.options.pop("axis", -1)
        if axis not in (-1, self.x.rank, [-1], [self.x.rank]):
            raise Unsupported(f"axis={axis!r} is not supported: it must be the last, the channels.")


def convert_layer(builder: Builder, layer: SavedLayer, operands: list[Any]) -> Tensor:
    call = _Call(builder, layer.kind, layer.name, dict(layer.config), layer.arrays, operands)
    if layer.kind == "Lambda":
        raise Unsupported("a Lambda layer holds code, which is never run. Use built-in layers.")
    if not is_built_in(layer.record):
        raise Unsupported(f"{layer.kind} is a custom layer, whose code is never run.")
    policy = _policy(call.options.pop("dtype", None))
    if layer.kind in _ACTIVE_IN_TRAINING_ONLY:
        # It still casts to its dtype, which only the input may be taken to have already.
        if "float" in policy or call.x.name == INPUT:
            return call.x
    elif layer.kind not in _CONVERTERS:
        known = ", ".join(sorted({*_CONVERTERS, *_ACTIVE_IN_TRAINING_ONLY}))
        raise Unsupported(f"{layer.kind} layers are not supported. These are: {known}.")
    if policy not in _FLOAT_POLICIES:
        raise Unsupported(f"dtype {policy!r} is not supported. Save the float32 model.")
    if call.options.pop("data_format", None) not in (None, "channels_last"):
        raise Unsupported(
            "data_format='channels_first' is not supported. Use channels_last, or export to ONNX."
        )
    if call.options.pop("renorm", False):
        raise Unsupported("renorm=True is not supported.")
    function = call.options.get("activation")
    if isinstance(function, dict) and function["class_name"] == "PReLU":
        call.arrays, call.activation_arrays = call.arrays[:-1], call.arrays[-1:]
    output = _CONVERTERS[layer.kind](call)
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


def _activated(call: _Call, source: str, rank: int, name: str | None = None) -> Tensor:
    function = call.options.pop("activation", None)
    if isinstance(function, dict) and function["class_name"] != "function":
        layer = SavedLayer(function, [], call.activation_arrays)
        return convert_layer(call.builder, layer, [Tensor(source, rank)])
    if isinstance(function, dict) and is_built_in(function):
        function = function["config"]
    name = name or f"{call.name}/{function}"
    match function:
        case None | "linear":
            pass
        case "softmax" | "softmax_v2" | "log_softmax":
            source = call.builder.add("softmax", name, source, logarithm="log" in function)
        case "relu" | "relu6" | "sigmoid" | "tanh" | "leaky_relu":
            slope = 0.2 if function == "leaky_relu" else 0.0
            source = call.builder.add("activation", name, source, function=function, slope=slope)
        case _:
            raise Unsupported(
                f"the activation {function!r} is not supported. Use relu, relu6, leaky_relu, "
                "sigmoid or tanh."
            )
    return Tensor(source, rank)


def _convolution(call: _Call) -> Tensor:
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
    return _activated(call, name, call.x.rank)


def _dense(call: _Call) -> Tensor:
    units, bias = call.options.pop("units"), call.options.pop("use_bias")
    return _activated(call, *call.add("dense", units=units, bias=bias, arrays=call.arrays))


def _batch_norm(call: _Call) -> Tensor:
    call.require_channel_axis()
    fields = {key: call.options.pop(key) for key in ("epsilon", "center", "scale")}
    return call.add("batch_norm", arrays=call.arrays, **fields)


def _pool(call: _Call) -> Tensor:
    return call.add(
        "max_pool" if "Max" in call.kind else "avg_pool",
        kernel=call.pair("pool_size"),
        stride=call.pair("strides"),
        padding=call.options.pop("padding"),
    )


def _global_pool(call: _Call) -> Tensor:
    rank = call.x.rank if call.options.pop("keepdims", False) else 1
    op = "global_max_pool" if "Max" in call.kind else "global_avg_pool"
    return call.add(op, rank)


def _relu(call: _Call) -> Tensor:
    """ReLU and LeakyReLU. Keras 2 calls the latter's slope `alpha`."""
    high, threshold = call.options.pop("max_value", None), call.options.pop("threshold", 0)
    slope = call.options.pop("negative_slope", 0) or call.options.pop("alpha", 0)
    if threshold:
        raise Unsupported(f"threshold={threshold} is not supported: it must be 0.")
    if slope and high is not None:
        raise Unsupported("max_value together with negative_slope is not supported.")
    if slope:
        return call.add("activation", function="leaky_relu", slope=slope)
    name = call.builder.clip(call.name, call.x.name, 0, inf if high is None else float(high))
    return Tensor(name, call.x.rank)


def _prelu(call: _Call) -> Tensor:
    call.options.pop("shared_axes", None)  # the slopes' shape says the same
    if len(call.arrays) != 1:
        raise Unsupported(f"the file holds {len(call.arrays)} arrays for it, but it needs 1.")
    slopes = finite(call.arrays[0])
    if slopes.size == 1:
        return call.add("activation", function="leaky_relu", slope=slopes.item())
    *positions, _ = shape = as_shape(slopes.shape)
    channels = call.builder.shapes[call.x.name][2]
    slopes = np.broadcast_to(slopes.reshape(shape), (*positions, channels))
    return call.add("prelu", positions=positions, arrays=[slopes])


def _softmax(call: _Call) -> Tensor:
    call.require_channel_axis()
    return call.add("softmax")


def _arithmetic(call: _Call) -> Tensor:
    """Add, Subtract, and Keras 3's operators between a tensor and a number, as in `x / 255`."""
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
        case "Subtract", [Tensor() as x, Tensor()]:
            first, second = call.tensors
            negative = call.builder.rescale(f"{call.name}/negative", second, -1.0)
            return Tensor(call.builder.add("add", call.name, first, negative), x.rank)
        case "Divide" | "TrueDivide", [Tensor() as x, int(k) | float(k)]:
            scale, offset = 1 / k, 0
        case "Add", [x] if call.tensors:
            return call.x
        case "Add", [x, *_]:
            return Tensor(call.builder.add("add", call.name, *call.tensors), x.rank)
        case _:
            raise Unsupported(f"{call.kind} is supported only between a tensor and a number.")
    return Tensor(call.builder.rescale(call.name, x.name, scale, offset), x.rank)


def _concatenate(call: _Call) -> Tensor:
    sources, rank = call.tensors, call.operands[0].rank
    axis = call.options.pop("axis") % (rank + 1)
    if axis == 0:
        raise Unsupported("axis=0 joins samples, which is not supported.")
    return Tensor(call.builder.concat(call.name, sources, 2 if axis == rank else axis - 1), rank)


def _zero_padding(call: _Call) -> Tensor:
    pads = np.ravel(call.options.pop("padding")).tolist()
    return call.add("zero_pad", padding=(*pads, 0, 0)[:4])


def _upsampling(call: _Call) -> Tensor:
    if (interpolation := call.options.pop("interpolation", "nearest")) != "nearest":
        raise Unsupported(f"interpolation={interpolation!r} is not supported. Use nearest.")
    return call.add("upsample", factor=[*np.ravel(call.options.pop("size")).tolist(), 1][:2])


def _reshape(call: _Call) -> Tensor:
    sizes = call.options.pop("target_shape", [-1])
    if len(sizes) > 3:
        raise Unsupported(f"target_shape={sizes} has more than three axes.")
    values = prod(call.builder.shapes[call.x.name])
    sizes = [values // -prod(sizes) if size == -1 else size for size in sizes]
    return Tensor(call.builder.reshape(call.name, call.x.name, as_shape(sizes)), len(sizes))


def _rescaling(call: _Call) -> Tensor:
    return _rescaled(call, *(_constant(call.options.pop(key)) for key in ("scale", "offset")))


def _normalization(call: _Call) -> Tensor:
    if call.options.get("axis"):
        call.require_channel_axis()
    call.options.pop("axis", None)
    given = [call.options.pop(key, None) for key in ("mean", "variance")]
    mean, variance = (np.ravel(_constant(values)) for values in call.arrays[:2] or given)
    deviation = np.maximum(np.sqrt(variance), 1e-7)  # Keras's own floor
    if call.options.pop("invert", False):
        return _rescaled(call, deviation, mean)
    return _rescaled(call, 1 / deviation, -mean / deviation)


def _rescaled(call: _Call, scale: NDArray[Any], offset: NDArray[Any]) -> Tensor:
    if prod(scale.shape[:-1]) * prod(offset.shape[:-1]) > 1:
        raise Unsupported("its scale and offset may vary by channel only.")
    return Tensor(call.builder.rescale(call.name, call.x.name, scale, offset), call.x.rank)


def _constant(value: Any) -> NDArray[np.float64]:
    """Keras 3 wraps an array or a tuple in a record."""
    return np.asarray(value["config"]["value"] if isinstance(value, dict) else value, np.float64)


def _in_1d_and_2d(*stems: str) -> list[str]:
    return [f"{stem}{rank}D" for stem in stems for rank in (1, 2)]


_CONVERTERS: dict[str, Callable[[_Call], Tensor]] = {
    **dict.fromkeys(_in_1d_and_2d("Conv", "DepthwiseConv", "SeparableConv"), _convolution),
    **dict.fromkeys(_in_1d_and_2d("MaxPooling", "AveragePooling"), _pool),
    **dict.fromkeys(_in_1d_and_2d("GlobalMaxPooling", "GlobalAveragePooling"), _global_pool),
    **dict.fromkeys(_in_1d_and_2d("ZeroPadding"), _zero_padding),
    **dict.fromkeys(_in_1d_and_2d("UpSampling"), _upsampling),
    **dict.fromkeys(["Add", "Subtract", "Multiply", "Divide", "TrueDivide"], _arithmetic),
    "Negative": _arithmetic,
    **dict.fromkeys(
        ["Dropout", *_in_1d_and_2d("SpatialDropout")],
        lambda call: call.add("dropout", rate=call.options.pop("rate")),
    ),
    "Activation": lambda call: _activated(call, *call.x, name=call.name),
    "BatchNormalization": _batch_norm,
    "BatchNormalizationV1": _batch_norm,
    "Concatenate": _concatenate,
    "Dense": _dense,
    "Flatten": _reshape,
    "LeakyReLU": _relu,
    "Normalization": _normalization,
    "PReLU": _prelu,
    "ReLU": _relu,
    "Rescaling": _rescaling,
    "Reshape": _reshape,
    "Softmax": _softmax,
}
