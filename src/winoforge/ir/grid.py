"""What a quantised model file says of its own tensors and weights."""

from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, PositiveFloat

from winoforge.frozen import Frozen

_WHOLE = 1e-3  # of a step: what float32 may have added to a whole number


class Grid(Frozen):
    """The values `step * k`, for whole k from `least` to `most`, which a file holds in `bits`.

    A rounding of `none` keeps only the range. `sign` gives `step` from zero up, and else `-step`.
    """

    step: PositiveFloat
    least: int = Field(le=0)
    most: int = Field(ge=0)
    bits: int = Field(ge=2, le=16)
    rounding: Literal["none", "nearest", "down", "sign"] = "nearest"

    @property
    def rounds(self) -> bool:
        return self.rounding != "none"

    @property
    def range(self) -> tuple[float, float]:
        return self.least * self.step, self.most * self.step

    def apply(self, x: NDArray[Any]) -> NDArray[Any]:
        if self.rounding == "sign":
            return np.where(x >= 0, self.step, -self.step)
        if self.rounds:
            x = (np.floor if self.rounding == "down" else np.rint)(x / self.step) * self.step
        return np.asarray(np.clip(x, *self.range))


class StoredWeights(Frozen):
    bits: int = Field(ge=2, le=16)
    whole: bool = False  # the hardware is to get the file's own integers
    step: PositiveFloat = 1.0  # of those, where the layer's output has no grid


class Stored(Frozen):
    """Of one node."""

    grid: Grid | None = None  # of its output, after its activation
    input_grid: Grid | None = None  # of the network's input, if the node reads that
    weights: StoredWeights | None = None

    @property
    def whole(self) -> bool:
        return bool(self.weights and self.weights.whole)

    @property
    def rounds(self) -> bool:
        return bool(self.grid and self.grid.rounds)


def is_whole(values: NDArray[Any]) -> NDArray[np.bool_]:
    return np.asarray(np.abs(values - np.rint(values)) < _WHOLE)


def whole_shifts(weights: NDArray[Any], bits: int) -> NDArray[np.int64] | None:
    """For each column, a shift that makes it whole numbers of that width. None if one has none."""
    top = 1 << (bits - 1)
    sizes = np.maximum(weights.max(axis=0) / (top - 1), weights.min(axis=0) / -top)
    largest = np.floor(-np.log2(np.where(sizes > 0, sizes, 1)) + _WHOLE / top)
    if (largest < 0).any() or not is_whole(weights * 2.0**largest).all():
        return None
    # The least shift leaves most room for the bias.
    spare = np.bitwise_or.reduce(np.rint(weights * 2.0**largest).astype(np.int64), axis=0)
    zeros = np.log2(np.maximum(spare & -spare, 1))
    return np.asarray(np.maximum(largest - zeros, 0), np.int64)
