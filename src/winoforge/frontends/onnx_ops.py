"""What each ONNX operator becomes. Those that act on each value, or join tensors, are here."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from math import inf, prod
from typing import Any

import numpy as np
from onnx import TensorProto

from winoforge.frontends import (
    onnx_dense,
    onnx_functions,
    onnx_resize,
    onnx_shapes,
    onnx_slices,
    onnx_windows,
)
from winoforge.frontends.builder import Unsupported, finite
from winoforge.frontends.onnx_call import Call
from winoforge.frontends.onnx_tensor import MixesSamples, Tensor
from winoforge.ir.geometry import Shape, as_shape
from winoforge.ops.weighted import Weighted

_UNBOUNDED = 1e38  # older opsets write the largest float32 for no bound
_FLOATS = (TensorProto.FLOAT, TensorProto.DOUBLE, TensorProto.FLOAT16, TensorProto.BFLOAT16)


def _batch_norm(call: Call) -> Tensor:
    if call.options.pop("training_mode", 0) or not call.options.pop("spatial", 1):
        raise Unsupported("it was exported in training mode. Call model.eval() before exporting.")
    call.options.pop("momentum", None)
    column = (-1, *[1] * (len(call.shape) - 2))
    given = [finite(call.constant(number)).reshape(column) for number in range(1, 5)]
    source, arrays = call.by_channel(call.x, given)
    epsilon = call.options.pop("epsilon", 1e-5)
    name = call.builder.add("batch_norm", call.name, source, epsilon=epsilon, arrays=arrays)
    return Tensor(name, call.x.positions)


def _leaky_relu(call: Call) -> Tensor:
    """LeakyRelu and PRelu. A single slope needs no multiplier."""
    source, (slopes,) = call.by_channel(call.x, [finite(call.constant(1, "alpha", 0.01))])
    if (slopes == slopes[0]).all():
        return call.elementwise("activation", function="leaky_relu", slope=float(slopes[0]))
    name = call.builder.add("prelu", call.name, source, arrays=[slopes.reshape(1, 1, -1)])
    return Tensor(name, call.x.positions)


def _negative(call: Call) -> Tensor:
    return Tensor(call.builder.rescale(call.name, call.x.name, -1.0), call.x.positions)


def _clip(call: Call) -> Tensor:
    low, high = (
        np.asarray(k).item() for k in (call.constant(1, "min", -inf), call.constant(2, "max", inf))
    )
    low, high = (-inf if low < -_UNBOUNDED else low), (inf if high > _UNBOUNDED else high)
    return Tensor(call.builder.clip(call.name, call.x.name, low, high), call.x.positions)


def _bound(call: Call) -> Tensor:
    """Max and Min with a number, which is how PyTorch exports a one-sided clamp."""
    match call.operands:
        case [Tensor() as x, np.ndarray(size=1) as k] | [np.ndarray(size=1) as k, Tensor() as x]:
            low, high = (k.item(), inf) if call.op == "Max" else (-inf, k.item())
            return Tensor(call.builder.clip(call.name, x.name, low, high), x.positions)
    raise Unsupported(f"{call.op} is supported only of a tensor and one constant number.")


def _softmax(call: Call) -> Tensor:
    sizes = call.x.sizes
    axis = range(len(call.shape))[call.options.pop("axis", -1 if call.opset >= 13 else 1)]
    axes = [axis] if call.opset >= 13 else range(axis, len(call.shape))
    if call.batch.size == 1 and not call.x.moved:
        axes = [each for each in axes if each]
    own = [call.axis(each) for each in axes]
    span = prod(sizes[each] for each in own)
    groups = np.moveaxis(call.x.positions, own, range(-len(own), 0)).reshape(-1, span) // span
    if (groups != groups[:, :1]).any():
        raise Unsupported("a softmax must run over the channels, or over all of a sample's scores.")
    source = call.x.name
    if call.builder.shapes[source][2] != span:
        source = call.shaped(call.x, (len(groups), 1, span))
    name = call.builder.add("softmax", call.name, source, logarithm=call.op == "LogSoftmax")
    return Tensor(name, call.x.positions)


def _arithmetic(call: Call) -> Tensor:
    for k in call.operands:
        if (
            isinstance(k, np.ndarray)
            and k.dtype.kind in "iu"
            and (call.op == "Div" or k.itemsize < 4)
        ):
            raise Unsupported(f"{call.op} in {k.dtype} rounds or wraps. Cast to float before it.")
    match call.op, call.operands:
        case "Add" | "Sum" | "Mul", operands if all(isinstance(item, Tensor) for item in operands):
            return _joined(call, call.operands)
        case "Sub", [Tensor() as x, Tensor() as y]:
            negative = call.builder.rescale(f"{call.name}/negative", y.name, -1.0)
            return _joined(call, [x, replace(y, name=negative)])
        case "Add", [Tensor() as x, np.ndarray() as k] | [np.ndarray() as k, Tensor() as x]:
            scale, offset = np.ones(()), k
        case "Mul", [Tensor() as x, np.ndarray() as k] | [np.ndarray() as k, Tensor() as x]:
            scale, offset = k, np.zeros(())
        case "Sub", [Tensor() as x, np.ndarray() as k]:
            scale, offset = np.ones(()), -k
        case "Sub", [np.ndarray() as k, Tensor() as x]:
            scale, offset = -np.ones(()), k
        case "Div", [Tensor() as x, np.ndarray() as k] if k.all():
            scale, offset = 1 / k.astype(np.float64), np.zeros(())
        case _:
            raise Unsupported(f"{call.op} by a computed value, or by zero, is not supported.")
    source, (scale, offset) = call.by_channel(x, [scale, offset])
    layer = call.builder.layers.get(source)
    unbiased = isinstance(layer, Weighted) and not layer.bias
    if layer and unbiased and call.op == "Add" and any(call.private):
        # As a bias, the constant can be fine-tuned.
        call.builder.layers[source] = layer.model_copy(update={"bias": True})
        call.builder.weights[source]["bias"] = finite(offset)
        return x
    return Tensor(call.builder.rescale(call.name, source, scale, offset), x.positions)


def _check_samples_meet(call: Call) -> None:
    if len({call.batch.axis(tensor) for tensor in call.operands}) > 1 or any(
        call.batch.within(tensor) != call.batch.within(call.x) for tensor in call.operands
    ):
        raise MixesSamples(f"{call.op} of tensors that keep the batch in different places")


def _joined(call: Call, tensors: list[Tensor]) -> Tensor:
    """A sum or a product, in which an axis of size 1 is repeated."""
    _check_samples_meet(call)
    if len(tensors) == 1:
        return call.x
    join = call.builder.multiply if call.op == "Mul" else partial(call.builder.add, "add")
    sizes = np.broadcast_shapes(*(tensor.sizes for tensor in tensors))
    if whole := next((tensor for tensor in tensors if tensor.sizes == sizes), None):
        shapes = [_beside(whole, call.builder.shapes[whole.name], each) for each in tensors]
        if all(shapes):
            sources = [call.shaped(x, s) for x, s in zip(tensors, shapes, strict=True) if s]
            return Tensor(join(call.name, *sources), whole.positions)
    maps = [call.either_map(tensor) for tensor in tensors]
    if any(axes != maps[0][1] for _, axes in maps):
        raise Unsupported("its inputs must all have their channels first, or all last.")
    return call.map_result(join(call.name, *(source for source, _ in maps)), maps[0][1])


def _beside(whole: Tensor, shape: Shape, other: Tensor) -> Shape | None:
    """As which map the other's stream repeats to meet `whole`, which is a map of that shape."""
    met = np.empty(prod(shape), np.int32)
    met[whole.positions] = other.positions
    own = met.reshape(shape)
    for axis in range(3):
        if (own == own.take([0], axis)).all():
            own = own.take([0], axis)
    return as_shape(own.shape) if np.array_equal(own.ravel(), np.arange(own.size)) else None


def _concat(call: Call) -> Tensor:
    tensors = call.operands
    if not all(isinstance(tensor, Tensor) for tensor in tensors):
        raise Unsupported("joining a constant to a tensor is not supported.")
    _check_samples_meet(call)
    if len({tensor.moved is None for tensor in tensors}) > 1:
        raise Unsupported(f"{call.op} along the batch axis is not supported.")
    axis = call.axis(call.options.pop("axis"))
    vectors = all(tensor.positions.size == tensor.sizes[axis] for tensor in tensors)
    if vectors and (call.x.moved or len(call.x.sizes) == 1):
        sources = [call.shaped(tensor, (1, 1, tensor.positions.size)) for tensor in tensors]
        starts = np.cumsum([0, *(tensor.positions.size for tensor in tensors)])
        positions = [t.positions + start for t, start in zip(tensors, starts[:-1], strict=True)]
        return Tensor(call.builder.concat(call.name, sources, 2), np.concatenate(positions, axis))
    maps = [call.either_map(tensor) for tensor in tensors]
    ours = maps[0][1]
    if any(axes != ours for _, axes in maps):
        raise Unsupported("its inputs must all have their channels first, or all last.")
    name = call.builder.concat(call.name, [source for source, _ in maps], ours[axis])
    return call.map_result(name, ours)


def _dropout(call: Call) -> Tensor:
    if call.constant(2, default=False):
        raise Unsupported("it was exported in training mode. Call model.eval() before exporting.")
    call.options.pop("seed", None)
    return call.elementwise("dropout", rate=float(call.constant(1, "ratio", 0.5)))


def _cast(call: Call) -> Tensor:
    call.options.pop("saturate", None)
    if call.options.pop("to") not in _FLOATS:
        raise Unsupported("a Cast is supported only to a float of 16 bits or more.")
    return call.x


# These leave the batch on the axis where they find it, and need not say so.
_KEEPING_AXES: dict[str, Callable[[Call], Tensor]] = {
    **dict.fromkeys(["Add", "Sum", "Sub", "Mul", "Div"], _arithmetic),
    **onnx_functions.CONVERTERS,
    **dict.fromkeys(["LeakyRelu", "PRelu"], _leaky_relu),
    **dict.fromkeys(["Max", "Min"], _bound),
    **dict.fromkeys(["Softmax", "LogSoftmax"], _softmax),
    **dict.fromkeys(["MaxPool", "AveragePool"], onnx_windows.pool),
    **dict.fromkeys(["GlobalMaxPool", "GlobalAveragePool"], onnx_windows.global_pool),
    **dict.fromkeys(["Resize", "Upsample"], onnx_resize.resize),
    **dict.fromkeys(["DepthToSpace", "SpaceToDepth"], onnx_windows.blocks),
    "BatchNormalization": _batch_norm,
    "Cast": _cast,
    "Clip": _clip,
    "Concat": _concat,
    "Conv": onnx_windows.convolution,
    "ConvTranspose": onnx_windows.transposed_convolution,
    "Dropout": _dropout,
    "Identity": lambda call: call.x,
    "Neg": _negative,
    "Pad": onnx_windows.pad,
}


def _keeping_axes(call: Call) -> Tensor:
    if call.op in ("Add", "Sum", "Sub", "Mul", "Div", "Max", "Min", "PRelu"):
        # Broadcasting puts axes in front of an operand that has fewer than another.
        shapes = [call.batch.shape(x) if isinstance(x, Tensor) else x.shape for x in call.operands]
        rank = max(map(len, shapes))
        call.operands = [
            call.batch.reshaped(x, (*[1] * (rank - len(shape)), *shape))
            if isinstance(x, Tensor)
            else x
            for x, shape in zip(call.operands, shapes, strict=True)
        ]
    first = next(x for x in call.operands if isinstance(x, Tensor))
    return call.batch.like(_KEEPING_AXES[call.op](call), first)


CONVERTERS: dict[str, Callable[[Call], Any]] = {
    **dict.fromkeys(_KEEPING_AXES, _keeping_axes),
    **dict.fromkeys(["Gemm", "MatMul"], onnx_dense.dense),
    **dict.fromkeys(["ReduceMax", "ReduceMean"], onnx_windows.reduce),
    **dict.fromkeys(["Expand", "Tile"], onnx_resize.repeat),
    "Flatten": onnx_shapes.flatten,
    "Gather": onnx_slices.gather,
    "Reshape": onnx_shapes.reshape,
    "Shape": onnx_shapes.shape,
    "Slice": onnx_slices.plain_slice,
    "Split": onnx_slices.split,
    "Squeeze": onnx_shapes.squeeze,
    "Transpose": onnx_shapes.transpose,
    "Unsqueeze": onnx_shapes.unsqueeze,
}


def with_channels_last(call: Call) -> Tensor:
    """QONNX's forms of Conv, MaxPool and BatchNormalization, which hls4ml's files have."""
    last = len(call.shape) - 1
    call.operands[0] = call.batch.transposed(call.x, [0, last, *range(1, last)])
    if call.op == "Conv":
        call.operands[1] = np.moveaxis(call.constant(1), -1, 1)
    return call.batch.transposed(CONVERTERS[call.op](call), [0, *range(2, last + 1), 1])
