"""What each class of Keras layer becomes.

A converter takes every option that it honours out of the configuration. Whatever is left, and is
not known to concern training alone, is refused.
"""

import re
from collections.abc import Callable
from typing import Any

from winoforge.frontends import keras_arithmetic, keras_functions, keras_shapes, keras_windows
from winoforge.frontends.builder import Builder, Unsupported
from winoforge.frontends.keras_call import Call, Tensor
from winoforge.frontends.keras_file import SavedLayer, is_built_in
from winoforge.frontends.keras_functions import FUNCTION_OPS
from winoforge.frontends.keras_raw import RAW_CLASSES, as_layer
from winoforge.ir.node import INPUT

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
_IN_ANY_ORDER = ("Activation", "Dense", "Dropout", "Flatten", "LeakyReLU", "ReLU", *FUNCTION_OPS)
# Why the other layers that files often hold are not built.
_REASONS = {
    "LSTM|GRU|RNN|Bidirectional": "they keep a state from one step to the next",
    "Attention": "they multiply two computed matrices",
    "(Layer|Group|Unit|Instance|RMS)Normalization": "they divide by a computed value",
    "3D": "a map has at most two sides",
    "^Q[A-Z]|Quantizer": "their quantisers are code. Export the model to QONNX, which is read",
}


def convert_layer(
    builder: Builder, layer: SavedLayer, operands: list[Any], piece: int = 0
) -> Tensor:
    call = Call(builder, layer, layer.kind, dict(layer.config), layer.arrays, operands, piece)
    if layer.kind in RAW_CLASSES:
        as_layer(call)
    if layer.kind == "Lambda":
        raise Unsupported("a Lambda layer holds code, which is never run. Use built-in layers.")
    if not is_built_in(layer.record):
        advice = " Export the model to QONNX, which is read." * bool(re.match("Q[A-Z]", layer.kind))
        raise Unsupported(f"{layer.kind} is a custom layer, whose code is never run.{advice}")
    policy = _policy(call.options.pop("dtype", None))
    if layer.kind in ACTIVE_IN_TRAINING_ONLY:
        # It still casts to its dtype, which only the input may be taken to have already.
        if "float" in policy or call.x.name == INPUT:
            return call.x
    elif call.kind not in CONVERTERS:
        known = ", ".join(sorted({*CONVERTERS, *ACTIVE_IN_TRAINING_ONLY}))
        reasons = (why for words, why in _REASONS.items() if re.search(words, layer.kind))
        reason = next(reasons, f"no layer of the hardware computes them. These are: {known}")
        raise Unsupported(f"{layer.kind} layers are not supported: {reason}.")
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
    function, slopes = call.options.pop("activation", None), []
    if isinstance(function, dict) and function["class_name"] == "PReLU":
        call.arrays, slopes = call.arrays[:-1], call.arrays[-1:]
    output = CONVERTERS[call.kind](call)
    if isinstance(function, dict) and function["class_name"] != "function":
        output = convert_layer(builder, SavedLayer(function, [], slopes), [output])
    else:
        output = keras_functions.activated(call, output, function)
    for key, value in call.options.items():
        if value is not None and key not in _NO_EFFECT and not key.endswith(_NO_EFFECT_ENDINGS):
            raise Unsupported(f"its option {key}={value!r} is not supported.")
    return output


def _policy(dtype: Any) -> str:
    """A quantised layer's has a mode in place of a name."""
    if isinstance(dtype, dict):
        return str(dtype["config"].get("name") or dtype["config"].get("mode"))
    return str(dtype or "float32")


def _in_1d_and_2d(*stems: str) -> list[str]:
    return [f"{stem}{rank}D" for stem in stems for rank in (1, 2)]


CONVERTERS: dict[str, Callable[[Call], Tensor]] = {
    **dict.fromkeys(
        _in_1d_and_2d("Conv", "DepthwiseConv", "SeparableConv"), keras_windows.convolution
    ),
    **dict.fromkeys(_in_1d_and_2d("MaxPooling", "AveragePooling"), keras_windows.pool),
    **dict.fromkeys(
        _in_1d_and_2d("GlobalMaxPooling", "GlobalAveragePooling"), keras_windows.global_pool
    ),
    **dict.fromkeys(_in_1d_and_2d("ZeroPadding"), keras_shapes.zero_padding),
    **dict.fromkeys(_in_1d_and_2d("UpSampling"), keras_shapes.upsampling),
    **dict.fromkeys(_in_1d_and_2d("Cropping"), keras_shapes.cropping),
    **dict.fromkeys(["Conv1DTranspose", "Conv2DTranspose"], keras_windows.transposed_convolution),
    **dict.fromkeys(FUNCTION_OPS, keras_functions.function_op),
    **dict.fromkeys(
        ["Add", "Subtract", "Multiply", "Divide", "TrueDivide"], keras_arithmetic.arithmetic
    ),
    **dict.fromkeys(["Negative", "Average"], keras_arithmetic.arithmetic),
    **dict.fromkeys(
        ["Dropout", *_in_1d_and_2d("SpatialDropout")],
        lambda call: call.add("dropout", rate=call.options.pop("rate")),
    ),
    **dict.fromkeys(["Clip", "Maximum", "Minimum"], keras_functions.clip),
    **dict.fromkeys(["Mean", "Max"], keras_windows.reduce),
    **dict.fromkeys(["Resize", "Resizing"], keras_shapes.resize),
    **dict.fromkeys(["DepthToSpace", "SpaceToDepth"], keras_shapes.blocks),
    **dict.fromkeys(["ExpandDims", "Squeeze"], keras_shapes.single_axes),
    **dict.fromkeys(["Permute", "Transpose"], keras_shapes.permute),
    "Activation": lambda call: call.x,
    "BatchNormalization": keras_windows.batch_norm,
    "BatchNormalizationV1": keras_windows.batch_norm,
    "Concatenate": keras_shapes.concatenate,
    "Dense": keras_windows.dense,
    "Flatten": keras_shapes.reshape,
    "GetItem": keras_shapes.get_item,
    "LeakyReLU": keras_functions.relu,
    "Normalization": keras_arithmetic.normalization,
    "PReLU": keras_functions.prelu,
    "Pad": keras_shapes.pad,
    "ReLU": keras_functions.relu,
    "Rescaling": keras_arithmetic.rescaling,
    "Reshape": keras_shapes.reshape,
    "Softmax": keras_functions.softmax,
    "Split": keras_shapes.split,
}
