"""Each class's scores against the rest, from a confusion matrix."""

from dataclasses import dataclass
from math import sqrt

import numpy as np

from winoforge.quantize.evaluation import Counts

_Z_95 = 1.959964


@dataclass(frozen=True)
class ClassScores:
    """None where the test split cannot tell, such as the sensitivity of a class that it lacks."""

    sensitivity: float | None
    specificity: float | None
    f1: float | None


def class_scores(counts: Counts, classes: int) -> list[ClassScores]:
    rows, columns, cells = np.array(counts).T
    total = int(cells.sum())
    sums = [
        np.bincount(rows, cells * (rows == columns), classes),
        np.bincount(rows, cells, classes),
        np.bincount(columns, cells, classes),
    ]
    return [
        ClassScores(
            sensitivity=_share(right, actual),
            specificity=_share(total - actual - (predicted - right), total - actual),
            f1=_share(2 * right, actual + predicted),
        )
        for right, actual, predicted in zip(*sums, strict=True)
    ]


def overlaps(counts: Counts, classes: int) -> list[float | None]:
    """Each class's intersection over union. None for a class that the labels lack."""
    return [
        None if each.sensitivity is None or each.f1 is None else each.f1 / (2 - each.f1)
        for each in class_scores(counts, classes)
    ]


def macro_average(scores: list[ClassScores]) -> ClassScores:
    def mean(values: list[float | None]) -> float | None:
        known = [value for value in values if value is not None]
        return _share(sum(known), len(known))

    return ClassScores(
        sensitivity=mean([score.sensitivity for score in scores]),
        specificity=mean([score.specificity for score in scores]),
        f1=mean([score.f1 for score in scores]),
    )


def commonest_errors(counts: Counts, limit: int) -> list[tuple[int, int, int]]:
    """(count, true class, predicted class), for a matrix too large to read."""
    errors = [
        (count, actual, predicted) for actual, predicted, count in counts if actual != predicted
    ]
    return sorted(errors, key=lambda error: -error[0])[:limit]


def wilson_interval(accuracy: float, images: int) -> tuple[float, float]:
    """95% confidence, if the test images are independent."""
    pull = _Z_95**2 / images
    centre = (accuracy + pull / 2) / (1 + pull)
    half = sqrt(pull * (accuracy * (1 - accuracy) + pull / 4)) / (1 + pull)
    return max(centre - half, 0), min(centre + half, 1)


def _share(part: float, whole: float) -> float | None:
    return float(part / whole) if whole else None
