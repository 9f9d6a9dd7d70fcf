"""For R and MATLAB, whose numbers are doubles even when they are whole, and never wrap around."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from winoforge.runtime.library import autocorrelation, calls
from winoforge.runtime.library.forms import Array
from winoforge.runtime.library.offloader import route


def matmul(a: ArrayLike, b: ArrayLike, sizes: Sequence[float]) -> Array:
    """Operands and result are flat, column after column. `sizes` is rows, depth and columns."""
    rows, depth, columns = map(int, sizes)
    left, right = _matrix(a, rows, depth), _matrix(b, depth, columns)
    exact = depth * _largest_if_whole(left) * _largest_if_whole(right) < 2.0**62

    def request() -> calls.Request:
        made = calls.matmul(*(x.astype(np.int64) if exact else x for x in (left, right)))
        # On the CPU they stay doubles, which BLAS multiplies far faster than NumPy does integers.
        return replace(made, cpu_type=left.dtype)

    product: Array = route("matmul", request, lambda: left @ right)
    return product.astype(np.float64).ravel("F")


def acf(signal: ArrayLike, sizes: Sequence[float], lags: float, kind: str, demean: bool) -> Array:
    """Flat in the same way. `sizes` is times and series."""
    x = _matrix(signal, *map(int, sizes))
    if _largest_if_whole(x) < 2.0**62:
        x = x.astype(np.int64)
    result: Array = route(
        "acf",
        lambda: autocorrelation.request(x, int(lags), type=kind, demean=demean),
        lambda: autocorrelation.acf(x, int(lags), type=kind, demean=demean),
    )
    return result.ravel("F")


def _matrix(values: ArrayLike, rows: int, columns: int) -> Array:
    return np.asarray(values, np.float64).reshape((rows, columns), order="F")


def _largest_if_whole(values: Array) -> float:
    """At least 1, and infinite unless all are whole numbers."""
    return float(abs(values).max(initial=1)) if (values == np.rint(values)).all() else np.inf
