"""Samples with a value far from all the others, which must not set the scales.

Such a value may be a mistake, or the very thing that marks a class. Clipping it and asking the
float network tells which.
"""

import json
from dataclasses import dataclass, replace
from math import prod

import numpy as np
from numpy.typing import NDArray

from winoforge.data.store import SPLITS, Dataset
from winoforge.ir.node import batch_size
from winoforge.network.lower import Lowered
from winoforge.ops.op import Floats
from winoforge.quantize.calibration import float_tensors
from winoforge.quantize.measure import float_classes
from winoforge.quantize.view import Rows, View

_CORE_IMAGES, _CORE_VALUES = 1024, 1 << 23  # at most, of the samples that show what is usual
_TAIL = 0.05  # of the samples, at each end of a channel's usual range
_FAR = 4  # times the usual range, and the usual peak of some tensor
_AFFORDABLE = 16  # times the usual range: a class's mark is kept whole up to here
_WIDENINGS = 2.0 ** np.arange(4, 21)
_NEGLIGIBLE = 0.02  # of a class
_NAMED = 5


@dataclass(frozen=True)
class Screening:
    train: View  # without its outliers
    outliers: dict[str, Rows]  # by split
    warning: str | None = None


def screen(network: Lowered, dataset: Dataset) -> Screening:
    views: dict[str, View] = {name: View.of(dataset.split(name)) for name in SPLITS}
    train = views["train"]
    nothing = Screening(train, dict.fromkeys(SPLITS, np.empty(0, np.intp)))
    # Without classes to ask about, nothing shows that clipping a value does no harm.
    if dataset.preprocessing.dtype == "uint8" or not dataset.by_class:
        return nothing
    usual = _Usual(network, train)
    if not usual.width.any():
        return nothing
    suspects = {name: usual.strangers(view, usual.range) for name, view in views.items()}
    if not any(map(len, suspects.values())) or len(suspects["train"]) == len(train):
        return nothing

    ordinary = _extremes(network, train[np.setdiff1d(train.rows, suspects["train"].rows)])
    bounds, kept = ordinary.copy(), []
    for marked in _marked_classes(usual, train, replace(suspects["train"], bounds=ordinary)):
        low, high = _extremes(network, marked)
        bounds = np.stack([np.minimum(bounds[0], low), np.maximum(bounds[1], high)])
        kept += marked.rows.tolist()
    # What lies near a class's mark is no outlier either, in whichever split.
    outliers = {name: usual.strangers(view, bounds, 1).rows for name, view in suspects.items()}
    outliers["train"] = np.setdiff1d(outliers["train"], kept)
    rest = train[~np.isin(train.rows, outliers["train"])]
    return Screening(replace(rest, bounds=bounds), outliers, _warning(dataset, outliers, bounds))


class _Usual:
    """What nearly all of the training samples keep to."""

    def __init__(self, network: Lowered, train: View) -> None:
        self.network, self._size = network, batch_size(network.nodes)
        core = train[: min(_CORE_IMAGES, max(_CORE_VALUES // prod(network.input_shape), 32))]
        ends = np.concatenate([_ends(network, x) for x in core.batches(self._size)])
        low = np.quantile(ends[:, 0], _TAIL, axis=0, method="higher")
        high = np.quantile(ends[:, 1], 1 - _TAIL, axis=0, method="lower")
        self.range: Floats = np.sort([low, high], axis=0)
        self.width: Floats = self.range[1] - self.range[0]
        peaks = np.concatenate([self._peaks(x) for x in core.batches(self._size)])
        self._usual_peaks = np.quantile(peaks, 1 - _TAIL, axis=0, method="lower")

    def strangers(self, view: View, bounds: Floats, widths: float = _FAR) -> View:
        """Those with a value far outside the bounds that also swells a tensor."""
        low, high = bounds + widths * (bounds[1] - bounds[0]) * np.array([[-1], [1]])
        found = [np.empty(0, bool)]
        for x in view.batches(self._size):
            ends = _ends(self.network, x)
            far = ((ends[:, 0] < low) | (ends[:, 1] > high)).any(axis=1)
            if far.any():
                swollen = self._peaks(x[far]) > _FAR * self._usual_peaks
                far[far] = (swollen & (self._usual_peaks > 0)).any(axis=1)
            found.append(far)
        return view[np.concatenate(found)]

    def widened(self, bounds: Floats, times: float) -> Floats:
        width = np.where(self.width > 0, self.width, self.width.max())
        return np.asarray(bounds + times * width * np.array([[-1], [1]]), np.float32)

    def _peaks(self, x: Floats) -> NDArray[np.float64]:
        """[sample][tensor]. The input's is measured from the middle of its usual range."""
        tensors = float_tensors(self.network, x)
        centred = next(tensors)[1] - self.range.mean(axis=0)
        peaks = [np.abs(centred).reshape(len(x), -1).max(axis=1)]
        peaks += [np.abs(tensor).reshape(len(x), -1).max(axis=1) for _, tensor in tensors]
        return np.nan_to_num(np.stack(peaks, axis=1).astype(np.float64), nan=1e300, posinf=1e300)


def _marked_classes(usual: _Usual, train: View, suspects: View) -> list[View]:
    """For each class that needs its far values: those samples, clipped as far as they bear.

    `suspects` comes clipped to the range of the other samples.
    """
    network, labels, ordinary = usual.network, suspects.labels, suspects.bounds
    assert ordinary is not None
    right = float_classes(network, replace(suspects, bounds=None)) == labels
    still_right = float_classes(network, suspects) == labels
    counts, found = np.bincount(train.labels), []
    for label in np.unique(labels[right]):
        own, count = labels == label, int(counts[label])
        lost = int(right[own].sum() - still_right[own].sum())
        typical = 2 * right[own].sum() >= count
        if not (typical or lost > max(1, _NEGLIGIBLE * count) or 4 * lost >= count):
            continue
        marked = suspects[own & right & (typical | ~still_right)]
        for times in _WIDENINGS / (1 if typical else _AFFORDABLE):
            # Half must do, since other samples of the class will need a little more.
            trial = replace(marked, bounds=usual.widened(ordinary, times / 2))
            if np.mean(float_classes(network, trial) != label) <= _NEGLIGIBLE:
                found.append(replace(marked, bounds=usual.widened(ordinary, times)))
                break
    return found


def _ends(network: Lowered, x: Floats) -> Floats:
    """[sample][least, greatest][channel]"""
    pixels = x.reshape(len(x), -1, network.input_shape[2])
    return np.stack([pixels.min(axis=1), pixels.max(axis=1)], axis=1)


def _extremes(network: Lowered, view: View) -> Floats:
    low = np.full(network.input_shape[2], np.inf, np.float32)
    high = -low
    for x in view.batches(batch_size(network.nodes)):
        ends = _ends(network, x)
        low, high = np.minimum(low, ends[:, 0].min(axis=0)), np.maximum(high, ends[:, 1].max(0))
    return np.stack([low, high])


def _warning(dataset: Dataset, outliers: dict[str, Rows], bounds: Floats) -> str | None:
    found = [(name, int(row)) for name, rows in outliers.items() for row in rows]
    if not found:
        return None
    keys = json.loads((dataset.folder / "samples.json").read_bytes())
    named = []
    for name, row in found[:_NAMED]:
        split, key = dataset.split(name), keys[name][row]
        x = split.read([row]).reshape(-1, bounds.shape[1]).astype(np.float64)
        place = int(np.maximum(bounds[0] - x, x - bounds[1]).argmax())
        raw = split.raw([row]).ravel()
        value = raw[place] if raw.size == x.size else raw[np.abs(raw).argmax()]
        named.append(f"{'row ' * key.isdigit()}{key} holds {value:g} ({name} split)")
    rest = f", and {len(found) - _NAMED:,} more" if len(found) > _NAMED else ""
    count = "1 sample has a value" if len(found) == 1 else f"{len(found):,} samples have values"
    return (
        f"{count} far outside the rest of the data: {', '.join(named)}{rest}. Such values set no "
        "scale, and the input clips them. If they mark missing values, replace them."
    )
