"""The ports through which a kernel reads trained values.

A port says only what a step reads. Behind it stands a ROM, or a RAM that the host fills.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from winoforge.families.resources import Memory

Words = tuple[NDArray[Any], ...]  # an array for each field, of [depth][lanes] values in any shape
SETTING_BITS = 24  # as in wf_setting.sv and wf_load.h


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
    trained: bool = True  # if not, the layer's sizes give its contents, and it is always a ROM

    @classmethod
    def of_settings(cls, name: str, values: Sequence[int]) -> "WeightPort":
        return cls(name, 1, len(values), (Field(name, SETTING_BITS),))

    @property
    def width(self) -> int:
        return self.lanes * sum(field.bits for field in self.fields)

    @property
    def word_bytes(self) -> int:
        return -(-self.width // 8)

    def memory(self, loadable: bool) -> Memory:
        fixed = not (loadable and self.trained)
        return Memory("weights", self.width, self.depth, self.readers or 1, read_only=fixed)

    def files(self, layer_id: str) -> list[str]:
        """A file for each copy, since ROMs are told apart by their files after routing."""
        copies = [f"{self.name}{reader}" for reader in range(self.readers)] or [self.name]
        # The id comes last, so that no two layers' names can run together into the same file name.
        return [f"{copy}_{layer_id}.mem" for copy in copies]

    def arranged(self, words: Words) -> list[NDArray[np.int64]]:
        """Each field as [depth][lanes]."""
        return [values.astype("<i8").reshape(self.depth, self.lanes) for values in words]

    def hex_words(self, words: Words) -> list[str]:
        digits = (self.width + 3) // 4
        return [word.tobytes().hex()[-digits:] for word in self.packed(words)]

    def packed(self, words: Words) -> NDArray[np.uint8]:
        """[depth][word_bytes], a word's highest byte first. Each field is in two's complement."""
        bits = np.concatenate(
            [
                np.unpackbits(values[..., None].view(np.uint8), -1, field.bits, bitorder="little")
                for values, field in zip(self.arranged(words), self.fields, strict=True)
            ],
            axis=-1,
        )
        return np.packbits(bits.reshape(self.depth, -1), axis=1, bitorder="little")[:, ::-1]
