"""TensorFlow Lite's operators on maps. Its channels come last, and those of ONNX first."""

from typing import Any

import numpy as np
from onnx import TensorProto
from tflite import Padding

from winoforge.frontends.builder import Unsupported
from winoforge.frontends.tflite_call import Call


def convolution(call: Call) -> str:
    """The weights are [filters][kh][kw][channels of a group]."""
    groups = max(call.tensor(0).shape[-1] // call.tensor(1).shape[3], 1)
    return _convolution(call, call.transposed(call.value(1), 0, 3, 1, 2), groups)


def depthwise(call: Call) -> str:
    """The weights are [1][kh][kw][filters]. Old files give a wrong multiplier, so shapes decide."""
    return _convolution(call, call.transposed(call.value(1), 3, 0, 1, 2), call.tensor(0).shape[-1])


def transposed_convolution(call: Call) -> str:
    """Its inputs are the output's shape, the weights, the map and perhaps a bias."""
    sizes = call.node("Gather", call.value(0), [1, 2], part="size")
    bias = call.value(3) if call.has(3) else ""
    strides = _window(call)["strides"]
    return _transposed(call, 2, bias, sizes, strides=strides, auto_pad="SAME_UPPER")


def mediapipe_transposed_convolution(call: Call) -> str:
    """MediaPipe's own operator. Its options are a C structure, in which 1 means `same`."""
    padding, *stride = np.frombuffer(call.operator.custom_options, "<i4", 3)[[0, 2, 1]].tolist()
    given, kernel = (np.array(call.tensor(number).shape[1:3]) for number in (0, 1))
    cut = np.maximum(kernel - (given - 1) % stride - 1, 0) * (padding == 1)
    if cut.size != 2 or min(call.tensor(0).signature[1:3]) < 0:
        raise Unsupported("its input's size is left open. Convert it with a fixed input shape.")
    pads = [*(cut // 2).tolist(), *(cut - cut // 2).tolist()]
    return _transposed(call, 0, call.value(2), strides=stride, pads=pads)


def _transposed(call: Call, source: int, *more: str, **options: Any) -> str:
    weights = call.transposed(call.value(1), 3, 0, 1, 2)
    result = call.node("ConvTranspose", _channels_first(call, source), weights, *more, **options)
    return _channels_last(call, result)


def blocks(call: Call) -> str:
    op = "DepthToSpace" if call.operator.kind == "DEPTH_TO_SPACE" else "SpaceToDepth"
    result = call.node(op, _channels_first(call), blocksize=call.option("BlockSize"))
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
    sizes = call.node("Cast", call.value(1), part="sizes", to=TensorProto.INT64)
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
    count = call.node("ReduceProd", call.size(0, axes), part="count", keepdims=0)
    count = call.node("Cast", count, part="count", to=TensorProto.FLOAT)
    return call.node("Mul", result, count, part="count")


def _convolution(call: Call, weights: str, groups: int) -> str:
    x, spread = call.value(), call.operator.dilation
    rates = [call.option("DilationHFactor", 1), call.option("DilationWFactor", 1)]
    if spread:
        if spread.added_axis:
            x = call.node("Unsqueeze", x, [spread.added_axis], part="in")
        cells = np.transpose([[0, 0], *spread.cells, [0, 0]]).ravel()
        x, rates = call.node("Pad", x, cells, part="pad"), spread.rates
    result = call.node(
        "Conv",
        call.transposed(x, 0, 3, 1, 2),
        weights,
        *([call.value(2)] if call.has(2) else []),
        group=groups,
        dilations=rates,
        **_window(call),
    )
    result = _channels_last(call, result)
    if spread and spread.added_axis:
        return call.node("Squeeze", result, [spread.added_axis], part="out")
    return result


def _window(call: Call) -> dict[str, Any]:
    return {
        "strides": [call.option("StrideH"), call.option("StrideW")],
        "auto_pad": "SAME_UPPER" if call.option("Padding") == Padding.SAME else "VALID",
    }


def _channels_first(call: Call, number: int = 0) -> str:
    return call.transposed(call.value(number), 0, 3, 1, 2)


def _channels_last(call: Call, value: str) -> str:
    return call.transposed(value, 0, 2, 3, 1)
