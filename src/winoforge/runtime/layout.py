"""How images and scores lie in memory."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[Any]  # of any integer type


@dataclass(frozen=True)
class Record:
    """One image, or its scores: signed little-endian fields, then zeros up to a whole word."""

    values: int
    field_bits: int
    word_bytes: int

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(f"<i{self.field_bits // 8}")

    @property
    def size(self) -> int:
        """Bytes, without the padding."""
        return self.values * self.dtype.itemsize

    @property
    def words(self) -> int:
        return -(-self.size // self.word_bytes)

    @property
    def stride(self) -> int:
        """Bytes from one record to the next."""
        return self.words * self.word_bytes

    def pack(self, records: Integers) -> bytes:
        padded = np.zeros((len(records), self.stride // self.dtype.itemsize), self.dtype)
        padded[:, : self.values] = records.reshape(len(records), self.values)
        return padded.tobytes()

    def unpack(self, data: bytes) -> NDArray[np.int16]:
        padded = np.frombuffer(data, self.dtype).reshape(-1, self.stride // self.dtype.itemsize)
        return padded[:, : self.values].astype(np.int16)
