"""The ports through which a kernel reads trained values.

A port says only what a step reads. What stands behind it, today a ROM, is the engine's business.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from winoforge.families.resources import Memory

Words = tuple[NDArray[Any], ...]  # an array for each field, of [depth][lanes] values in any shape


@dataclass(frozen=True, slots=True)
class Field:
    name: str  # of its array in the C++
    bits: int
    signed: bool = True


@dataclass(frozen=True, slots=True)
class WeightPort:
    """A word holds `lanes` entries, the first lowest; an entry its fields, the first lowest."""

    name: str
    depth: int
    lanes: int
    fields: tuple[Field, ...]
    # If the data give the address: how many lanes each look up an entry, in a copy of their own.
    readers: int = 0

    @property
    def width(self) -> int:
        return self.lanes * sum(field.bits for field in self.fields)

    @property
    def memory(self) -> Memory:
        return Memory("weights", self.width, self.depth, self.readers or 1, read_only=True)

    def files(self, layer_id: str) -> list[str]:
        """A file for each copy, since ROMs are told apart by their files after routing."""
        copies = [f"{self.name}{reader}" for reader in range(self.readers)] or [self.name]
        # The id comes last, so that no two layers' names can run together into the same file name.
        return [f"{copy}_{layer_id}.mem" for copy in copies]

    def arranged(self, words: Words) -> list[NDArray[np.int64]]:
        """Each field as [depth][lanes]."""
        return [values.astype("<i8").reshape(self.depth, self.lanes) for values in words]

    def hex_words(self, words: Words) -> list[str]:
        """Each field in two's complement."""
        bits = np.concatenate(
            [
                np.unpackbits(values[..., None].view(np.uint8), -1, field.bits, bitorder="little")
                for values, field in zip(self.arranged(words), self.fields, strict=True)
            ],
            axis=-1,
        )
        packed = np.packbits(bits.reshape(self.depth, -1), axis=1, bitorder="little")
        digits = (self.width + 3) // 4
        return [word[::-1].tobytes().hex()[-digits:] for word in packed]
