"""Between real values and the integers at the two ends of the network."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from winoforge.runtime.outputs import Output, parts_of, stream_of

Reals = NDArray[np.float64]

# These always rise but saturate, so as a network's last step they are left to the host.
SCORE_FUNCTIONS: dict[str, Callable[[Reals], Reals]] = {
    "sigmoid": lambda x: np.exp(-np.logaddexp(0, -x)),  # exact near 0 as well as near 1
    "tanh": np.tanh,
}


@dataclass(frozen=True)
class Coding:
    """An integer q of `bits` bits stands for `scale * (q - zero_point) / gain + offset`.

    `gains` and `offsets` repeat along a sample's values, and are empty where none is needed.
    A score then goes through each of `functions`.
    """

    scale: float
    zero_point: int
    bits: int
    gains: tuple[float, ...] = ()
    offsets: tuple[float, ...] = ()
    functions: tuple[str, ...] = ()

    def levelled(self, values: NDArray[Any]) -> Reals:
        """Inputs with their offsets and gains applied, so that one scale serves them all."""
        reals = np.asarray(values, np.float64)
        offset = _repeating(np.subtract, reals, self.offsets)
        return _repeating(np.multiply, offset, self.gains)

    def encode(self, values: NDArray[Any]) -> NDArray[np.int16]:
        limit = 1 << (self.bits - 1)
        steps: Reals = np.rint(self.levelled(values) / self.scale)
        return np.clip(steps + self.zero_point, -limit, limit - 1).astype(np.int16)

    def reals(self, q: NDArray[Any]) -> Reals:
        """What the integers stand for, before any function."""
        levelled = (np.asarray(q, np.float64) - self.zero_point) * self.scale
        return _repeating(np.add, _repeating(np.divide, levelled, self.gains), self.offsets)

    def decode(self, q: NDArray[Any]) -> NDArray[np.float32]:
        """Scores, a row a sample."""
        values = reals = self.reals(q)
        for name in self.functions:
            values = SCORE_FUNCTIONS[name](values)
        scores = values.astype(np.float32)
        return _untied(scores, reals) if self.functions or self.offsets else scores


def decoded(
    outputs: Sequence[Output], codings: Sequence[Coding], q: NDArray[Any]
) -> NDArray[np.float32]:
    """The output stream's real values, with each output's by its own coding."""
    if len(codings) == 1:
        return codings[0].decode(q)
    pairs = zip(codings, parts_of(outputs, q), strict=True)
    return stream_of(outputs[0].turns, [coding.decode(part) for coding, part in pairs])


def _repeating(operation: np.ufunc, values: Reals, terms: tuple[float, ...]) -> Reals:
    if not terms:
        return values
    return np.asarray(operation(values.reshape(-1, len(terms)), terms)).reshape(values.shape)


def _untied(scores: NDArray[np.float32], exact: Reals) -> NDArray[np.float32]:
    """Where float32 rounds a loser up to the winner, parts the two by its smallest step."""
    top = scores.max(axis=1, keepdims=True)
    wins = exact == exact.max(axis=1, keepdims=True)
    tied = (scores == top) & ~wins
    # At a function's lower end the winner goes up instead, so that no score leaves its range.
    lowest = (top == 0) | (top == -1)
    raised = wins & lowest & tied.any(axis=1, keepdims=True)
    scores = np.where(raised, np.nextafter(top, np.float32(np.inf)), scores)
    return np.where(tied & ~lowest, np.nextafter(top, np.float32(-np.inf)), scores)
