"""ONNX's Gemm and MatMul, of the data and a constant matrix on either side of it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from winoforge.frontends.builder import Unsupported
from winoforge.frontends.onnx_call import Call
from winoforge.frontends.onnx_tensor import MixesSamples, Tensor
from winoforge.ir.geometry import as_shape


def dense(call: Call) -> Tensor:
    """`matrix @ x` is computed as the transpose of `x.T @ matrix.T`."""
    call.options.pop("broadcast", None)
    side = 0 if isinstance(call.operands[0], Tensor) else 1
    x, matrix, bias = call.operands[side], call.constant(1 - side), call.constant(2)
    turned = [bool(call.options.pop(key, 0)) != bool(side) for key in ("transA", "transB")]
    alpha, beta = call.options.pop("alpha", 1), call.options.pop("beta", 1)
    if matrix.ndim not in (1, 2):
        raise Unsupported(f"its weights are {list(matrix.shape)}, but must be a single matrix.")
    vector = matrix.ndim == 1
    matrix = matrix[:, None] if vector else matrix.T if turned[1 - side] else matrix
    if bias is not None:
        rows = np.atleast_2d(bias).T if side else np.atleast_2d(bias)
        if (rows != rows[0]).any() and np.isfinite(rows).all():
            raise Unsupported("its bias must be the same for every row.")
        bias = np.broadcast_to(rows[0] * beta, matrix.shape[1])
    y = _product(call, _turned(call, x) if turned[side] else x, matrix * alpha, bias)
    if vector:
        return call.batch.reshaped(y, call.batch.shape(y)[:-1])
    return _turned(call, y) if side else y


def _turned(call: Call, x: Tensor) -> Tensor:
    """With its last two axes swapped."""
    axes = list(range(len(call.batch.shape(x))))
    return call.batch.transposed(x, axes[:-2] + axes[-2:][::-1])


def _product(call: Call, x: Tensor, matrix: NDArray[Any], bias: NDArray[Any] | None) -> Tensor:
    (terms, units), shape = matrix.shape, call.batch.shape(x)
    if shape[-1] != terms:
        raise Unsupported(f"its weights take rows of {terms} values, but are given {list(shape)}.")
    if call.batch.axis(x) == len(shape) - 1:
        raise MixesSamples("a product along the batch axis")
    # Each row must be one pixel of the stream, with its channels in the same order as the others.
    pixels, channels = np.divmod(x.positions.reshape(-1, terms), terms)
    if (pixels != pixels[:, :1]).any() or (channels != channels[0]).any():
        raise Unsupported("a product along a map's width is not supported. Flatten it first.")
    source = x.name
    if call.builder.shapes[source][2] != terms:
        source = call.shaped(x, as_shape(x.sizes if len(x.sizes) <= 3 else pixels.shape))
    arrays = [matrix[np.argsort(channels[0])], *([] if bias is None else [bias])]
    name = call.builder.add(
        "dense", call.name, source, units=units, bias=bias is not None, arrays=arrays
    )
    positions = pixels[:, :1] * units + np.arange(units, dtype=np.int32)
    return call.batch.like(Tensor(name, positions.reshape(*x.sizes[:-1], units)), x)
