"""What `predict` makes of the output stream, for each objective: arrays, text and pictures."""

from __future__ import annotations

from abc import ABC, abstractmethod
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from winoforge.runtime.arrangement import interleaved, text
from winoforge.runtime.description import Model
from winoforge.runtime.errors import WinoforgeError
from winoforge.runtime.outputs import Array, Output, parts_of
from winoforge.runtime.preprocess import Preprocessing

Pictures = NDArray[np.uint8]  # [sample][height][width][1 or 3]

_PRINTED_VALUES = 16  # of an output; a larger one is summed up
# Okabe and Ito's colours, which stay apart for colour-blind readers. Further ones are mixed.
_COLOURS = ("000000", "e69f00", "56b4e9", "009e73", "f0e442", "0072b2", "d55e00", "cc79a7")


class Answers(ABC):
    def __init__(self, model: Model) -> None:
        self.model = model

    def result(self, stream: Array) -> Any:
        """What `Accelerator.predict` returns."""
        outputs = self.model.parts
        found = {
            output.name: output.arranged(output.finished(part))
            for output, part in zip(outputs, parts_of(outputs, stream), strict=True)
        }
        return found if len(found) > 1 else found[outputs[0].name]

    def classes(self, result: Any) -> list[str]:
        raise WinoforgeError(f"A network of `objective: {self.model.objective}` gives no class.")

    def masks(self, result: Any) -> NDArray[np.int64]:
        raise WinoforgeError(f"A network of `objective: {self.model.objective}` gives no mask.")

    @abstractmethod
    def columns(self, result: Any) -> list[list[str]]:
        """The text for each sample, a column at a time."""

    def pictures(self, result: Any) -> dict[str, Pictures]:
        """Of those outputs that can be shown as one, by name."""
        return {}

    def _named(self, result: Any) -> list[tuple[Output, Array]]:
        several = isinstance(result, dict)
        return [(output, result[output.name] if several else result) for output in self.model.parts]


class _Classes(Answers):
    def result(self, stream: Array) -> Any:
        return stream

    def classes(self, result: Any) -> list[str]:
        threshold, names = self.model.threshold, self.model.classes
        winners = result.argmax(axis=1) if threshold is None else result[:, 0] > threshold
        return [names[n] if n < len(names) else str(n) for n in map(int, winners)]

    def columns(self, result: Any) -> list[list[str]]:
        return [self.classes(result)]


class _Values(Answers):
    def columns(self, result: Any) -> list[list[str]]:
        named = self._named(result)
        return [
            [f"{output.name}: " * (len(named) > 1) + _in_brief(sample) for sample in values]
            for output, values in named
        ]

    def pictures(self, result: Any) -> dict[str, Pictures]:
        found = {
            output.name: as_pictures(output, output.part_of(values), self.model.preprocessing)
            for output, values in self._named(result)
        }
        return {name: pictures for name, pictures in found.items() if pictures is not None}


class _Pixels(Answers):
    def masks(self, result: Any) -> NDArray[np.int64]:
        (output,) = self.model.parts
        return output.classes_of(output.part_of(result))

    def columns(self, result: Any) -> list[list[str]]:
        names, lines = self.model.classes, []
        for mask in self.masks(result):
            shares = np.bincount(mask.ravel()) / mask.size
            held = [n for n in np.argsort(-shares, kind="stable") if shares[n]]
            lines.append(", ".join(f"{names[n]} {shares[n]:.1%}" for n in held))
        return [lines]

    def pictures(self, result: Any) -> dict[str, Pictures]:
        return {self.model.parts[0].name: palette(len(self.model.classes))[self.masks(result)]}


ANSWERS: dict[str, type[Answers]] = {"classes": _Classes, "values": _Values, "pixels": _Pixels}


def palette(classes: int) -> NDArray[np.uint8]:
    """A colour for each class, and last the white that the index -1 finds."""
    first = [list(bytes.fromhex(colour)) for colour in _COLOURS]
    mixed = [[n * step % 223 + 16 for step in (67, 139, 191)] for n in range(len(first), classes)]
    return np.array([*(first + mixed)[:classes], [255, 255, 255]], np.uint8)


def as_pictures(output: Output, part: Array, preprocessing: Preprocessing) -> Pictures | None:
    """A map of one or three channels, or a flat output as large as an input of that kind."""
    shape, like_input = output.map, output.size == prod(preprocessing.shape)
    if like_input and 1 in shape[:2]:
        shape = preprocessing.shape
        part = interleaved(output.arranged(part), preprocessing.planes, shape)
    if 1 in shape[:2] or shape[2] not in (1, 3):
        return None
    values = part.reshape(-1, *shape).astype(np.float64)
    if output.probabilities or (output.softmax and not output.logarithm):
        levels = 255 * values
    elif tuple(shape) == tuple(preprocessing.shape) and preprocessing.dtype == "uint8":
        levels = (values * preprocessing.std + preprocessing.mean) / preprocessing.scale
    else:
        low, high = values.min(initial=np.inf), values.max(initial=-np.inf)
        levels = 255 * (values - low) / ((high - low) or 1)
    return np.asarray(np.rint(levels).clip(0, 255), np.uint8)


def _in_brief(sample: Array) -> str:
    if sample.size <= _PRINTED_VALUES:
        return " ".join(f"{value:.6g}" for value in sample.ravel())
    return f"{text(sample.shape)} values from {sample.min():.6g} to {sample.max():.6g}"
