"""Autocorrelation as R's `acf` defines it, on the CPU and as a request for the array."""

from __future__ import annotations

import operator
from math import log2, log10

import numpy as np
from numpy.typing import ArrayLike, NDArray

from winoforge.runtime.library.calls import Finish, Request
from winoforge.runtime.library.floats import Declined, to_integers
from winoforge.runtime.library.forms import Array, Correlation
from winoforge.runtime.library.limbs import WideProduct

_TYPES = ("correlation", "covariance")
_FFT_MACS = 5  # two FFTs of size n take as long as so many times n log2 n MACs of dot products


def acf(
    signal: ArrayLike, lags: int | None = None, *, type: str = "correlation", demean: bool = True
) -> NDArray[np.float64]:
    """The autocorrelation at the lags from 0 to `lags`, as R's `acf` gives it.

    `signal` is one series, or [time][series]. For several, the result is [lag][i][j]: how series
    i at time t + lag goes with series j at time t. As in R, `lags` is at most the length less
    one, and if left out is 10 * log10(length / series). `type` may also be "covariance".
    """
    return _Acf(signal, lags, type, demean).on_cpu()


def request(
    signal: ArrayLike, lags: int | None = None, *, type: str = "correlation", demean: bool = True
) -> Request:
    call = _Acf(signal, lags, type, demean)
    form, dtype = call.form, call.series.dtype
    work = form.series**2 * form.length * min(form.lags, call.fft_lags)
    prepare = call.of_floats if dtype.kind == "f" else call.of_integers
    return Request(
        form, dtype, np.dtype(np.float64), work, 2 * call.series.size, prepare, form.size
    )


class _Acf:
    def __init__(self, signal: ArrayLike, lags: int | None, kind: str, demean: bool) -> None:
        if np.ma.is_masked(signal):
            raise ValueError("acf: the signal has masked values. Fill them in or leave them out.")
        values = np.asarray(signal)
        if values.dtype.kind not in "biuf":
            raise TypeError(f"acf: the signal must be of real numbers, not of {values.dtype}.")
        if values.ndim not in (1, 2) or not values.size:
            raise ValueError(
                "acf: the signal must be [time] or [time][series], and not empty, "
                f"but its shape is {values.shape}."
            )
        if kind not in _TYPES:
            raise ValueError(f"acf: type must be '{_TYPES[0]}' or '{_TYPES[1]}', not {kind!r}.")
        self.series: Array = values.reshape(len(values), -1).T
        count, length = self.series.shape
        if lags is None:
            lags = int(10 * (log10(length) - log10(count)) // 1)
        if operator.index(lags) < 0:
            raise ValueError(f"acf: lags must be at least 0, not {lags}.")
        self.form = Correlation(count, length, length, 0, min(int(lags), length - 1) + 1)
        self._fft_size = 1 << (length + self.form.lags - 2).bit_length()
        self.fft_lags = _FFT_MACS * self._fft_size * log2(2 * self._fft_size) / length
        self._several, self._normalised, self._demean = values.ndim == 2, kind == _TYPES[0], demean

    def on_cpu(self) -> Array:
        x, lags, length = self._centred_floats(), self.form.lags, self.form.length
        with np.errstate(invalid="ignore"):
            if lags <= self.fft_lags:
                sums = np.array([x[:, lag:] @ x[:, : length - lag].T for lag in range(lags)])
            else:
                size = self._fft_size
                spectra = np.fft.rfft(x, size)
                rows = [
                    np.fft.irfft(own * spectra.conj(), size)[:, :lags].T.copy() for own in spectra
                ]
                sums = np.stack(rows, axis=1)
        return self._result(sums / length)

    def of_floats(self, tolerance: float) -> tuple[WideProduct, Finish]:
        x = self._centred_floats()
        norms = np.linalg.norm(x, axis=1)
        if not (np.isfinite(norms) & (norms > 0)).all():
            raise Declined("a series is constant, or has NaN or an infinity")
        x /= norms[:, None]  # so that the tolerance holds for a small series beside a large one
        left, right, factor = to_integers(self.form, x, x, x.dtype, tolerance)

        def finish(sums: Array) -> Array:
            sums *= factor
            np.fill_diagonal(sums[0], 1)
            return self._result(sums * np.outer(norms, norms) / self.form.length)

        return WideProduct(self.form, left, right, np.float64), finish

    def of_integers(self, _: float) -> tuple[WideProduct, Finish]:
        x, form, length = self._centred_integers(), self.form, self.form.length
        largest = max(-int(x.min()), int(x.max()))
        kind = np.int64 if length * largest**2 < 1 << 63 else object

        def finish(sums: Array) -> Array:
            if not self._demean:
                return self._result(sums.astype(np.float64) / length)
            # The mean is no integer, so all is taken times length**2, in Python's exact integers.
            total = x.sum(axis=1, dtype=kind).astype(object)
            late, early = (
                total - (ends.cumsum(axis=0, dtype=kind) - ends).astype(object)
                for ends in (x.T[: form.lags].astype(kind), x.T[::-1][: form.lags].astype(kind))
            )
            terms = (length - np.arange(form.lags)).astype(object)[:, None, None]
            crossed = late[:, :, None] * total + total[:, None] * early[:, None, :]
            scaled = (
                sums.astype(object) * length**2 - crossed * length + terms * np.outer(total, total)
            )
            return self._result(scaled.astype(np.float64) / float(length) ** 3)

        return WideProduct(form, x, x, kind), finish

    def _centred_integers(self) -> Array:
        """Each series about the middle of its range, where it needs the fewest bits."""
        x = self.series.view(np.uint8) if self.series.dtype == bool else self.series
        if not self._demean:
            return x
        ends = zip(x.min(axis=1).tolist(), x.max(axis=1).tolist())  # noqa: B905
        middles = np.array([[(low + high + 1) // 2] for low, high in ends], x.dtype)
        centred: Array = (x - middles).astype(f"i{x.itemsize}", copy=False)
        return centred

    def _centred_floats(self) -> Array:
        x = self.series if self.series.dtype.kind == "f" else self._centred_integers()
        floats = x.astype(np.float64, order="C")
        if self._demean:
            with np.errstate(invalid="ignore"):
                for _ in range(2):  # the second removes what rounding left of the mean
                    floats -= floats.mean(axis=1, keepdims=True)
        return floats

    def _result(self, covariances: Array) -> Array:
        result = covariances
        if self._normalised and self.form.length == 1:
            np.fill_diagonal(result[0], 1)  # as R does
        elif self._normalised:
            deviations = np.sqrt(np.diagonal(covariances[0]))
            with np.errstate(invalid="ignore", divide="ignore"):
                result = (covariances / np.outer(deviations, deviations)).clip(-1, 1)
        return result if self._several else result[:, 0, 0]
