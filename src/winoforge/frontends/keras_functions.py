"""Keras's activations, whether they are a layer's option, a layer or an operation."""

from dataclasses import replace
from math import inf
from typing import Any

import numpy as np

from winoforge.frontends.builder import Unsupported, finite
from winoforge.frontends.keras_call import Call, Tensor
from winoforge.frontends.keras_file import is_built_in
from winoforge.ir.geometry import as_shape
from winoforge.ops.functions import FUNCTIONS

# Keras's names for activations, and ours.
ACTIVATIONS = {
    **{
        name: name
        for name in FUNCTIONS
        if name not in ("none", "gelu_tanh", "erf", "abs", "square")
    },
    "swish": "silu",
    "hard_silu": "hard_swish",
}
# The classes as which Keras 3 saves `keras.ops.silu(x)` and the like.
FUNCTION_OPS = {
    **{name.title().replace("_", ""): own for name, own in ACTIVATIONS.items()},
    **{"ELU": "elu", "Exp": "exponential", "Erf": "erf", "Square": "square"},
    **dict.fromkeys(["Abs", "Absolute"], "abs"),
}
_KERAS_2_HARD_SLOPE = 0.2  # of hard_sigmoid


def activated(call: Call, x: Tensor, function: Any) -> Tensor:
    """`function` is the layer's `activation`."""
    if isinstance(function, dict) and is_built_in(function):
        function = function["config"]
    name = call.name if call.kind == "Activation" else f"{call.name}/{function}"
    match function:
        case None | "linear":
            return x
        case "softmax" | "softmax_v2" | "log_softmax":
            if x.first:
                raise Unsupported("a softmax along a map's last side is not supported.")
            made = call.builder.add("softmax", name, x.name, logarithm=function == "log_softmax")
        case "hard_tanh":
            made = call.builder.clip(name, x.name, -1, 1)
        case "sparse_sigmoid":
            made = call.builder.add("activation", name, x.name, function="hard_sigmoid", slope=0.5)
        case str() if function in ACTIVATIONS:
            own, slope = ACTIVATIONS[function], FUNCTIONS[ACTIVATIONS[function]].slope or 0.0
            if own == "hard_sigmoid" and call.layer.from_keras_2:
                slope = _KERAS_2_HARD_SLOPE
            made = call.builder.add("activation", name, x.name, function=own, slope=slope)
        case _:
            known = ", ".join(sorted({*ACTIVATIONS, "hard_tanh", "sparse_sigmoid"}))
            raise Unsupported(f"the activation {function!r} is not supported. These are: {known}.")
    return replace(x, name=made)


def function_op(call: Call) -> Tensor:
    function = FUNCTION_OPS[call.kind]
    if function == "gelu" and call.options.pop("approximate", False):
        function = "gelu_tanh"
    slope = FUNCTIONS[function].slope or 0.0
    if slope:
        slope = call.options.pop("alpha", call.options.pop("negative_slope", slope))
    if function == "elu" and not slope:
        function = "relu"
    for key, usual in (("b", 4), ("threshold", 0.5)):  # of squareplus and soft_shrink
        if call.options.get(key) == usual:
            del call.options[key]
    return call.add("activation", function=function, slope=slope)


def relu(call: Call) -> Tensor:
    """ReLU and LeakyReLU. Keras 2 calls the latter's slope `alpha`."""
    high, threshold = call.options.pop("max_value", None), call.options.pop("threshold", 0)
    slope = call.options.pop("negative_slope", 0) or call.options.pop("alpha", 0)
    if threshold:
        raise Unsupported(f"threshold={threshold} is not supported: it must be 0.")
    if slope and high is not None:
        name = f"{call.name}/leaky"
        below = call.builder.add(
            "activation", name, call.x.name, function="leaky_relu", slope=slope
        )
        return call.result(call.builder.clip(call.name, below, -inf, float(high)))
    if slope:
        return call.add("activation", function="leaky_relu", slope=slope)
    name = call.builder.clip(call.name, call.x.name, 0, inf if high is None else float(high))
    return call.result(name)


def prelu(call: Call) -> Tensor:
    call.options.pop("shared_axes", None)  # the slopes' shape says the same
    if len(call.arrays) != 1:
        raise Unsupported(f"the file holds {len(call.arrays)} arrays for it, but it needs 1.")
    slopes = finite(np.moveaxis(call.arrays[0], 0, -1) if call.x.first else call.arrays[0])
    if slopes.size == 1:
        return call.add("activation", function="leaky_relu", slope=slopes.item())
    *positions, _ = shape = as_shape(slopes.shape)
    channels = call.builder.shapes[call.x.name][2]
    slopes = np.broadcast_to(slopes.reshape(shape), (*positions, channels))
    return call.add("prelu", positions=positions, arrays=[slopes])


def softmax(call: Call) -> Tensor:
    call.require_channel_axis()
    return call.add("softmax")


def clip(call: Call) -> Tensor:
    """Clip, and the Maximum or Minimum of a tensor and a number."""
    match call.kind, call.operands:
        case "Clip", [Tensor() as x]:
            low, high = call.options.pop("x_min"), call.options.pop("x_max")
        case _, [Tensor() as x, int(k) | float(k)] | [int(k) | float(k), Tensor() as x]:
            low, high = (k, inf) if call.kind == "Maximum" else (-inf, k)
        case _:
            raise Unsupported(f"{call.kind} is supported only of a tensor and a number.")
    return replace(x, name=call.builder.clip(call.name, x.name, low, high))
