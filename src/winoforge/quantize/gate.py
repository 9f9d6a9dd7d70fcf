"""Whether an integer network keeps the float one's accuracy: overall, and in each class."""

from dataclasses import dataclass
from math import log, sqrt

import numpy as np
from numpy.typing import NDArray

from winoforge.ir.integer import IntNetwork
from winoforge.network.lower import Lowered
from winoforge.quantize.measure import Classes, fixed_classes, float_classes
from winoforge.quantize.view import Rows, View, places_in_class

_ENOUGH = 24  # samples of a class; with fewer, the other splits lend theirs
_FALSE_ALARMS = 1e-3  # the chance that rounding alone fails some class
_LEAST_RATE = 0.01  # at which rounding is taken to lose samples
_CLASS_ALLOWANCE = 0.1  # on top of twice the allowed drop: losses are never spread evenly
_FEW_OUTLIERS, _OUTLIER_SHARE = 3, 0.01
# Keeping the narrowest of many trials favours the lucky ones, and the gate uses other images.
_STANDARD_ERRORS = 2


@dataclass(frozen=True)
class ClassLoss:
    label: int
    samples: int
    float_right: int
    fixed_right: int


@dataclass(frozen=True)
class Verdict:
    """Each array has the judged split's samples first, and then those that were lent."""

    labels: Classes
    in_float: Classes
    in_fixed: Classes
    counted: NDArray[np.bool_]  # towards the overall accuracy
    images: int  # of the judged split

    @property
    def lost(self) -> NDArray[np.bool_]:
        return np.asarray((self.in_float == self.labels) & (self.in_fixed != self.labels))

    @property
    def gained(self) -> NDArray[np.bool_]:
        return np.asarray((self.in_float != self.labels) & (self.in_fixed == self.labels))

    @property
    def drop(self) -> float:
        """From counts, so that a drop of exactly the limit is not failed by float subtraction."""
        return int(self.lost[self.counted].sum() - self.gained[self.counted].sum()) / self.images

    def passes(self, allowed: float) -> bool:
        return self.drop <= allowed and not self.lost_classes(allowed)

    def surely_passes(self, allowed: float) -> bool:
        """With a margin, so that it is likely to pass on other samples too."""
        changed = np.sum((self.lost | self.gained) & self.counted)
        drop = self.drop + _STANDARD_ERRORS * sqrt(changed) / self.images
        return min(drop, 1) <= allowed and not self.lost_classes(allowed)

    @property
    def outcome(self) -> str:
        return f"{(self.in_fixed == self.labels)[: self.images].mean():.2%}"

    def to_blame(self, allowed: float) -> NDArray[np.bool_]:
        """The lost samples that fail it."""
        if self.drop > allowed:
            return self.lost & self.counted
        return self.lost & np.isin(self.labels, [loss.label for loss in self.lost_classes(allowed)])

    def lost_classes(self, allowed: float) -> list[ClassLoss]:
        """Those that lose much, and more than chance explains. The worst comes first."""
        samples = np.bincount(self.labels)
        right, lost, gained = (
            np.bincount(self.labels[chosen], minlength=len(samples))
            for chosen in (self.in_float == self.labels, self.lost, self.gained)
        )
        limit = min(2 * allowed + _CLASS_ALLOWANCE, (1 + allowed) / 2)
        found, all_lost, all_right = [], lost.sum(), right.sum()
        unlikely = log(np.count_nonzero(samples) / _FALSE_ALARMS)
        for c in np.flatnonzero(lost - gained > limit * right):
            elsewhere = (all_lost - lost[c]) / max(all_right - right[c], 1)
            rate = max(elsewhere, _LEAST_RATE)
            if _surprise(int(lost[c] - gained[c]), int(right[c]), rate) > unlikely:
                kept = right[c] - lost[c] + gained[c]
                found.append(ClassLoss(int(c), int(samples[c]), int(right[c]), int(kept)))
        return sorted(found, key=lambda loss: loss.fixed_right / loss.float_right)


class Gate:
    def __init__(self, network: Lowered, judged: View, lenders: list[View], outliers: Rows) -> None:
        """`outliers` are rows of `judged`. On a few such, the float network is right by luck."""
        self.views, labels = [judged], judged.labels
        for lender in lenders:
            places = places_in_class(np.concatenate([labels, lender.labels]))[len(labels) :]
            self.views.append(lender[places < _ENOUGH])
            labels = np.concatenate([labels, self.views[-1].labels])
        self._labels = labels
        self._in_float = np.concatenate([float_classes(network, view) for view in self.views])
        self._counted = np.arange(len(labels)) < len(judged)
        if len(outliers) <= max(_FEW_OUTLIERS, _OUTLIER_SHARE * len(judged)):
            self._counted[outliers] = False

    def judge(self, fixed: IntNetwork) -> Verdict:
        in_fixed = np.concatenate([fixed_classes(fixed, view) for view in self.views])
        return Verdict(self._labels, self._in_float, in_fixed, self._counted, len(self.views[0]))

    def samples(self, chosen: NDArray[np.bool_]) -> list[View]:
        parts = np.split(chosen, np.cumsum([len(view) for view in self.views])[:-1])
        return [view[part] for view, part in zip(self.views, parts, strict=True)]


def _surprise(lost: int, samples: int, rate: float) -> float:
    """Minus the logarithm of Chernoff's bound on the chance of losing so many at this rate."""
    share = lost / samples
    if share <= rate:
        return 0.0
    kept = (1 - share) * log((1 - share) / (1 - rate)) if share < 1 else 0.0
    return samples * (share * log(share / rate) + kept)
