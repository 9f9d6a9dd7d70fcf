"""Weights that the host loads, as `weights.bin` holds them.

Such a build's identity has two parts. The bitstream holds that of its logic, and the hardware shows
that of its weights once they are all in. The file is little-endian words of 32 bits:

    the format's number | logic identity (4) | payload | weights identity (4) | CRC-32 of the rest
"""

from __future__ import annotations

import hashlib
import struct
import zlib
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from winoforge.runtime.errors import WinoforgeError

FILE = "weights.bin"
FORMAT = 0x57465701  # "WFW", then the version
IDENTITY_BYTES = 16
_HEAD, _TAIL = 4 + IDENTITY_BYTES, IDENTITY_BYTES + 4


@dataclass(frozen=True)
class Weights:
    logic: bytes  # the identity of the logic that they are laid out for
    payload: bytes = field(repr=False)  # whole words

    @cached_property
    def identity(self) -> bytes:
        return hashlib.sha256(self.logic + self.payload).digest()[:IDENTITY_BYTES]

    @property
    def head(self) -> bytes:
        """The start of every file for this logic."""
        return struct.pack("<I", FORMAT) + self.logic

    @cached_property
    def data(self) -> bytes:
        """The whole file."""
        checked = self.head + self.payload + self.identity
        return checked + struct.pack("<I", zlib.crc32(checked))

    @classmethod
    def read(cls, path: Path, remedy: str) -> Weights:
        """`remedy` is the sentence that ends each refusal."""
        try:
            data = path.read_bytes()
        except OSError as error:
            raise WinoforgeError(f"{path}: cannot be read ({error.strerror}). {remedy}") from error
        if FORMAT < int.from_bytes(data[:4], "little") <= FORMAT | 0xFF:
            raise WinoforgeError(f"{path}: a newer winoforge wrote this. Upgrade winoforge.")
        weights = cls(data[4:_HEAD], data[_HEAD:-_TAIL])
        if len(data) % 4 or weights.data != data:
            raise WinoforgeError(f"{path}: is damaged or cut short. {remedy}")
        return weights
