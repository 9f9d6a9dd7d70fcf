"""A class for each pixel of the output. A target is a mask of class numbers, -1 for no class."""

from collections.abc import Iterable, Sequence
from typing import Any, final

import numpy as np

from winoforge.config.training import TrainSettings
from winoforge.errors import WinoforgeError
from winoforge.objectives.objective import (
    Loss,
    Objective,
    Tally,
    class_weights,
    cross_entropy,
    numbered,
)
from winoforge.runtime.arrangement import squeezed, text
from winoforge.runtime.outputs import Array

MAX_CLASSES = 255
_WHITE = 255


@final
class Pixels(Objective):
    metric = "mean IoU"

    def class_names(self) -> tuple[str, ...]:
        output, *others = self.outputs
        if others or output.map[:2] == (1, 1) or output.map[2] > MAX_CLASSES:
            shapes = " and ".join(f"{each.name!r} ({text(each.shape)})" for each in self.outputs)
            raise WinoforgeError(
                "objective: `pixels` needs one output that is a map, with a channel for each of at "
                f"most {MAX_CLASSES} classes, but the model gives {shapes}. Name such a map under "
                "`outputs`, or set `objective: values`."
            )
        height, width, channels = output.map
        if output.order not in ((), ((channels, 1), (height * width, channels))):
            raise WinoforgeError(
                f"objective: `pixels` needs a map, but the last steps of {output.name!r} move its "
                "pixels. Name the map before those steps under `outputs`, or set `objective: "
                "values`."
            )
        numbers = numbered(channels)
        if self.classes and len(self.classes) != len(numbers):
            raise WinoforgeError(
                f"dataset.classes: lists {len(self.classes)}, but the model tells {len(numbers)} "
                "classes apart. List one for each, in the order of its channels."
            )
        return self.classes or numbers

    def check_training(self, settings: TrainSettings) -> None:
        if settings.augment.model_dump(exclude_defaults=True):
            raise WinoforgeError(
                "train.augment: does not move masks, so it is not for `objective: pixels`. Remove "
                "the key, and add the moved pictures to the data with their own masks."
            )

    def targets(self, labels: Sequence[Array], input_shape: Sequence[int]) -> Array:
        masks, count = self._masks(labels[0], input_shape), len(self.classes)
        masks = masks.reshape(len(masks), -1).astype(np.float64)
        white = masks == _WHITE
        if count == 2 and (white.any(axis=1) & (masks == 1).any(axis=1)).any():
            raise WinoforgeError(
                f"a mask holds both 1 and {_WHITE}, and with two classes each means the second. "
                "Mark a pixel of no class with -1, in an array of masks."
            )
        masks[white] = 1 if count == 2 else -1
        if (wrong := masks[(masks < -1) | (masks >= count) | (masks % 1 != 0)]).size:
            raise WinoforgeError(
                f"a mask holds {wrong[0]:g}, but the model's classes are 0 to {count - 1}. Give "
                "each pixel its class's number."
            )
        return masks.astype(np.int16)

    def loss(self, tf: Any, train: Iterable[Array], settings: TrainSettings) -> Loss:
        weights = class_weights(self.classes, train, settings)
        height, width, channels = self.outputs[0].map

        def loss(stream: Any, targets: Any) -> tuple[Any, Any]:
            masks = tf.cast(targets, tf.int32)
            losses = cross_entropy(tf, tf.reshape(stream, (-1, height * width, channels)), masks)
            weighted = losses * tf.gather(weights, tf.maximum(masks, 0))
            return tf.reduce_mean(losses, axis=1), tf.reduce_mean(weighted, axis=1)

        return loss

    def tally(self, stream: Array, targets: Array) -> Tally:
        count, found = len(self.classes), self.outputs[0].classes_of(stream).reshape(targets.shape)
        pairs = (targets.astype(np.int64) * count + found)[targets >= 0]
        return np.bincount(pairs, minlength=count * count).reshape(count, count).astype(np.float64)

    def accuracies(self, tally: Tally) -> list[float]:
        """Intersection over union, averaged over the classes that the labels hold."""
        both, actual = np.diag(tally), tally.sum(axis=1)
        if not actual.any():
            raise WinoforgeError("dataset: a split has no pixel of any class. Check the masks.")
        held = actual > 0
        return [float(np.mean(both[held] / (actual + tally.sum(axis=0) - both)[held]))]

    def confusion(self, tally: Tally) -> Tally:
        return tally

    def _masks(self, labels: Array, input_shape: Sequence[int]) -> Array:
        """A class number for each pixel of the output, in any shape."""
        output, given = self.outputs[0], squeezed(labels.shape[1:])
        height, width, channels = output.map
        if labels.dtype.kind in "buif":
            if given in (squeezed((height, width)), (height * width,)):
                return labels
            if channels > 1 and given in (squeezed(output.shape), squeezed(output.map)):
                own = given == squeezed(output.shape)
                hot = (output.part_of(labels) if own else labels).reshape(len(labels), -1, channels)
                return np.where(hot.any(axis=2), hot.argmax(axis=2), -1)
            # A smaller output covers the whole picture only if its size divides the input's.
            if len(given) == 2 and not (input_shape[0] % height or input_shape[1] % width):
                rows, columns = (
                    (2 * np.arange(new) + 1) * old // (2 * new)
                    for old, new in zip(given, (height, width), strict=True)
                )
                return labels.reshape(-1, *given)[:, rows][:, :, columns]
        raise WinoforgeError(
            f"a sample's label is {text(labels.shape[1:])} of {labels.dtype}, but the model gives "
            f"{height}x{width} pixels. Give masks of that size, with a class number for each "
            "pixel, or set dataset.labels to `none` to do without."
        )
