"""ONNX's operators that rearrange axes. They need no layer, and may move the batch axis."""

from math import prod
from typing import Any

import numpy as np

from winoforge.frontends.onnx_call import Call
from winoforge.frontends.onnx_tensor import Tensor


def reshape(call: Call) -> Tensor:
    call.options.pop("allowzero", None)  # a size of zero is valid in no network
    old = call.shape
    sizes = [size or old[i] for i, size in enumerate(call.constant(1).tolist())]
    sizes = [prod(old) // -prod(sizes) if size == -1 else size for size in sizes]
    return call.batch.reshaped(call.x, sizes)


def flatten(call: Call) -> Tensor:
    axis = call.options.pop("axis", 1)
    return call.batch.reshaped(call.x, [prod(call.shape[:axis]), prod(call.shape[axis:])])


def squeeze(call: Call) -> Tensor:
    ones = [axis for axis, size in enumerate(call.shape) if size == 1]
    axes = np.ravel(call.constant(1, "axes", [])).tolist() or ones
    return call.batch.reshaped(call.x, np.delete(call.shape, axes).tolist())


def unsqueeze(call: Call) -> Tensor:
    axes = np.ravel(call.constant(1, "axes")).tolist()
    return call.batch.reshaped(call.x, np.expand_dims(np.broadcast_to(0, call.shape), axes).shape)


def transpose(call: Call) -> Tensor:
    return call.batch.transposed(call.x, call.options.pop("perm", range(len(call.shape))[::-1]))


def shape(call: Call) -> Any:
    sizes = np.array(call.shape, np.int64)
    return sizes[call.options.pop("start", 0) : call.options.pop("end", None)]
