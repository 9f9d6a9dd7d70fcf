"""An array behind a serial port. The link's two streams carry transfers, and what they read."""

from __future__ import annotations

import struct
import time
from pathlib import Path

from winoforge.runtime import uart
from winoforge.runtime.array.connection import Connection
from winoforge.runtime.description import Hardware
from winoforge.runtime.errors import WinoforgeError
from winoforge.runtime.transport import check_identity
from winoforge.runtime.weights import IDENTITY_BYTES

WRITE, REGISTERS = 1 << 31, 1 << 30  # in a transfer's head, above its number of words less one


class Transfers:
    """It is also the bus to the shell's registers."""

    def __init__(self, hardware: Hardware, device: str | None, timeout: float) -> None:
        self._hardware, self._timeout = hardware, timeout
        self._link = uart.Link(device, hardware.baud, timeout)
        # Both streams stand between two transfers. If they may not, the link is opened again,
        # which empties them and resets the array, but leaves the memory as it is.
        self._in_step = self._room = False

    def read(self, offset: int, /) -> int:
        return int.from_bytes(self.transfer(REGISTERS, offset, 4), "little")

    def write(self, offset: int, value: int, /) -> None:
        self.transfer(WRITE | REGISTERS, offset, 4, value.to_bytes(4, "little"))

    def transfer(self, kind: int, address: int, size: int, data: bytes = b"") -> bytes:
        """The board carries transfers out in their order, so a write needs no answer."""
        if not size:
            return b""
        in_step, self._in_step = self._in_step, False
        if not in_step:
            reply = self._link.ask(uart.OPEN)
            check_identity(self._hardware, reply.payload[:IDENTITY_BYTES])
            self._room = reply.room
        request = struct.pack("<2I", kind | (size // 4 - 1), address) + data
        answer = self._exchange(memoryview(request), size - len(data))
        self._in_step = True
        return answer

    def close(self) -> None:
        self._link.close()

    def _exchange(self, unsent: memoryview, owed: int) -> bytes:
        received, last_progress = bytearray(), time.monotonic()
        while unsent or len(received) < owed:
            payload = bytes(unsent[: uart.MAX_PAYLOAD]) if self._room else b""
            reply = self._link.ask(uart.EXCHANGE, payload)
            unsent, self._room = unsent[len(payload) :], reply.room
            received += reply.payload
            if payload or reply.payload:
                last_progress = time.monotonic()
            elif time.monotonic() - last_progress > self._timeout:
                raise WinoforgeError(
                    f"{self._hardware.board}: a transfer has been stuck for {self._timeout:g} s. "
                    "The next call resets the array; if it stops again, load the bitstream again."
                )
        return bytes(received)


class SerialConnection(Connection):
    """The array has all of the board's SDRAM."""

    batch_bytes = uart.BATCH_BYTES

    def __init__(self, hardware: Hardware, folder: Path, device: str | None, timeout: float):
        self.bus = self._transfers = Transfers(hardware, device, timeout)

    def reserve(self, size: int) -> int:
        return 0

    def write(self, address: int, data: memoryview) -> None:
        self._transfers.transfer(WRITE, address, len(data), bytes(data))

    def read(self, address: int, size: int) -> bytes:
        return self._transfers.transfer(0, address, size)

    def close(self, idle: bool) -> None:
        self._transfers.close()


class NamedSerialConnection(SerialConnection):
    """As `uart.NamedUart`."""

    def __init__(self, hardware: Hardware, folder: Path, device: str | None, timeout: float):
        super().__init__(hardware, folder, uart.named_port(hardware, device), timeout)
