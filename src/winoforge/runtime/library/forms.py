"""The two forms of product, and the ways of writing each as the one that the array computes."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from math import prod
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from winoforge.runtime.array.shape import ArrayShape
from winoforge.runtime.library.blocks import Limb, Sums
from winoforge.runtime.library.machine import ceil_div
from winoforge.runtime.library.planning import Product

Array = NDArray[Any]
Multiply = Callable[[Limb, Limb], Sums]  # as `blocks.multiply`, for the method's product
_SAMPLED_LAGS = 17


class Method(NamedTuple):
    product: Product
    members: int  # of the stack
    apply: Callable[[Multiply, Limb, Limb], Sums]


class Form(ABC):
    """Sums of products of a left and a right operand. It knows only their shapes."""

    @property
    @abstractmethod
    def depth(self) -> int:
        """The most terms in a sum."""

    @property
    @abstractmethod
    def macs(self) -> int:
        """The terms in all sums."""

    @property
    @abstractmethod
    def size(self) -> int:
        """The number of sums."""

    @abstractmethod
    def methods(self, shape: ArrayShape) -> Iterator[Method]: ...

    @abstractmethod
    def left_sums(self, left: Array) -> Array:
        """The result for a right operand of ones, in the type of `left`. It may broadcast."""

    @abstractmethod
    def right_sums(self, right: Array) -> Array: ...

    @abstractmethod
    def samples(self, left: Array, right: Array) -> Array:
        """A few of the sums, quickly, and with luck large ones."""


@dataclass(frozen=True)
class Matrices(Form):
    """From [...][row][k] and [...][column][k] to [...][row][column]. The stacks broadcast."""

    left: tuple[int, ...]
    right: tuple[int, ...]

    @property
    def stack(self) -> tuple[int, ...]:
        return np.broadcast_shapes(self.left[:-2], self.right[:-2])

    @property
    def depth(self) -> int:
        return self.left[-1]

    @property
    def macs(self) -> int:
        return self.size * self.depth

    @property
    def size(self) -> int:
        return prod(self.stack) * self.left[-2] * self.right[-2]

    def methods(self, shape: ArrayShape) -> Iterator[Method]:
        rows, columns, members = self.left[-2], self.right[-2], prod(self.stack)
        # A stack times one matrix is one larger product.
        if prod(self.right[:-2]) == 1:
            rows, members = rows * members, 1
        elif prod(self.left[:-2]) == 1:
            columns, members = columns * members, 1
        for swapped in (False, True):
            first, second = (columns, rows) if swapped else (rows, columns)
            apply = partial(self._apply, members, swapped)
            yield Method(Product(first, 1, second, self.depth), members, apply)

    def _apply(
        self, members: int, swapped: bool, multiply: Multiply, left: Limb, right: Limb
    ) -> Sums:
        if members > 1:
            left, right = (np.broadcast_to(x, self.stack + x.shape[-2:]) for x in (left, right))
        left, right = (x.reshape(members, -1, self.depth) for x in (left, right))
        sums = multiply(right, left).swapaxes(1, 3) if swapped else multiply(left, right)
        rows, columns = self.left[-2], self.right[-2]
        if right.shape[1] > columns:
            sums = sums.reshape(rows, -1, columns).swapaxes(0, 1)
        return sums.reshape(*self.stack, rows, columns)

    def left_sums(self, left: Array) -> Array:
        sums: Array = left.sum(axis=-1, dtype=left.dtype, keepdims=True)
        return sums

    def right_sums(self, right: Array) -> Array:
        return self.left_sums(right).swapaxes(-1, -2)

    def samples(self, left: Array, right: Array) -> Array:
        heaviest = self.left_sums(abs(left)).argmax(axis=-2)[..., None]
        sums: Array = right @ np.take_along_axis(left, heaviest, axis=-2).swapaxes(-1, -2)
        return sums


@dataclass(frozen=True)
class Correlation(Form):
    """sums[lag][i][j] = sum over t of left[i][first + lag + t] * right[j][t]

    Both have as many series. The left are at least as long, and are zero beyond their ends.
    """

    series: int
    length: int  # of the left
    taps: int  # the length of the right
    first: int  # at most 0
    lags: int

    @property
    def depth(self) -> int:
        return self.taps

    @property
    def macs(self) -> int:
        beyond = max(self.first + self.lags - 1 + self.taps - self.length, 0)
        missing = sum(count * (count + 1) // 2 for count in (-self.first, beyond))
        return (self.lags * self.taps - missing) * self.series**2

    @property
    def size(self) -> int:
        return self.lags * self.series**2

    def methods(self, shape: ArrayShape) -> Iterator[Method]:
        # The right operand gets `width` columns for each series, to fill the array's filters.
        filling = ceil_div(shape.filters, self.series)
        for width in sorted(
            {filling, max(shape.filters // self.series, 1), min(shape.lanes, filling)}
        ):
            columns = self.series * width
            shifts = ceil_div(self.lags + width - 1, width)
            by_phase = Product(columns, shifts, columns, ceil_div(self.taps, width), 1)
            yield Method(by_phase, 1, partial(self._by_phase, by_phase, width))
            shifts = ceil_div(self.lags, width)
            by_copies = Product(self.series, shifts, columns, self.taps + width - 1, width)
            yield Method(by_copies, 1, partial(self._by_copies, by_copies, width))

    def _by_phase(
        self, product: Product, width: int, multiply: Multiply, left: Limb, right: Limb
    ) -> Sums:
        """For few lags of long signals. Every `width`th sample makes a row, so no sample is
        stored twice. A lag is then the sum along a diagonal of the rows' products.
        """

        def phases(signals: Limb, start: int, length: int) -> Limb:
            rows = _window(signals, start, length * width).reshape(self.series, length, width)
            return rows.swapaxes(1, 2).reshape(1, -1, length)

        sums = multiply(phases(left, self.first, product.span), phases(right, 0, product.depth))
        apart = sums.reshape(self.series, width, product.shifts, self.series, width)
        by_lag = apart.transpose(4, 2, 1, 0, 3).reshape(width, -1, self.series, self.series)
        total = by_lag[0, : self.lags].copy()
        for phase in range(1, width):
            total += by_lag[phase, phase : phase + self.lags]
        return total

    def _by_copies(
        self, product: Product, width: int, multiply: Multiply, left: Limb, right: Limb
    ) -> Sums:
        """For many lags. Column f is the right signal delayed by f, so it gives the lag f."""
        delayed = _window(right, 1 - width, product.depth + width - 1)
        copies = sliding_window_view(delayed, product.depth, axis=1)[:, ::-1]
        signals = _window(left, self.first, product.span)
        sums = multiply(signals[None], copies.reshape(1, -1, product.depth))
        apart = sums.reshape(self.series, product.shifts, self.series, width)
        return apart.transpose(1, 3, 0, 2).reshape(-1, self.series, self.series)[: self.lags]

    def left_sums(self, left: Array) -> Array:
        starts = self.first + np.arange(self.lags)
        return _sums_between(left, starts, starts + self.taps).T[:, :, None]

    def right_sums(self, right: Array) -> Array:
        starts = -self.first - np.arange(self.lags)
        return _sums_between(right, starts, starts + self.length).T[:, None, :]

    def samples(self, left: Array, right: Array) -> Array:
        signals = _window(left, self.first, self.lags + self.taps - 1)
        lags = {*np.linspace(0, self.lags - 1, _SAMPLED_LAGS, dtype=int), -self.first}
        return np.array([signals[:, lag : lag + self.taps] @ right.T for lag in lags])


def _window(signals: Array, start: int, length: int) -> Array:
    """`length` samples of each from `start`, which is at most 0, with zeros outside."""
    window = np.zeros((len(signals), length), signals.dtype)
    inside = signals[:, : max(length + start, 0)]
    window[:, -start : inside.shape[1] - start] = inside
    return window


def _sums_between(signals: Array, starts: Array, stops: Array) -> Array:
    length = signals.shape[1]
    before = _window(signals, -1, length + 1).cumsum(axis=1, dtype=signals.dtype)
    sums: Array = before[:, stops.clip(0, length)] - before[:, starts.clip(0, length)]
    return sums
