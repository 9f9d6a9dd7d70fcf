"""Real values: regression, embeddings, autoencoders and detector heads.

A target is the stream that the network should give, though after any final softmax.
"""

from collections.abc import Iterable, Sequence
from typing import Any, final

import numpy as np

from winoforge.config.training import TrainSettings
from winoforge.errors import WinoforgeError
from winoforge.objectives.objective import Loss, Objective, Tally
from winoforge.runtime.arrangement import squeezed, text
from winoforge.runtime.outputs import Array, Output, parts_of, stream_of

_ROUNDING = 1e-12  # a spread below this share of the values' energy is none


@final
class Values(Objective):
    metric = "R²"
    takes_log_odds = False

    def class_names(self) -> tuple[str, ...]:
        if self.classes:
            raise WinoforgeError("dataset.classes: `objective: values` has none. Remove the key.")
        return ()

    def check_training(self, settings: TrainSettings) -> None:
        if settings.class_weights:
            raise WinoforgeError(
                "train.class_weights: `objective: values` has no classes. Remove the key."
            )
        if settings.augment.model_dump(exclude_defaults=True):
            raise WinoforgeError(
                "train.augment: moving a picture may change its values, and how is not known. "
                "Remove the key, and add the moved pictures to the data with their own labels."
            )

    def targets(self, labels: Sequence[Array], input_shape: Sequence[int]) -> Array:
        parts = [_part(output, given) for output, given in zip(self.outputs, labels, strict=True)]
        return stream_of(self.outputs[0].turns, parts).astype(np.float32)

    def loss(self, tf: Any, train: Iterable[Array], settings: TrainSettings) -> Loss:
        """Squared error as a share of each output's variance, so that all outputs count alike."""
        seen = sum(self._tally(batch, batch) for batch in train)
        spreads = [_spread(part) / part[0, 0] for part in parts_of(self.outputs, np.array(seen))]
        turns = self.outputs[0].turns
        sizes = [output.size // turns for output in self.outputs]

        def parts(stream: Any) -> Any:
            return tf.split(tf.reshape(stream, (-1, turns, sum(sizes))), sizes, axis=2)

        def loss(stream: Any, targets: Any) -> tuple[Any, Any]:
            losses = 0.0
            for output, spread, part, wanted in zip(
                self.outputs, spreads, parts(stream), parts(targets), strict=True
            ):
                if output.softmax:
                    softmax = tf.nn.log_softmax if output.logarithm else tf.nn.softmax
                    groups = softmax(tf.reshape(part, (-1, output.softmax)))
                    part = tf.reshape(groups, tf.shape(part))
                losses += tf.reduce_sum(tf.square(part - wanted), axis=(1, 2)) / spread / len(sizes)
            return losses, losses

        return loss

    def tally(self, stream: Array, targets: Array) -> Tally:
        return self._tally(stream_of(self.outputs[0].turns, self.given(stream)), targets)

    def accuracies(self, tally: Tally) -> list[float]:
        return [float(1 - part[3].sum() / _spread(part)) for part in parts_of(self.outputs, tally)]

    def _tally(self, found: Array, targets: Array) -> Tally:
        """For each value: the count, and the sums of targets, their squares and squared errors."""
        y = targets.astype(np.float64)
        return np.stack([each.sum(axis=0) for each in (y * 0 + 1, y, y * y, (found - y) ** 2)])


def _spread(tally: Tally) -> float:
    """The squared error of always answering with each value's mean."""
    count, total, squares, _ = tally
    spread, energy = float(np.sum(squares - total * total / count)), float(squares.sum())
    return spread if spread > _ROUNDING * energy else energy or 1.0


def _part(output: Output, labels: Array) -> Array:
    given = squeezed(labels.shape[1:])
    if labels.dtype.kind in "buif":
        if given in (squeezed(output.shape), (output.size,)):
            return output.part_of(labels)
        if given == squeezed(output.map):  # with the channels last, though the model's are first
            return labels.reshape(-1, output.size)
    raise WinoforgeError(
        f"a sample's label is {text(labels.shape[1:])} of {labels.dtype}, but the output "
        f"{output.name!r} is {text(output.shape)} numbers. Give labels of that shape. Or set "
        "dataset.labels to `inputs` for an autoencoder, or to `none` to do without."
    )
