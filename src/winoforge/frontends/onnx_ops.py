"""What each ONNX operator becomes. Those on maps are in onnx_windows.py."""

from collections.abc import Callable
from math import inf, prod
from typing import Any

import numpy as np
from onnx import TensorProto

from winoforge.frontends import onnx_resize, onnx_windows
from winoforge.frontends.builder import Unsupported, finite
from winoforge.frontends.onnx_call import Call, Tensor, channels_last
from winoforge.ir.geometry import as_shape
from winoforge.ops.weighted import Weighted

_UNBOUNDED = 1e38  # older opsets write the largest float32 for no bound


def _dense(call: Call) -> Tensor:
    """Gemm, and MatMul by a constant matrix."""
    if call.options.pop("transA", 0):
        raise Unsupported("transA=1 mixes samples, which is not supported.")
    call.options.pop("broadcast", None)
    matrix, bias, x = call.constant(1), call.constant(2), call.x
    matrix = (matrix.T if call.options.pop("transB", 0) else matrix) * call.options.pop("alpha", 1)
    rows, units = matrix.shape
    beta = call.options.pop("beta", 1)
    if rows == x.positions.size:
        source, matrix = call.shaped(x, (1, 1, rows)), matrix[np.argsort(x.positions.ravel())]
    elif x.is_in(channels_last(x.sizes)):
        source = call.shaped(x, as_shape(x.sizes))
    else:
        raise Unsupported("a product along a map's width is not supported. Flatten it first.")
    arrays = [matrix] if bias is None else [matrix, np.broadcast_to(bias * beta, (1, units))[0]]
    name = call.builder.add(
        "dense", call.name, source, units=units, bias=bias is not None, arrays=arrays
    )
    return Tensor(name, channels_last((*x.sizes[:-1], units)))


def _batch_norm(call: Call) -> Tensor:
    if call.options.pop("training_mode", 0) or not call.options.pop("spatial", 1):
        raise Unsupported("it was exported in training mode. Call model.eval() before exporting.")
    call.options.pop("momentum", None)
    column = (-1, *[1] * (len(call.x.sizes) - 1))
    given = [finite(call.constant(number)).reshape(column) for number in range(1, 5)]
    source, arrays = call.by_channel(call.x, given)
    epsilon = call.options.pop("epsilon", 1e-5)
    name = call.builder.add("batch_norm", call.name, source, epsilon=epsilon, arrays=arrays)
    return Tensor(name, call.x.positions)


def _function(call: Call) -> Tensor:
    return call.elementwise("activation", function=call.op.lower())


def _leaky_relu(call: Call) -> Tensor:
    slopes = np.unique(call.constant(1, "alpha", 0.01))
    if len(slopes) > 1:
        raise Unsupported("a slope for each channel is not supported: all must be equal.")
    return call.elementwise("activation", function="leaky_relu", slope=float(slopes[0]))


def _clip(call: Call) -> Tensor:
    low, high = np.ravel([call.constant(1, "min", -inf), call.constant(2, "max", inf)]).tolist()
    low, high = (-inf if low < -_UNBOUNDED else low), (inf if high > _UNBOUNDED else high)
    return Tensor(call.builder.clip(call.name, call.x.name, low, high), call.x.positions)


def _bound(call: Call) -> Tensor:
    """Max and Min with a number, which is how PyTorch exports a one-sided clamp."""
    match call.operands:
        case [Tensor() as x, np.ndarray(size=1) as k] if k.ndim <= len(x.sizes) + 1:
            low, high = (k.item(), inf) if call.op == "Max" else (-inf, k.item())
            return Tensor(call.builder.clip(call.name, x.name, low, high), x.positions)
    raise Unsupported(f"{call.op} is supported only of a tensor and then one constant number.")


def _softmax(call: Call) -> Tensor:
    sizes = call.x.sizes
    axis = call.axis(call.options.pop("axis", -1 if call.opset >= 13 else 1), len(sizes))
    if (sizes[axis] if call.opset >= 13 else prod(sizes[axis:])) != prod(sizes):
        raise Unsupported("a softmax must run over all of a sample's scores.")
    return call.elementwise("softmax")


def _arithmetic(call: Call) -> Tensor:
    match call.op, call.operands:
        case "Add" | "Sum", operands if all(isinstance(item, Tensor) for item in operands):
            return _sum(call)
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
            raise Unsupported(f"{call.op} is supported only between a tensor and a constant.")
    source, (scale, offset) = call.by_channel(x, [scale, offset])
    layer = call.builder.layers.get(source)
    unbiased = isinstance(layer, Weighted) and not layer.bias
    if layer and unbiased and call.op == "Add" and any(call.private):
        # As a bias, the constant can be fine-tuned.
        call.builder.layers[source] = layer.model_copy(update={"bias": True})
        call.builder.weights[source]["bias"] = finite(offset)
        return x
    return Tensor(call.builder.rescale(call.name, source, scale, offset), x.positions)


def _sum(call: Call) -> Tensor:
    first, *others = call.operands
    if not all(other.is_in(first.positions) for other in others):
        raise Unsupported(
            "its inputs must have the same shape and order: there is no broadcasting."
        )
    if not others:
        return call.x
    sources = [call.shaped(tensor, call.builder.shapes[first.name]) for tensor in call.operands]
    return Tensor(call.builder.add("add", call.name, *sources), first.positions)


def _concat(call: Call) -> Tensor:
    tensors = call.operands
    if not all(isinstance(tensor, Tensor) for tensor in tensors):
        raise Unsupported("joining a constant to a tensor is not supported.")
    axis = call.axis(call.options.pop("axis"), len(call.x.sizes))
    if len(call.x.sizes) == 1:
        sources = [call.shaped(tensor, (1, 1, tensor.positions.size)) for tensor in tensors]
        starts = np.cumsum([0, *(tensor.positions.size for tensor in tensors)])
        positions = [t.positions + start for t, start in zip(tensors, starts[:-1], strict=True)]
        return Tensor(call.builder.concat(call.name, sources, 2), np.concatenate(positions))
    maps = [call.either_map(tensor) for tensor in tensors]
    ours = maps[0][1]
    if any(axes != ours for _, axes in maps):
        raise Unsupported("its inputs must all have their channels first, or all last.")
    name = call.builder.concat(call.name, [source for source, _ in maps], ours[axis])
    return call.map_result(name, ours)


def _reshaped(call: Call, sizes: list[int]) -> Tensor:
    """`sizes` starts with the batch, and may hold a -1."""
    values = call.batch * call.x.positions.size
    sizes = [values // -prod(sizes) if size == -1 else size for size in sizes]
    if len(sizes) < 2 or sizes[0] != call.batch:
        raise Unsupported(f"the shape {sizes} does not keep the batch as its first axis.")
    return Tensor(call.x.name, call.x.positions.reshape(sizes[1:]))


def _reshape(call: Call) -> Tensor:
    call.options.pop("allowzero", None)  # a size of zero is valid in no network
    old = (call.batch, *call.x.sizes)
    return _reshaped(call, [size or old[i] for i, size in enumerate(call.constant(1).tolist())])


def _flatten(call: Call) -> Tensor:
    old = (call.batch, *call.x.sizes)
    return _reshaped(call, [prod(old[: call.options.pop("axis", 1)]), -1])


def _squeeze(call: Call) -> Tensor:
    sizes = call.x.sizes
    ones = [axis + 1 for axis, size in enumerate(sizes) if size == 1]
    axes = tuple(call.axis(axis, len(sizes)) for axis in call.constant(1, "axes", ones))
    return Tensor(call.x.name, call.x.positions.squeeze(axes))


def _unsqueeze(call: Call) -> Tensor:
    given = np.ravel(call.constant(1, "axes"))
    axes = [call.axis(axis, len(call.x.sizes) + len(given)) for axis in given]
    return Tensor(call.x.name, np.expand_dims(call.x.positions, axes))


def _transpose(call: Call) -> Tensor:
    order = call.options.pop("perm", [-1])
    if order[0] != 0:
        raise Unsupported("moving the batch axis is not supported.")
    return Tensor(call.x.name, call.x.positions.transpose([axis - 1 for axis in order[1:]]))


def _shape(call: Call) -> Any:
    sizes = np.array([call.batch, *call.x.sizes], np.int64)
    return sizes[call.options.pop("start", 0) : call.options.pop("end", None)]


def _dropout(call: Call) -> Tensor:
    if call.constant(2, default=False):
        raise Unsupported("it was exported in training mode. Call model.eval() before exporting.")
    call.options.pop("seed", None)
    return call.elementwise("dropout", rate=float(call.constant(1, "ratio", 0.5)))


def _cast(call: Call) -> Tensor:
    call.options.pop("saturate", None)
    if call.options.pop("to") not in (TensorProto.FLOAT, TensorProto.DOUBLE):
        raise Unsupported("a Cast is supported only to float or double.")
    return call.x


CONVERTERS: dict[str, Callable[[Call], Any]] = {
    **dict.fromkeys(["Add", "Sum", "Sub", "Mul", "Div"], _arithmetic),
    **dict.fromkeys(["Relu", "Sigmoid", "Tanh"], _function),
    **dict.fromkeys(["LeakyRelu", "PRelu"], _leaky_relu),
    **dict.fromkeys(["Max", "Min"], _bound),
    **dict.fromkeys(["Gemm", "MatMul"], _dense),
    **dict.fromkeys(["Softmax", "LogSoftmax"], _softmax),
    **dict.fromkeys(["MaxPool", "AveragePool"], onnx_windows.pool),
    **dict.fromkeys(["GlobalMaxPool", "GlobalAveragePool"], onnx_windows.global_pool),
    **dict.fromkeys(["ReduceMax", "ReduceMean"], onnx_windows.reduce),
    **dict.fromkeys(["Resize", "Upsample"], onnx_resize.resize),
    "BatchNormalization": _batch_norm,
    "Cast": _cast,
    "Clip": _clip,
    "Concat": _concat,
    "Conv": onnx_windows.convolution,
    "Dropout": _dropout,
    "Flatten": _flatten,
    "Identity": lambda call: call.x,
    "Pad": onnx_windows.pad,
    "Reshape": _reshape,
    "Shape": _shape,
    "Squeeze": _squeeze,
    "Transpose": _transpose,
    "Unsqueeze": _unsqueeze,
}
