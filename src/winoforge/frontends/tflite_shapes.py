"""TensorFlow Lite's operators that rearrange, join or cut tensors, or compute shapes."""

from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike
from onnx import TensorProto

from winoforge.frontends.builder import Unsupported
from winoforge.frontends.tflite_call import Call

_END = 1 << 62  # beyond the end of any axis


def reshape(call: Call) -> str:
    """RESHAPE, SQUEEZE and EXPAND_DIMS. The file nearly always states the result's shape."""
    output = call.operator.outputs[0]
    if output.signature.count(-1) < 2:
        stated = output.signature if -1 in output.signature else output.shape
        return call.node("Reshape", call.value(), np.array(stated, np.int64))
    if call.operator.kind == "EXPAND_DIMS":
        return call.node("Unsqueeze", call.value(), call.integers(1).ravel())
    if call.operator.kind == "SQUEEZE":
        return call.node("Squeeze", call.value(), np.ravel(call.option("SqueezeDimsAsNumpy")))
    sizes = call.value(1) if call.has(1) else call.option("NewShapeAsNumpy")
    sizes = call.node("Cast", sizes, part="sizes", to=TensorProto.INT64)
    return call.node("Reshape", call.value(), sizes)


def transpose(call: Call) -> str:
    return call.transposed(call.value(), *call.integers(1).tolist())


def concatenation(call: Call) -> str:
    values = [call.value(number) for number in range(len(call.operator.inputs))]
    return call.node("Concat", *values, axis=call.option("Axis"))


def pack(call: Call) -> str:
    axis = call.option("Axis")
    values = [
        call.node("Unsqueeze", call.value(number), [axis], part="axis")
        for number in range(len(call.operator.inputs))
    ]
    return call.node("Concat", *values, axis=axis)


def shape(call: Call) -> str:
    return call.node("Cast", call.node("Shape", call.value()), to=TensorProto.INT32)


def plain_slice(call: Call) -> str:
    starts, sizes = call.integers(1), call.integers(2)
    return _slice(call, 0, starts, np.where(sizes < 0, _END, starts + sizes), range(len(starts)))


def strided_slice(call: Call) -> str:
    if call.option("EllipsisMask") or call.option("NewAxisMask") or call.option("Offset"):
        raise Unsupported("a STRIDED_SLICE with an ellipsis, a new axis or an offset is not read.")
    starts, ends, steps = (call.integers(number) for number in (1, 2, 3))
    axes = np.arange(len(starts))
    from_start, to_end, dropped = (
        (call.option(mask) >> axes & 1).astype(bool)
        for mask in ("BeginMask", "EndMask", "ShrinkAxisMask")
    )
    starts = np.where(from_start, np.where(steps > 0, 0, -1), starts)
    ends = np.where(to_end, np.sign(steps) * _END, ends)
    ends = np.where(dropped, np.where(starts == -1, _END, starts + 1), ends)
    result = call.node("Slice", call.value(), starts, ends, axes, np.where(dropped, 1, steps))
    return call.node("Squeeze", result, axes[dropped], part="axes") if dropped.any() else result


def split(call: Call) -> list[str]:
    """SPLIT takes the axis and the tensor. SPLIT_V takes the tensor, the sizes and the axis."""
    source, axis = (1, 0) if call.operator.kind == "SPLIT" else (0, 2)
    axis, parts = call.integers(axis).item(), len(call.operator.outputs)
    whole = call.tensor(source).shape[axis]
    if call.tensor(source).signature[axis] < 0 and whole == 1:
        raise Unsupported("the axis that it splits is left open. Convert it with fixed sizes.")
    sizes = np.full(parts, whole // parts) if source else call.integers(1)
    sizes = np.where(sizes < 0, whole - sizes[sizes >= 0].sum(), sizes)
    ends = np.cumsum([0, *sizes])
    return [_slice(call, source, [start], [end], [axis]) for start, end in pairwise(ends)]


def _slice(call: Call, number: int, starts: ArrayLike, ends: ArrayLike, axes: ArrayLike) -> str:
    return call.node("Slice", call.value(number), starts, ends, axes)
