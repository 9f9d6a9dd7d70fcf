"""An array on a PCIe card, which has the card's DDR4 to itself."""

from __future__ import annotations

import mmap
from pathlib import Path

from winoforge.runtime.array.connection import Connection
from winoforge.runtime.description import Hardware
from winoforge.runtime.xdma import BATCH_BYTES, DDR_ADDRESS, Nodes


class Card(Connection):
    batch_bytes = BATCH_BYTES

    def __init__(self, hardware: Hardware, folder: Path, device: str | None, timeout: float):
        self._nodes = Nodes(device)
        self.bus = self._nodes.registers
        # The driver may ask that the two addresses of a transfer agree, as page starts always do.
        self._buffer = memoryview(mmap.mmap(-1, BATCH_BYTES))

    def reserve(self, size: int) -> int:
        return DDR_ADDRESS

    def write(self, address: int, data: memoryview) -> None:
        for start in range(0, len(data), BATCH_BYTES):
            view = self._buffer[: len(data) - start]
            view[:] = data[start : start + len(view)]
            self._nodes.upload(view, address + start)

    def read(self, address: int, size: int) -> bytes:
        parts = []
        for start in range(0, size, BATCH_BYTES):
            view = self._buffer[: size - start]
            self._nodes.download(view, address + start)
            parts.append(bytes(view))
        return b"".join(parts)

    def close(self, idle: bool) -> None:
        self._nodes.close()
