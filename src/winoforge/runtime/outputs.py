"""From the one stream that the hardware gives to the model's outputs, each in its own shape."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]  # a row a sample


@dataclass(frozen=True)
class Output:
    """An output's *part* is its values in the order in which its layer makes them."""

    name: str
    shape: tuple[int, ...]  # the model's own, without the batch
    # Nested loops, the outermost first, that read the part in the model's order: (count, stride).
    order: tuple[tuple[int, int], ...] = ()
    # Lowering fills in the rest.
    map: tuple[int, int, int] = (1, 1, 1)  # the part, as height, width and channels
    turns: int = 1  # several outputs share the stream by turns, each giving a slice of its part
    softmax: int = 0  # so many neighbours of the part share a final softmax
    logarithm: bool = False  # of that softmax
    probabilities: bool = False  # the part has been through a sigmoid

    @property
    def size(self) -> int:
        return prod(self.shape)

    @property
    def threshold(self) -> float:
        """A lone score above this means the second class."""
        return 0.5 if self.probabilities else 0.0

    def finished(self, part: Array) -> Array:
        """After the final softmax, if there is one."""
        if not self.softmax:
            return part
        groups = part.reshape(-1, self.softmax)
        logarithms = groups - np.logaddexp.reduce(groups, axis=1, keepdims=True)
        return np.reshape(logarithms if self.logarithm else np.exp(logarithms), part.shape)

    def arranged(self, part: Array) -> Array:
        return (part[:, places(self.order)] if self.order else part).reshape(-1, *self.shape)

    def part_of(self, arranged: Array) -> Array:
        """Undoes `arranged`."""
        rows = arranged.reshape(-1, self.size)
        return rows[:, np.argsort(places(self.order))] if self.order else rows

    def classes_of(self, part: Array) -> NDArray[np.int64]:
        """[sample][height][width]: each pixel's highest score."""
        scores = part.reshape(-1, *self.map)
        winners = scores.argmax(axis=3) if self.map[2] > 1 else scores[..., 0] > self.threshold
        return np.asarray(winners, np.int64)


def places(order: Sequence[tuple[int, int]]) -> NDArray[np.intp]:
    found = np.zeros(1, np.intp)
    for count, stride in order:
        found = np.add.outer(found, np.arange(count) * stride).ravel()
    return found


def parts_of(outputs: Sequence[Output], stream: Array) -> list[Array]:
    turns = outputs[0].turns
    ends = np.cumsum([output.size // turns for output in outputs])
    slices = np.split(stream.reshape(len(stream), turns, ends[-1]), ends[:-1], axis=2)
    return [s.reshape(-1, output.size) for s, output in zip(slices, outputs, strict=True)]


def stream_of(turns: int, parts: Sequence[Array]) -> Array:
    """Undoes `parts_of`."""
    slices = [part.reshape(len(part), turns, part.shape[1] // turns) for part in parts]
    return np.concatenate(slices, axis=2).reshape(-1, sum(part.shape[1] for part in parts))
