"""Notices samples that are on another scale than the data's, or that the input clips."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from winoforge.runtime.coding import Coding

_STRAY_SHARE = 0.05  # of the nonzero values: with fewer, they are outliers and not another scale
_STRAY_PIXELS, _STRAY_VALUES = 1 / 16, 1 / 3  # how far outside the range, as a share of it
_CLIPPED = 1 / 6  # how far past the input's range, as a share of it: new data has longer tails
_DIVIDED = 200  # values this many times too small were divided by 255, or by more
_FAINT = 8  # times smaller than the faintest samples of the data
_FEWEST_LEVELS = 5  # a picture with fewer is blank, or nearly
_STANDARD_SCORES = 8  # standardised values stay below this


@dataclass(frozen=True)
class DataRange:
    """Of the training split, without its outliers."""

    low: float  # these three are raw values
    high: float
    faintest: float  # nearly every sample that is not blank has a value of this size
    levelled_low: float  # these two are as `Coding.levelled` gives them
    levelled_high: float


class Watch:
    """Sees each batch of one call, and then says what was wrong with them."""

    def __init__(self, data: DataRange | None, coding: Coding, pixels: bool) -> None:
        """`pixels`: the data has 8 bits, so that any value from 0 to 255 is at home."""
        self._data, self._coding, self._pixels = data, coding, pixels
        self._low, self._high = np.inf, -np.inf
        self._whole, self._bytes, self._varied = True, True, False
        self._nonzero = self._strays = self._samples = self._clipped = 0
        self._first_clipped = 0

    def see(self, raw: NDArray[Any], prepared: NDArray[np.float32]) -> None:
        self._see_clipping(prepared)
        self._bytes &= raw.dtype == np.uint8
        values = np.asarray(raw.real, np.float32)
        self._low = min(self._low, float(values.min()))
        self._high = max(self._high, float(values.max()))
        if self._data is None:
            return
        self._whole &= raw.dtype.kind in "biu" or bool((values == np.rint(values)).all())
        if not self._varied and self._peak() * _FAINT < self._data.faintest:
            self._varied = len(np.unique(values)) >= _FEWEST_LEVELS
        low, high = (0.0, 255.0) if self._pixels else (self._data.low, self._data.high)
        low, high = min(low, 0), max(high, 0)
        slack = (high - low) * (_STRAY_PIXELS if self._pixels else _STRAY_VALUES)
        self._strays += int(np.count_nonzero((values < low - slack) | (values > high + slack)))
        self._nonzero += int(np.count_nonzero(values))

    def complaint(self) -> str | None:
        data = self._data
        ranges = f"The samples range from {self._low:.6g} to {self._high:.6g}"
        if data:
            ranges += f", and the training data from {data.low:.6g} to {data.high:.6g}"
        clipped = (
            f"{self._clipped:,} of {self._samples:,} samples hold values that the network's input "
            f"clips (the first is sample {self._first_clipped}, counting from 0)"
        )
        if data and self._samples and (cause := self._other_scale(data)):
            also = f" {clipped}." if self._clipped else ""
            return f"{ranges}. That is another scale, so the scores may be wrong. {cause}{also}"
        if self._clipped:
            return (
                f"{clipped}, so their scores may be wrong. {ranges}. Look for a mark for a missing "
                "value or a change of units, or add such samples to the data."
            )
        return None

    def _see_clipping(self, prepared: NDArray[np.float32]) -> None:
        coding, half = self._coding, 1 << (self._coding.bits - 1)
        low, high = ((code - coding.zero_point) * coding.scale for code in (-half, half - 1))
        if self._data:  # what is clipped in the data too has passed the gate
            low, high = min(low, self._data.levelled_low), max(high, self._data.levelled_high)
        slack = (high - low) * (_STRAY_PIXELS if self._pixels else _CLIPPED)
        values = coding.levelled(prepared).reshape(len(prepared), -1)
        beyond = (values.min(axis=1) < low - slack) | (values.max(axis=1) > high + slack)
        if beyond.any() and not self._clipped:
            self._first_clipped = self._samples + int(beyond.argmax())
        self._clipped += int(beyond.sum())
        self._samples += len(prepared)

    def _peak(self) -> float:
        return max(-self._low, self._high)

    def _other_scale(self, data: DataRange) -> str | None:
        """The likely cause, if they are."""
        peak, data_peak = self._peak(), max(-data.low, data.high)
        as_held = "Give the values as the data set held them."
        faint = self._varied and peak * _FAINT < data.faintest
        if faint and self._bytes and data_peak > 255:
            return f"They look like 8-bit pixels, and the data is deeper. {as_held}"
        if faint and not self._whole:
            if self._low < 0 <= data.low and peak < _STANDARD_SCORES:
                return f"They look normalised already. {as_held}"
            if peak * _DIVIDED <= data_peak or peak <= 1 < _FAINT < data.faintest:
                return f"They look scaled already, as by dividing by 255. {as_held}"
        if self._strays <= _STRAY_SHARE * self._nonzero:
            return None
        if self._whole and self._low >= 0 and self._high <= 255 and data_peak < self._high:
            return (
                "They look like pixels from 0 to 255, and the data was normalised before it was "
                "saved. Normalise them in the same way, and give them as an array."
            )
        if self._whole and -128 <= self._low < 0 <= data.low and self._high <= 127 < data.high:
            return "They look like signed 8-bit pixels. Add 128, or read them as uint8."
        if self._pixels and self._low >= 0:
            return f"They look like pixels of more than 8 bits. {as_held}"
        return f"They seem to have other units, or another normalisation. {as_held}"
