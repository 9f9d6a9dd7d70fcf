"""A class for each sample. Its target is the class's number."""

from collections.abc import Iterable, Sequence
from typing import Any, final

import numpy as np

from winoforge.config.training import TrainSettings
from winoforge.objectives.objective import (
    Loss,
    Objective,
    Tally,
    class_weights,
    cross_entropy,
    numbered,
)
from winoforge.runtime.outputs import Array


@final
class Classes(Objective):
    metric = "accuracy"
    by_class = True

    def class_names(self) -> tuple[str, ...]:
        return self.classes or numbered(self.outputs[0].size)

    def check_training(self, settings: TrainSettings) -> None:
        """It honours them all."""

    def targets(self, labels: Sequence[Array], input_shape: Sequence[int]) -> Array:
        return np.asarray(labels[0], np.int64)

    def loss(self, tf: Any, train: Iterable[Array], settings: TrainSettings) -> Loss:
        weights = class_weights(self.classes, train, settings)

        def loss(scores: Any, labels: Any) -> tuple[Any, Any]:
            losses = cross_entropy(tf, scores, labels)
            return losses, losses * tf.gather(weights, labels)

        return loss

    def tally(self, stream: Array, targets: Array) -> Tally:
        lone = stream.shape[1] == 1
        answers = stream[:, 0] > self.outputs[0].threshold if lone else stream.argmax(axis=1)
        return np.array([np.sum(answers == targets), len(targets)], np.float64)

    def accuracies(self, tally: Tally) -> list[float]:
        return [float(tally[0] / tally[1])]

    def given(self, stream: Array) -> list[Array]:
        return [stream]
