"""The calls by which a library's array is sized, described and checked."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from winoforge.runtime.array.shape import ArrayShape
from winoforge.runtime.library.costs import best_way
from winoforge.runtime.library.forms import Correlation, Form, Matrices
from winoforge.runtime.library.machine import Machine


class Typical(NamedTuple):
    """A call on 16-bit integers."""

    name: str
    form: Form
    fields: int

    def cycles(self, machine: Machine) -> int:
        return round(best_way(self.form, self.fields, machine)[1].cycles)


TYPICAL = (
    Typical("dot, 512x512 by 512x512", Matrices((512, 512), (512, 512)), 1),
    Typical("acf, 300,000 samples and 1,000 lags", Correlation(1, 300_000, 300_000, 0, 1001), 4),
    Typical(
        "convolve, 300,000 samples and 500 taps", Correlation(1, 300_000, 500, -499, 300_499), 1
    ),
)


class Trial(NamedTuple):
    name: str
    function: str
    arguments: tuple[Any, ...]


def trials(shape: ArrayShape, seed: int) -> Iterator[Trial]:
    """Each fills every filter and both banks. Together they use every field of a sum."""
    rng, filters = np.random.default_rng(seed), shape.filters

    def values(dtype: str, *sizes: int) -> NDArray[Any]:
        limits = np.iinfo(dtype)
        drawn = rng.integers(limits.min, limits.max, sizes, np.dtype(dtype), endpoint=True)
        drawn.flat[:2] = limits.min, limits.max
        return drawn

    for dtype, side in (("int8", 2 * filters + 1), ("int16", 4 * filters), ("int64", filters + 3)):
        operands = values(dtype, side, side), values(dtype, side, side)
        yield Trial(f"dot, {side}x{side} by {side}x{side}, {dtype}", "dot", operands)
    length, taps = 128 * filters, 3 * filters
    operands = values("int32", length), values("int16", taps)
    yield Trial(f"convolve, {length:,} samples and {taps} taps, int32", "convolve", operands)
    name = f"acf, {length:,} samples and {taps} lags, int16"
    yield Trial(name, "acf", (values("int16", length), taps))
