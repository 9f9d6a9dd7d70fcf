"""The activation functions, which follow a node's arithmetic or are a node of their own."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from math import erf, inf, log, pi, sqrt
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from winoforge.ir.integer import Range
from winoforge.ir.node import Node

FunctionName = Literal[
    "relu",
    "relu6",
    "leaky_relu",
    "sigmoid",
    "tanh",
    "hard_sigmoid",
    "hard_swish",
    "silu",
    "gelu",
    "gelu_tanh",
    "mish",
    "elu",
    "celu",
    "selu",
    "softplus",
    "softsign",
    "log_sigmoid",
    "squareplus",
    "sparse_plus",
    "soft_shrink",
    "tanh_shrink",
    "exponential",
    "erf",
    "abs",
    "square",
]
RECTIFIERS = ("none", "relu", "relu6")  # each one absorbs those before it

Values = NDArray[Any]

_ALL: Range = (-inf, inf)
_POSITIVE: Range = (0, inf)
SELU_ALPHA, SELU_SCALE = 1.6732632423543772, 1.0507009873554805  # Klambauer et al., 2017


@dataclass(frozen=True)
class Function:
    apply: Callable[[Values, float], Values]  # the second argument is the layer's `slope`
    values: Range = _ALL
    # Beyond these inputs the result is within half a step of its end, given the bits and `slope`.
    varies: Callable[[int, float], Range] = lambda bits, slope: _ALL
    commutes: bool = False  # with a positive gain
    threshold: float = 0.0  # its value at zero: a lone score above this means the second class
    slope: float | None = None  # the usual value of its one parameter, if it has one
    # Given Keras, a tensor and `slope`. None where Keras has an activation of the same name.
    in_keras: Callable[[Any, Any, float], Any] | None = None


def _around_zero(bits: int, steepness: int) -> Range:
    flat = log(2) * (bits + 1) / steepness
    return (-flat, flat)


def _sigmoid(x: Values) -> Values:
    return np.asarray(0.5 + 0.5 * np.tanh(0.5 * x))  # unlike exp, this cannot overflow


@cache
def _erf_table() -> tuple[Values, Values]:
    """Python's erf takes one number at a time. Between these knots a line is within 1e-8."""
    knots = np.linspace(-4.5, 4.5, 1 << 15 | 1)
    return knots, np.array([erf(knot) for knot in knots])


def _erf(x: Values) -> Values:
    return np.asarray(np.interp(x, *_erf_table()))


def _elu(x: Values, alpha: float, width: float = 1.0) -> Values:
    return np.where(x < 0, alpha * np.expm1(np.minimum(x, 0) / width), x)


def _exponential(x: Values, _: float) -> Values:
    with np.errstate(over="ignore"):
        return np.asarray(np.exp(x))


FUNCTIONS = {
    "none": Function(lambda x, _: x, commutes=True),
    "relu": Function(lambda x, _: np.maximum(x, 0), _POSITIVE, lambda *_: _POSITIVE, commutes=True),
    "relu6": Function(lambda x, _: np.clip(x, 0, 6), (0, 6), lambda *_: (0, 6)),
    "leaky_relu": Function(
        lambda x, slope: np.where(x < 0, x * slope, x),
        commutes=True,
        slope=0.2,
        in_keras=lambda keras, x, slope: keras.ops.relu(x) - slope * keras.ops.relu(-x),
    ),
    "sigmoid": Function(
        lambda x, _: _sigmoid(x), (0, 1), lambda bits, _: _around_zero(bits, 1), threshold=0.5
    ),
    "tanh": Function(lambda x, _: np.tanh(x), (-1, 1), lambda bits, _: _around_zero(bits, 2)),
    "hard_sigmoid": Function(
        lambda x, slope: np.clip(x * slope + 0.5, 0, 1),
        (0, 1),
        lambda _, slope: (-0.5 / slope, 0.5 / slope),
        threshold=0.5,
        slope=1 / 6,
        in_keras=lambda keras, x, slope: keras.ops.hard_sigmoid(x * (6 * slope)),
    ),
    "hard_swish": Function(
        lambda x, _: x * np.clip(x / 6 + 0.5, 0, 1), varies=lambda *_: (-3, inf)
    ),
    "silu": Function(lambda x, _: x * _sigmoid(x)),
    "gelu": Function(lambda x, _: 0.5 * x * (1 + _erf(x / sqrt(2)))),
    "gelu_tanh": Function(
        lambda x, _: 0.5 * x * (1 + np.tanh(sqrt(2 / pi) * (x + 0.044715 * x**3))),
        in_keras=lambda keras, x, _: keras.ops.gelu(x, approximate=True),
    ),
    "mish": Function(lambda x, _: x * np.tanh(np.logaddexp(x, 0))),
    "elu": Function(_elu, slope=1.0, in_keras=lambda keras, x, alpha: keras.ops.elu(x, alpha)),
    "celu": Function(
        lambda x, alpha: _elu(x, alpha, alpha),
        slope=1.0,
        in_keras=lambda keras, x, alpha: keras.ops.celu(x, alpha),
    ),
    "selu": Function(lambda x, _: SELU_SCALE * _elu(x, SELU_ALPHA)),
    "softplus": Function(lambda x, _: np.logaddexp(x, 0), _POSITIVE, threshold=log(2)),
    "softsign": Function(lambda x, _: x / (1 + np.abs(x)), (-1, 1)),
    "log_sigmoid": Function(lambda x, _: -np.logaddexp(-x, 0), (-inf, 0), threshold=-log(2)),
    "squareplus": Function(lambda x, _: (x + np.sqrt(x * x + 4)) / 2, _POSITIVE, threshold=1),
    "sparse_plus": Function(
        lambda x, _: np.where(x < 1, np.square(np.maximum(x + 1, 0)) / 4, x),
        _POSITIVE,
        threshold=0.25,
    ),
    "soft_shrink": Function(lambda x, _: x - np.clip(x, -0.5, 0.5)),
    "tanh_shrink": Function(lambda x, _: x - np.tanh(x)),
    "exponential": Function(_exponential, _POSITIVE, threshold=1),
    "erf": Function(
        lambda x, _: _erf(x),
        (-1, 1),
        lambda *_: (-3.5, 3.5),
        in_keras=lambda keras, x, _: keras.ops.erf(x),
    ),
    "abs": Function(
        lambda x, _: np.abs(x), _POSITIVE, in_keras=lambda keras, x, _: keras.ops.abs(x)
    ),
    "square": Function(lambda x, _: x * x, _POSITIVE, in_keras=lambda keras, x, _: x * x),
}


def function_of(node: Node) -> Function:
    return FUNCTIONS[node.activation]


def activate(node: Node, x: NDArray[Any]) -> NDArray[Any]:
    return function_of(node).apply(x, node.slope)
