"""An array on a Zynq board, which works in a contiguous buffer of the processor's memory."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np

from winoforge.runtime.array.connection import Connection
from winoforge.runtime.description import Hardware
from winoforge.runtime.errors import WinoforgeError
from winoforge.runtime.zynq import BATCH_BYTES, Pynq, Zynq


class Overlay(Connection):
    batch_bytes = BATCH_BYTES

    def __init__(self, hardware: Hardware, folder: Path, device: str | None, timeout: float):
        self._board = hardware.board
        self._pynq = Pynq(hardware.board, folder / "design.bit")
        (self.bus,) = self._pynq.load("shell")
        self._buffer: Any = None

    @classmethod
    def check_device(cls, hardware: Hardware, device: str | None) -> None:
        Zynq.check_device(hardware, device)

    def reserve(self, size: int) -> int:
        self._free()
        self._buffer = self._pynq.allocate(size)
        address = int(self._buffer.device_address)
        if address + size > 1 << 32:
            raise WinoforgeError(
                f"{self._board}: Linux has put the array's buffer at 0x{address:X}, and the array "
                "reaches only the first 4 GB. Boot with the contiguous memory there: cma=512M@0-2G."
            )
        return address

    def write(self, address: int, data: memoryview) -> None:
        part = self._part(address, len(data))
        part[:] = np.frombuffer(data, np.uint8)
        part.flush()

    def read(self, address: int, size: int) -> bytes:
        part = self._part(address, size)
        part.invalidate()
        return bytes(part.tobytes())

    def close(self, idle: bool) -> None:
        if not idle:
            self._pynq.load()  # or the array could write to memory that is no longer ours
        self._free()

    def _part(self, address: int, size: int) -> Any:
        start = address - self._buffer.device_address
        return self._buffer[start : start + size]

    def _free(self) -> None:
        buffer, self._buffer = self._buffer, None
        if buffer is not None:
            buffer.freebuffer()
