"""Exact products of integers of any width, from products of their 16-bit limbs.

    value = offset + sum over i of limb[i] * 65536**i        with each limb a signed 16-bit number

The offset is 0 unless another saves a limb, as it does for values from 0 to 65,535.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from winoforge.runtime.library.blocks import Limb, Sums
from winoforge.runtime.library.forms import Array, Form
from winoforge.runtime.library.machine import ceil_div

LIMB_BITS = 16
_MOST_FIELDS = 4


class Limbs(NamedTuple):
    values: Array
    limbs: int
    offset: int
    largest: int  # no limb is further from 0

    @classmethod
    def of(cls, values: Array, most: int) -> Limbs:
        """With `most` limbs, the value needs to be right only in its low bits."""
        low, high = int(values.min()), int(values.max())
        spread = max(ceil_div((high - low).bit_length(), LIMB_BITS), 1)
        limbs = min(spread, most)
        offset = 0 if limbs == most or _holds(limbs, low, high) else low + _middle(limbs)
        whole = limbs == 1 and not offset
        return cls(values, limbs, offset, min(max(-low, high), 1 << 15) if whole else 1 << 15)

    def split(self) -> list[Limb]:
        if self.limbs == 1:
            low = self.values.astype(np.int16, copy=False)
            return [low - _wrapped(self.offset, np.int16) if self.offset else low]
        # Raised to be positive, the value's own digits are its limbs, each raised by 32,768.
        raised = self.values.astype(np.int64) + _wrapped(
            _middle(self.limbs) - self.offset, np.int64
        )
        digits = ((raised >> LIMB_BITS * i).astype(np.int16) for i in range(self.limbs))
        return [digit ^ np.int16(-1 << 15) for digit in digits]


class Pair(NamedTuple):
    """One product on the array."""

    left: int
    right: int
    fields: int  # that its sums fill, or that the result has room for


class WideProduct:
    """`kind` is what the result is added up in. A signed integer wraps, and `object` is exact."""

    def __init__(self, form: Form, left: Array, right: Array, kind: DTypeLike) -> None:
        self.form, self.kind = form, np.dtype(kind)
        room = 8 * self.kind.itemsize // LIMB_BITS if self.kind.kind == "i" else 1 << 10
        self.left, self.right = Limbs.of(left, room), Limbs.of(right, room)
        bits = (form.depth * self.left.largest * self.right.largest).bit_length() + 1
        fields = min(ceil_div(bits, LIMB_BITS), _MOST_FIELDS)
        self.pairs = [
            Pair(i, j, min(fields, room - i - j))
            for i in range(self.left.limbs)
            for j in range(self.right.limbs)
            if i + j < room
        ]

    def compute(self, multiply: Callable[[int, Limb, Limb], Sums]) -> Array:
        """`multiply` gives the form's sums for two limbs, in so many fields."""
        left, right = self.left.split(), self.right.split()
        parts = (
            (i + j, multiply(fields, left[i], right[j]).astype(self.kind, copy=False))
            for i, j, fields in self.pairs
        )
        total: Array = next(parts)[1]
        for place, part in parts:
            total += part * self._number(1 << LIMB_BITS * place)
        # With offsets c and d:  x y = (x - c) (y - d) + c (y - d) + d x
        c, d = self._number(self.left.offset), self._number(self.right.offset)
        if self.left.offset:
            total += c * self.form.right_sums(self.right.values.astype(self.kind) - d)
        if self.right.offset:
            total += d * self.form.left_sums(self.left.values.astype(self.kind))
        return total

    def _number(self, value: int) -> Any:
        return _wrapped(value, self.kind) if self.kind.kind == "i" else np.array(value, self.kind)


def _middle(limbs: int) -> int:
    """How far below 0 so many limbs reach."""
    return sum(1 << LIMB_BITS * i + 15 for i in range(limbs))


def _holds(limbs: int, low: int, high: int) -> bool:
    return low + _middle(limbs) >= 0 and high + _middle(limbs) < 1 << LIMB_BITS * limbs


def _wrapped(value: int, kind: DTypeLike) -> Array:
    return np.array([value % (1 << 64)], np.uint64).astype(kind)
