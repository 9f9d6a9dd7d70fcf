"""Products of floats, as products of integers with as few limbs as a tolerance allows."""

from __future__ import annotations

from itertools import product
from typing import Any

import numpy as np

from winoforge.runtime.library.forms import Array, Form
from winoforge.runtime.library.limbs import LIMB_BITS

_LIMBS = sorted(product((1, 2, 3), repeat=2), key=lambda pair: pair[0] * pair[1])
_RANGE = 2.0**400  # inside it, no step here overflows or underflows
_EPSILON = 2.0**-52
# Adding up 9 products of limbs in floats loses less than this, of the sum of the terms' sizes.
_ADDING = 64 * _EPSILON


class Declined(Exception):
    """The call is NumPy's to make. The text says why."""


def to_integers(
    form: Form, left: Array, right: Array, dtype: np.dtype[Any], tolerance: float
) -> tuple[Array, Array, float]:
    """Two operands, and the factor for their product.

    In `dtype`, no value of that is further from the truth than `tolerance` times the largest true
    value. The bound holds in the worst case, and is known before the array starts.
    """
    left, right = (
        x.astype(dtype, copy=False).astype(np.float64, copy=False) for x in (left, right)
    )
    a, b = float(abs(left).max()), float(abs(right).max())
    if not (np.isfinite(a) and np.isfinite(b)):
        raise Declined("an operand has NaN or an infinity")
    if not (a and b):
        raise Declined("an operand is all zeros")
    limits = np.finfo(dtype)
    if not 1 / _RANGE < min(a, b) <= max(a, b) < _RANGE:
        raise Declined("the values are too near the ends of the range of floats")
    # A running sum loses a little, which the last term makes up for.
    a_sum, b_sum = (
        float(sums(size).max()) + size.shape[-1] * _EPSILON * float(size.sum(axis=-1).max())
        for sums, size in ((form.left_sums, abs(left)), (form.right_sums, abs(right)))
    )
    most = min(a * b_sum, b * a_sum)
    if most * (1 + tolerance) >= float(limits.max):
        raise Declined(f"the result might overflow {dtype}")
    largest = float(abs(form.samples(left, right)).max()) - form.depth * _EPSILON * most
    # What is left once the result is rounded to `dtype`.
    epsilon = float(limits.eps)
    allowed = (tolerance / (1 + epsilon) - epsilon) * max(largest, 0) - float(limits.tiny) * epsilon
    for limbs in _LIMBS:
        a_top, b_top = (float(32767 << LIMB_BITS * (count - 1)) for count in limbs)
        a_error, b_error = a * (0.5 / a_top + 2 * _EPSILON), b * (0.5 / b_top + 2 * _EPSILON)
        error = a_error * b_sum + b_error * a_sum + form.depth * a_error * b_error
        if error + _ADDING * (most + error) <= allowed:
            return _rounded(left, a_top / a), _rounded(right, b_top / b), a / a_top * (b / b_top)
    raise Declined(f"three limbs are not sure to meet a tolerance of {tolerance:g} in {dtype}")


def _rounded(values: Array, scale: float) -> Array:
    rounded: Array = np.rint(values * scale).astype(np.int64)
    return rounded
