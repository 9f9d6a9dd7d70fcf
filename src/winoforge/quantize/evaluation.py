"""What quantising cost: the contents of build/evaluation.json."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal

from pydantic import model_validator

from winoforge.frozen import Frozen

Confusion = tuple[tuple[int, ...], ...]  # [true class][predicted class], on the test split
Counts = tuple[tuple[int, int, int], ...]  # its cells that are not zero: true, predicted, count

MAX_MATRIX_CLASSES = 256  # with more, only the counts are stored


class LayerEvaluation(Frozen):
    """Errors are root-mean-square, as a fraction of the float tensor's, on validation images."""

    name: str  # the first row is the network's input, named `INPUT`, with op "input"
    op: str
    weight_bits: int | None
    activation_bits: int  # of its output
    own_error: float  # against the float layer given the same integer inputs
    total_error: float  # against the float network, so with all earlier layers' errors


class Evaluation(Frozen):
    version: Literal[1, 2] = 2
    classes: tuple[str, ...]
    float_confusion: Confusion | None
    fixed_confusion: Confusion | None
    float_counts: Counts
    fixed_counts: Counts
    layers: tuple[LayerEvaluation, ...]
    calibration_images: int
    warnings: tuple[str, ...] = ()

    @model_validator(mode="before")
    @classmethod
    def _count_format_1(cls, data: Any) -> Any:
        if not isinstance(data, dict) or data.get("version") != 1:
            return data
        counts = {
            f"{kind}_counts": [
                (actual, predicted, count)
                for actual, row in enumerate(data.get(f"{kind}_confusion", ()))
                for predicted, count in enumerate(row)
                if count
            ]
            for kind in ("float", "fixed")
        }
        return counts | data

    @property
    def test_images(self) -> int:
        return sum(count for _, _, count in self.float_counts)

    @property
    def float_accuracy(self) -> float:
        return correct(self.float_counts) / self.test_images

    @property
    def fixed_accuracy(self) -> float:
        return correct(self.fixed_counts) / self.test_images

    @classmethod
    def load(cls, path: Path) -> "Evaluation":
        return cls.model_validate_json(path.read_bytes())


def correct(counts: Counts) -> int:
    return sum(count for actual, predicted, count in counts if actual == predicted)


def counted(labels: Iterable[int], predicted: Iterable[int]) -> Counts:
    pairs = Counter(zip(map(int, labels), map(int, predicted), strict=True))
    return tuple((*pair, count) for pair, count in sorted(pairs.items()))


def as_matrix(counts: Counts, classes: int) -> Confusion | None:
    if classes > MAX_MATRIX_CLASSES:
        return None
    rows = [[0] * classes for _ in range(classes)]
    for actual, predicted, count in counts:
        rows[actual][predicted] = count
    return tuple(map(tuple, rows))
