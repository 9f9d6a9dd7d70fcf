"""What quantising cost: the contents of build/evaluation.json."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from statistics import fmean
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


class OutputMeasures(Frozen):
    name: str
    shape: tuple[int, ...]
    float_accuracy: float | None  # None without labels
    fixed_accuracy: float | None
    agreement: float  # 1 less the mean squared error against float, over the float values' variance
    largest_error: float  # against float
    largest_value: float  # in float

    @property
    def drop(self) -> float:
        if self.float_accuracy is None or self.fixed_accuracy is None:
            return min(1 - self.agreement, 1)
        return min(self.float_accuracy - self.fixed_accuracy, 1)


class Measures(Frozen):
    """On the test split, where its samples have no class."""

    metric: str | None  # what the accuracies are; None without labels
    samples: int
    outputs: tuple[OutputMeasures, ...]

    @property
    def worst(self) -> OutputMeasures:
        return max(self.outputs, key=lambda output: output.drop)

    @property
    def agreement(self) -> float:
        return min(output.agreement for output in self.outputs)

    def mean(self, field: Literal["float_accuracy", "fixed_accuracy"]) -> float | None:
        values = [getattr(output, field) for output in self.outputs]
        return fmean(values) if self.metric else None

    def finding(self) -> str:
        """What the gate goes by, as a sentence."""
        worst, samples = self.worst, f"{self.samples:,} test samples"
        if self.metric is None:
            return (
                f"On {samples}, the output {worst.name!r} in fixed point agrees with float to "
                f"{worst.agreement:.2%}."
            )
        return (
            f"On {samples}, the {self.metric} of the output {worst.name!r} goes from "
            f"{worst.float_accuracy:.2%} in float to {worst.fixed_accuracy:.2%} in fixed point."
        )


class Evaluation(Frozen):
    version: Literal[1, 2, 3] = 3
    classes: tuple[str, ...]
    float_confusion: Confusion | None
    fixed_confusion: Confusion | None
    float_counts: Counts
    fixed_counts: Counts
    layers: tuple[LayerEvaluation, ...]
    calibration_images: int
    warnings: tuple[str, ...] = ()
    measures: Measures | None = None  # new in format 3. With these, any counts are of pixels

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
        if self.measures:
            return self.measures.samples
        return sum(count for _, _, count in self.float_counts)

    @property
    def float_accuracy(self) -> float | None:
        if self.measures:
            return self.measures.mean("float_accuracy")
        return correct(self.float_counts) / self.test_images

    @property
    def fixed_accuracy(self) -> float | None:
        if self.measures:
            return self.measures.mean("fixed_accuracy")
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
