"""The Keras layers that add or multiply tensors, or scale one by constants."""

from dataclasses import replace
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from winoforge.frontends.builder import Unsupported
from winoforge.frontends.keras_call import Call, Tensor


def arithmetic(call: Call) -> Tensor:
    """The merging layers, and the operators between a tensor and a constant, as in `x / 255`."""
    zero, one = np.zeros(()), np.ones(())
    match call.kind, [x if isinstance(x, Tensor) else _constant(x) for x in call.operands]:
        case "Add", [Tensor() as x, np.ndarray() as k] | [np.ndarray() as k, Tensor() as x]:
            scale, offset = one, k
        case "Multiply", [Tensor() as x, np.ndarray() as k] | [np.ndarray() as k, Tensor() as x]:
            scale, offset = k, zero
        case "Subtract", [Tensor() as x, np.ndarray() as k]:
            scale, offset = one, -k
        case "Subtract", [np.ndarray() as k, Tensor() as x]:
            scale, offset = -one, k
        case "Negative", [Tensor() as x]:
            scale, offset = -one, zero
        case "Subtract", [Tensor(), Tensor()]:
            x, y = call.tensors
            negative = call.builder.rescale(f"{call.name}/negative", y.name, -1.0)
            return replace(x, name=call.builder.add("add", call.name, x.name, negative))
        case "Divide" | "TrueDivide", [Tensor() as x, np.ndarray() as k] if k.all():
            scale, offset = 1 / k, zero
        case "Add" | "Multiply" | "Average", [_]:
            return call.x
        case "Add" | "Multiply" | "Average", _:
            return _merged(call)
        case _:
            raise Unsupported(f"{call.kind} by a computed value, or by zero, is not supported.")
    call.operands = [x]
    return _broadcast(call, scale, offset)


def _merged(call: Call) -> Tensor:
    tensors = call.tensors
    sources = [x.name for x in tensors]
    if call.kind == "Multiply":
        return replace(tensors[0], name=call.builder.multiply(call.name, *sources))
    name = call.builder.add("add", call.name, *sources)
    if call.kind == "Average":
        name = call.builder.rescale(f"{call.name}/mean", name, 1 / len(sources))
    return replace(tensors[0], name=name)


def rescaling(call: Call) -> Tensor:
    return _broadcast(call, *(_constant(call.options.pop(key)) for key in ("scale", "offset")))


def _broadcast(call: Call, scale: NDArray[Any], offset: NDArray[Any]) -> Tensor:
    """The two constants meet the tensor's last axes."""
    both = [scale, offset]
    if max(scale.ndim, offset.ndim) > call.x.rank + 1:
        raise Unsupported("its constant must have no more axes than the tensor.")
    if call.x.first:
        if any(each.size > 1 and each.ndim < call.x.rank for each in both):
            raise Unsupported("with the channels first, its scale and offset must be [C, 1, 1].")
        both = [np.moveaxis(each, -call.x.rank, -1) if each.size > 1 else each for each in both]
    return _rescaled(call, *both)


def normalization(call: Call) -> Tensor:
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
    if not {scale.size, offset.size} <= {1, call.builder.shapes[call.x.name][2]}:
        raise Unsupported("its scale and offset must be one number, or one for each channel.")
    return call.result(call.builder.rescale(call.name, call.x.name, scale, offset))


def _constant(value: Any) -> NDArray[np.float64]:
    """Keras 3 wraps an array or a tuple in a record."""
    return np.asarray(value["config"]["value"] if isinstance(value, dict) else value, np.float64)
