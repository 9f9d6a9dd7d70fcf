"""The activation functions, which follow a node's arithmetic or are a node of their own."""

from collections.abc import Callable
from dataclasses import dataclass
from math import inf, log
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from winoforge.ir.integer import Range
from winoforge.ir.node import Node

FunctionName = Literal["relu", "relu6", "leaky_relu", "sigmoid", "tanh"]
RECTIFIERS = ("none", "relu", "relu6")  # each one absorbs those before it

_ALL: Range = (-inf, inf)


@dataclass(frozen=True)
class Function:
    apply: Callable[[NDArray[Any], float], NDArray[Any]]  # the second argument is the slope
    values: Range = _ALL
    # Beyond these inputs the result is within half a step of its end, at so many bits.
    varies: Callable[[int], Range] = lambda bits: _ALL
    commutes: bool = False  # with a positive gain
    threshold: float = 0.0  # its value at zero: a lone score above this means the second class


def _around_zero(bits: int, steepness: int) -> Range:
    flat = log(2) * (bits + 1) / steepness
    return (-flat, flat)


FUNCTIONS = {
    "none": Function(lambda x, _: x, commutes=True),
    "relu": Function(lambda x, _: np.maximum(x, 0), (0, inf), lambda _: (0, inf), commutes=True),
    "relu6": Function(lambda x, _: np.clip(x, 0, 6), (0, 6), lambda _: (0, 6)),
    "leaky_relu": Function(lambda x, slope: np.where(x < 0, x * slope, x), commutes=True),
    "sigmoid": Function(
        lambda x, _: 0.5 + 0.5 * np.tanh(0.5 * x),  # unlike exp, this cannot overflow
        (0, 1),
        lambda bits: _around_zero(bits, 1),
        threshold=0.5,
    ),
    "tanh": Function(lambda x, _: np.tanh(x), (-1, 1), lambda bits: _around_zero(bits, 2)),
}


def function_of(node: Node) -> Function:
    return FUNCTIONS[node.activation]


def activate(node: Node, x: NDArray[Any]) -> NDArray[Any]:
    return function_of(node).apply(x, node.slope)
