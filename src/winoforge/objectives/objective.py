"""The interface that every objective fills in.

A *stream* is what the network gives, a row a sample, before any final softmax. *Targets* are labels
as the objective stores them, a row a sample. What `predict` makes of a stream must run on a board,
and so is in `runtime/answers.py`.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from winoforge.config.training import TrainSettings
from winoforge.runtime.outputs import Array, Output, parts_of

# From TensorFlow tensors of a stream and its targets: each sample's loss, plain and weighted.
Loss = Callable[[Any, Any], tuple[Any, Any]]
Tally = NDArray[np.float64]  # those of several batches add up


@dataclass(frozen=True)
class Objective(ABC):
    outputs: tuple[Output, ...]
    classes: tuple[str, ...] = ()

    metric: ClassVar[str]  # its accuracy, which is 1 at best
    by_class: ClassVar[bool] = False  # a sample's label is one class
    takes_log_odds: ClassVar[bool] = True  # training leaves a final sigmoid out

    @abstractmethod
    def class_names(self) -> tuple[str, ...]:
        """`classes`, or else numbers. Refuses outputs or classes that do not suit the objective."""

    @abstractmethod
    def check_training(self, settings: TrainSettings) -> None:
        """Refuses settings that it cannot honour."""

    @abstractmethod
    def targets(self, labels: Sequence[Array], input_shape: Sequence[int]) -> Array:
        """From a batch of labels for each output, as the user gave them."""

    @abstractmethod
    def loss(self, tf: Any, train: Iterable[Array], settings: TrainSettings) -> Loss:
        """`train` gives the training split's targets, in batches. `tf` is TensorFlow."""

    @abstractmethod
    def tally(self, stream: Array, targets: Array) -> Tally: ...

    @abstractmethod
    def accuracies(self, tally: Tally) -> list[float]:
        """One for each output."""

    def accuracy(self, tally: Tally) -> float:
        return float(np.mean(self.accuracies(tally)))

    def confusion(self, tally: Tally) -> Tally | None:
        """[true class][predicted class], if the tally holds that."""
        return None

    def given(self, stream: Array) -> list[Array]:
        """Each output's part, with the values that `predict` gives."""
        pairs = zip(self.outputs, parts_of(self.outputs, stream), strict=True)
        return [output.finished(part) for output, part in pairs]


def class_weights(
    classes: Sequence[str], labels: Iterable[Array], settings: TrainSettings
) -> NDArray[np.float32]:
    """A negative label belongs to no class."""
    if settings.class_weights == "balanced":
        counts = np.zeros(len(classes))
        for batch in labels:
            counts += np.bincount(batch[batch >= 0], minlength=len(classes))
        return np.asarray(counts.mean() / np.maximum(counts, 1), np.float32)
    named = settings.class_weights or {}
    return np.array([named.get(name, 1) for name in classes], np.float32)


def cross_entropy(tf: Any, scores: Any, labels: Any) -> Any:
    """Along the last axis of `scores`. It is 0 for a negative label."""
    if scores.shape[-1] == 1:  # the log-odds of the second of two classes
        scores = tf.concat([tf.zeros_like(scores), scores], axis=-1)
    return -tf.reduce_sum(tf.nn.log_softmax(scores) * tf.one_hot(labels, scores.shape[-1]), axis=-1)


def numbered(scores: int) -> tuple[str, ...]:
    """Names for the classes of so many scores. One score serves two classes."""
    return tuple(map(str, range(max(scores, 2))))
