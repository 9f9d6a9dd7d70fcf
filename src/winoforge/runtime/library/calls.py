"""What NumPy means by each call: its form, operands, type and shape.

Whatever is unusual or wrong is declined, so that NumPy itself answers it or raises its error.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from winoforge.runtime.library.floats import Declined, to_integers
from winoforge.runtime.library.forms import Array, Correlation, Form, Matrices
from winoforge.runtime.library.limbs import WideProduct

_MODES = ("valid", "same", "full")  # NumPy takes their numbers too
_BAD_CALL = "NumPy refuses the call"

Finish = Callable[[Array], Any]


@dataclass(frozen=True)
class Request:
    """A call that the array might take. So far, nothing has read the operands' values."""

    form: Form
    dtype: np.dtype[Any]
    cpu_type: np.dtype[Any]  # in which the CPU would work
    cpu_work: float  # in multiplications
    values: int  # in the operands
    # From the tolerance to the product, and what makes the call's result of it.
    prepare: Callable[[float], tuple[WideProduct, Finish]]
    exact_values: int = 0  # of the result, that the host finishes in Python's integers


def dot(a: Any, b: Any, out: Any = None) -> Request:
    a, b, dtype = _operands(a, b)
    right = b[None] if b.ndim == 1 else b.swapaxes(-1, -2)
    shape = a.shape[:-1] + (right.shape[:-1] if b.ndim > 1 else ())
    if a.shape[-1] != right.shape[-1]:
        raise Declined(_BAD_CALL)
    if out is not None and not (_takes(out, shape) and out.dtype == dtype and out.flags.carray):
        raise Declined("`out` is not a plain array in C order, of the result's shape and type")
    left, right = np.atleast_2d(a), right.reshape(-1, right.shape[-1])

    def finish(sums: Array) -> Any:
        result = _into(out, sums.reshape(shape))
        return result if shape else result[()]

    return _request(Matrices(left.shape, right.shape), left, right, dtype, finish)


def matmul(a: Any, b: Any, /, out: Any = None, **options: Any) -> Request:
    a, b, dtype = _operands(a, b)
    if (wanted := options.pop("dtype", None)) is not None:
        dtype = np.dtype(wanted)
        if not all(np.can_cast(x.dtype, dtype, "same_kind") for x in (a, b)) or not dtype.isnative:
            raise Declined(_BAD_CALL)
        _check_type(dtype)
        a, b = (x if np.can_cast(x.dtype, dtype) else x.astype(dtype) for x in (a, b))
    if options:
        raise Declined(f"the array does not take `{next(iter(options))}`")
    left, right = np.atleast_2d(a), b[None] if b.ndim == 1 else b.swapaxes(-1, -2)
    if left.shape[-1] != right.shape[-1]:
        raise Declined(_BAD_CALL)
    form = Matrices(left.shape, right.shape)
    shape = form.stack + a.shape[-2:-1] + (b.shape[-1:] if b.ndim > 1 else ())
    if out is not None and not (_takes(out, shape) and np.can_cast(dtype, out.dtype, "same_kind")):
        raise Declined("`out` is not a plain array that takes the result's shape and type")

    def finish(sums: Array) -> Any:
        result = _into(out, sums.reshape(shape))
        return result if shape or out is not None else result[()]

    return _request(form, left, right, dtype, finish)


def correlate(a: Any, v: Any, mode: Any = "valid") -> Request:
    a, v, dtype = _operands(a, v)
    if len(v) > len(a):
        return _slide(v, a, mode, dtype, direction=-1)
    return _slide(a, v, mode, dtype)


def convolve(a: Any, v: Any, mode: Any = "full") -> Request:
    a, v, dtype = _operands(a, v)
    longer, shorter = (v, a) if len(v) > len(a) else (a, v)
    return _slide(longer, shorter[::-1], mode, dtype)


def _slide(a: Array, v: Array, mode: Any, dtype: np.dtype[Any], direction: int = 1) -> Request:
    if type(mode) is int and 0 <= mode < len(_MODES):
        mode = _MODES[mode]
    if a.ndim != 1 or v.ndim != 1:
        raise Declined(_BAD_CALL)
    if not isinstance(mode, str) or mode not in _MODES:
        raise Declined(f"the array's modes are {', '.join(_MODES)}")
    length, taps = len(a), len(v)
    first, lags = {
        "valid": (0, length - taps + 1),
        "same": (-(taps // 2), length),
        "full": (1 - taps, length + taps - 1),
    }[mode]
    form = Correlation(1, length, taps, first, lags)
    return _request(form, a[None], v[None], dtype, lambda sums: sums[::direction, 0, 0].copy())


def _operands(a: Any, b: Any) -> tuple[Array, Array, np.dtype[Any]]:
    for operand in (a, b):
        if type(operand) not in (np.ndarray, list, tuple, range):
            raise Declined(f"the array takes no {type(operand).__name__}")
    a, b = np.asarray(a), np.asarray(b)
    if not (a.ndim and b.ndim):
        raise Declined("an operand is a scalar")
    if not (a.size and b.size):
        raise Declined("an operand is empty")
    dtype = np.result_type(a.dtype, b.dtype)
    _check_type(dtype)
    return a, b, dtype


def _check_type(dtype: np.dtype[Any]) -> None:
    if dtype.kind not in "iuf" or dtype.itemsize > 8:
        raise Declined(f"the array takes no {dtype}")


def _takes(out: Any, shape: tuple[int, ...]) -> bool:
    return type(out) is np.ndarray and out.shape == shape and out.flags.writeable


def _into(out: Array | None, result: Array) -> Array:
    if out is None:
        return result if result.flags.c_contiguous else result.copy()
    out[...] = result
    return out


def _request(
    form: Form, left: Array, right: Array, dtype: np.dtype[Any], finish: Finish
) -> Request:
    def of_integers(_: float) -> tuple[WideProduct, Finish]:
        kind = f"i{max(dtype.itemsize, 2)}"
        return WideProduct(form, left, right, kind), lambda sums: finish(sums.astype(dtype))

    def of_floats(tolerance: float) -> tuple[WideProduct, Finish]:
        a, b, factor = to_integers(form, left, right, dtype, tolerance)
        product = WideProduct(form, a, b, np.float64)
        return product, lambda sums: finish((sums * factor).astype(dtype))

    prepare = of_floats if dtype.kind == "f" else of_integers
    return Request(form, dtype, dtype, form.macs, left.size + right.size, prepare)
