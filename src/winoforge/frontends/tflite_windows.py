"""TensorFlow Lite's operators on maps. Its channels come last, and those of ONNX first."""

from typing import Any

import numpy as np
from tflite import Padding

from winoforge.frontends.builder import Unsupported
from winoforge.frontends.tflite_call import Call


def convolution(call: Call) -> str:
    """The weights are [filters][kh][kw][channels of a group]."""
    groups = max(call.tensor(0).shape[3] // call.tensor(1).shape[3], 1)
    return _convolution(call, call.transposed(call.value(1), 0, 3, 1, 2), groups)


def depthwise(call: Call) -> str:
    """The weights are [1][kh][kw][filters]. Old files give a wrong multiplier, so shapes decide."""
    return _convolution(call, call.transposed(call.value(1), 3, 0, 1, 2), call.tensor(0).shape[3])


def transposed_convolution(call: Call) -> str:
    """Its inputs are the output's shape, the weights, the map and perhaps a bias."""
    given, output = call.tensor(2), call.operator.outputs[0]
    kernel, stride = np.array(call.tensor(1).shape[1:3]), np.array(_window(call)["strides"])
    same = call.option("Padding") == Padding.SAME
    if call.tensor(0).data.size:
        sizes = call.integers(0)[1:3]
    elif min(output.signature[1:3]) > 0:
        sizes = np.array(output.shape[1:3])
    else:
        raise Unsupported("its output's size is left open. Convert it with a fixed input shape.")
    spare = (np.array(given.shape[1:3]) - 1) * stride + kernel - sizes
    before = np.maximum(spare, 0) // 2 * same
    after = spare - before
    result = call.node(
        "ConvTranspose",
        _channels_first(call, 2),
        call.transposed(call.value(1), 3, 0, 1, 2),
        *([call.value(3)] if call.has(3) else []),
        strides=stride.tolist(),
        pads=[*before.tolist(), *np.maximum(after, 0).tolist()],
        output_padding=np.maximum(-after, 0).tolist(),
    )
    return _channels_last(call, result)


def pool(call: Call) -> str:
    op = "MaxPool" if call.operator.kind == "MAX_POOL_2D" else "AveragePool"
    kernel = [call.option("FilterHeight"), call.option("FilterWidth")]
    result = call.node(op, _channels_first(call), kernel_shape=kernel, **_window(call))
    return _channels_last(call, result)


def resize(call: Call) -> str:
    corners, centres = call.option("AlignCorners"), call.option("HalfPixelCenters")
    place = "align_corners" if corners else "half_pixel" if centres else "asymmetric"
    how = {"mode": "linear"}
    if call.operator.kind == "RESIZE_NEAREST_NEIGHBOR":
        rounding = "round_prefer_ceil" if corners or centres else "floor"
        how = {"mode": "nearest", "nearest_mode": rounding}
    sizes = call.node("Cast", call.value(1), part="sizes", to=7)  # to int64
    options: dict[str, Any] = {"axes": [2, 3], "coordinate_transformation_mode": place, **how}
    result = call.node("Resize", _channels_first(call), "", "", sizes, **options)
    return _channels_last(call, result)


def pad(call: Call) -> str:
    filler = [call.value(2)] if call.has(2) else []
    return call.node("Pad", call.value(), call.integers(1).T.ravel(), *filler)


def reduce(call: Call) -> str:
    """Keras pools a map globally by MEAN or REDUCE_MAX."""
    op = "ReduceMax" if call.operator.kind == "REDUCE_MAX" else "ReduceMean"
    axes, keep = np.unique(call.integers(1)), int(call.option("KeepDims"))
    result = call.node(op, call.value(), axes, keepdims=keep, noop_with_empty_axes=1)
    if call.operator.kind != "SUM":
        return result
    count = np.take(call.tensor(0).shape, axes).prod()
    return call.node("Mul", result, np.float32(count), part="count")


def _convolution(call: Call, weights: str, groups: int) -> str:
    result = call.node(
        "Conv",
        _channels_first(call),
        weights,
        *([call.value(2)] if call.has(2) else []),
        group=groups,
        dilations=[call.option("DilationHFactor", 1), call.option("DilationWFactor", 1)],
        **_window(call),
    )
    return _channels_last(call, result)


def _window(call: Call) -> dict[str, Any]:
    return {
        "strides": [call.option("StrideH"), call.option("StrideW")],
        "auto_pad": "SAME_UPPER" if call.option("Padding") == Padding.SAME else "VALID",
    }


def _channels_first(call: Call, number: int = 0) -> str:
    return call.transposed(call.value(number), 0, 3, 1, 2)


def _channels_last(call: Call, value: str) -> str:
    return call.transposed(value, 0, 2, 3, 1)
