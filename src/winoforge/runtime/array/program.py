"""A program as it lies in memory: instructions, then constants, then room for its own maps."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from winoforge.runtime.array.instructions import Instruction, decode
from winoforge.runtime.array.shape import INSTRUCTION_BYTES, ArrayShape


@dataclass(frozen=True)
class Program:
    """The array is started with the addresses of `stored`, an image and a result.

    Each address is a multiple of the word's size.
    """

    shape: ArrayShape
    stored: bytes  # a run never changes these
    length: int  # instructions at the start of `stored`
    scratch_words: int  # must be free behind `stored`
    image_words: int  # that a run may read
    result_words: int  # that it may write

    @property
    def instruction_words(self) -> int:
        return self.length * self.shape.instruction_words

    @property
    def memory_bytes(self) -> int:
        """Of `stored` and the room behind it."""
        return len(self.stored) + self.scratch_words * self.shape.word_bytes

    def instructions(self) -> Iterator[Instruction]:
        for start in range(0, self.length * INSTRUCTION_BYTES, INSTRUCTION_BYTES):
            yield decode(self.stored[start : start + INSTRUCTION_BYTES])

    def image_bytes(self, images: NDArray[Any]) -> NDArray[np.uint8]:
        """From [image][value], each image as it lies in memory."""
        values = images.reshape(len(images), -1).astype(self.shape.dtype)
        missing = self.image_words * self.shape.lanes - values.shape[1]
        return np.pad(values, ((0, 0), (0, missing))).view(np.uint8)


def picked(results: NDArray[Any], picks: NDArray[Any]) -> NDArray[np.int16]:
    """A network's outputs from its results, which are [image][value].

    `picks` has a row for each output: its index, or those of its `Part.LOW` and `Part.HIGH`.
    """
    parts = results[:, picks].astype(np.int16)
    if picks.shape[1] == 1:
        return parts[..., 0]
    return np.asarray(256 * parts[..., 1] + (parts[..., 0] + 128))
