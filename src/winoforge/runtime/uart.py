"""A board over its serial port: numbered requests and replies, in SLIP frames with a CRC-32."""

from __future__ import annotations

import contextlib
import os
import time
import zlib
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from winoforge.runtime.description import Hardware
from winoforge.runtime.errors import WinoforgeError
from winoforge.runtime.layout import Integers, Record
from winoforge.runtime.transport import Driver, check_identity, ensure_weights, wait_until
from winoforge.runtime.weights import IDENTITY_BYTES, Weights

END, ESC, ESC_END, ESC_ESC = b"\xc0", b"\xdb", b"\xdc", b"\xdd"
OPEN, EXCHANGE, LOAD = 1, 2, 3
ROOM = 0x80  # in a reply: the next request may carry a full payload
LOADED = 0x40  # in a reply: the weights that were sent since LOAD are all in, and checked
MAX_PAYLOAD = 2040
BATCH_BYTES = 1 << 16
QUIET_SECONDS = 0.25  # a silence this long means a lost frame; the longest takes 0.1 s to send
FT231X = (0x0403, 0x6015)


def encode_frame(content: bytes) -> bytes:
    checked = content + zlib.crc32(content).to_bytes(4, "little")
    return END + checked.replace(ESC, ESC + ESC_ESC).replace(END, ESC + ESC_END) + END


def decode_frame(frame: bytes) -> bytes | None:
    """What lies between two END bytes, without its checksum; None if that fails."""
    checked = frame.replace(ESC + ESC_END, END).replace(ESC + ESC_ESC, ESC)
    content, checksum = checked[:-4], checked[-4:]
    sound = len(content) >= 2 and zlib.crc32(content).to_bytes(4, "little") == checksum
    return content if sound else None


def ulx3s_ports() -> list[str]:
    """Goes by what USB says of each adapter, and sends nothing to any."""
    from serial.tools.list_ports import comports

    return sorted(
        port.device
        for port in comports()
        if (port.vid, port.pid) == FT231X and "ULX3S" in (port.product or "")
    )


@dataclass(frozen=True)
class Reply:
    room: bool
    payload: bytes
    loaded: bool = False


class Link:
    """One request at a time, sent again until its own reply comes."""

    def __init__(self, device: str | None, baud: int | None, timeout: float) -> None:
        try:
            import serial
        except ImportError as error:
            raise WinoforgeError("The serial link needs `pip install pyserial`.") from error
        self.device = device or _only_port()
        self._timeout = timeout
        # Starting anywhere makes it unlikely that a reply to an earlier program passes for ours.
        self._number = os.urandom(1)[0]
        try:
            self._port = serial.Serial(
                self.device, baud or 0, timeout=QUIET_SECONDS, write_timeout=timeout, exclusive=True
            )
        except (OSError, ValueError) as error:
            raise WinoforgeError(
                f"{self.device}: cannot be opened ({error}). Check that the board is plugged in, "
                "that no other program has it, and that your user is in the group dialout."
            ) from error
        # Otherwise the adapter holds each reply back for 16 ms. Only Linux has the switch.
        with contextlib.suppress(ValueError, AttributeError, NotImplementedError):
            self._port.set_low_latency_mode(True)

    def ask(self, command: int, payload: bytes = b"") -> Reply:
        self._number = (self._number + 1) % 256
        request = encode_frame(bytes([self._number, command]) + payload)
        deadline = time.monotonic() + self._timeout
        try:
            while True:
                self._port.write(request)
                if reply := self._listen(command, deadline):
                    return reply
                if time.monotonic() > deadline:
                    raise WinoforgeError(
                        f"{self.device}: no sound reply in {self._timeout:g} s. Check that the "
                        "bitstream is loaded (LED 0 blinks) and that this is the board's port."
                    )
        except OSError as error:
            raise WinoforgeError(f"{self.device}: {error}. Plug the board in again.") from error

    def close(self) -> None:
        self._port.close()

    def _listen(self, command: int, deadline: float) -> Reply | None:
        """Passes over damaged frames and late answers to earlier requests."""
        rest = b""
        while arrived := self._port.read(max(self._port.in_waiting, 1)):
            *frames, rest = (rest + arrived).split(END)
            for content in filter(None, map(decode_frame, frames)):
                if (content[0], content[1] & ~(ROOM | LOADED)) == (self._number, command):
                    return Reply(bool(content[1] & ROOM), content[2:], bool(content[1] & LOADED))
            if time.monotonic() > deadline:
                break
        return None


class Uart(Driver):
    """The images go out as one stream of bytes, and each reply brings the scores made so far."""

    def __init__(self, hardware: Hardware, device: str | None, timeout: float) -> None:
        self._hardware = hardware
        self._image = Record(hardware.image.values, hardware.image.field_bits, word_bytes=1)
        self._scores = Record(hardware.scores.values, hardware.scores.field_bits, word_bytes=1)
        self._timeout = timeout
        self._patience = timeout + 2 * hardware.seconds_per_image
        self.batch_size = max(BATCH_BYTES // self._image.size, 1)
        self._link = Link(device, hardware.baud, timeout)
        try:
            self._reset()
        except BaseException:
            self._link.close()
            raise

    @classmethod
    def connect(cls, hardware: Hardware, folder: Path, device: str | None, timeout: float) -> Uart:
        return cls(hardware, device, timeout)

    def run(self, batches: Iterable[Integers]) -> Iterator[Integers]:
        room = self._reset()
        waiting = iter(batches)
        unsent, received = bytearray(), bytearray()
        owed: deque[int] = deque()  # bytes of scores, for each batch under way
        last_progress = time.monotonic()
        while True:
            if len(unsent) < MAX_PAYLOAD and (batch := next(waiting, None)) is not None:
                unsent += self._image.pack(batch)
                owed.append(len(batch) * self._scores.size)
                last_progress = time.monotonic()
            if not owed:
                return
            payload = bytes(unsent[:MAX_PAYLOAD]) if room else b""
            reply = self._link.ask(EXCHANGE, payload)
            del unsent[: len(payload)]
            received += reply.payload
            room = reply.room
            while owed and len(received) >= owed[0]:
                yield self._scores.unpack(bytes(received[: owed[0]]))
                del received[: owed.popleft()]
            if payload or reply.payload:
                last_progress = time.monotonic()
            elif time.monotonic() - last_progress > self._patience:
                raise WinoforgeError(
                    f"{self._hardware.board}: the core has been stuck for {self._patience:.3g} s. "
                    "The next call resets it; if it stops again, load the bitstream again."
                )

    def close(self) -> None:
        self._link.close()

    def _reset(self) -> bool:
        """Makes sure of the bitstream and of any weights, and says whether there is room."""
        reply = self._open()

        def load(weights: Weights) -> None:
            nonlocal reply
            self._send(weights.data)
            reply = self._open()

        ensure_weights(self._hardware, lambda: reply.payload[IDENTITY_BYTES:], load)
        return reply.room

    def _open(self) -> Reply:
        reply = self._link.ask(OPEN)
        check_identity(self._hardware, reply.payload[:IDENTITY_BYTES])
        return reply

    def _send(self, weights: bytes) -> None:
        """Returns once the board has them, or has stopped taking them."""
        reply = self._link.ask(LOAD)
        for start in range(0, len(weights), MAX_PAYLOAD):
            if not (reply.room or wait_until(lambda: self._link.ask(EXCHANGE).room, self._timeout)):
                return
            reply = self._link.ask(EXCHANGE, weights[start : start + MAX_PAYLOAD])
        wait_until(lambda: self._link.ask(EXCHANGE).loaded, self._timeout)


class NamedUart(Uart):
    """For a board whose adapter looks like many others, so that a guess could disturb one."""

    @classmethod
    def connect(cls, hardware: Hardware, folder: Path, device: str | None, timeout: float) -> Uart:
        return cls(hardware, named_port(hardware, device), timeout)


def named_port(hardware: Hardware, device: str | None) -> str:
    if not device:
        raise WinoforgeError(
            f"{hardware.board}: name its serial port with --device, or device= in Python. It "
            "is the second of the two ports that the board brings, such as /dev/ttyUSB1."
        )
    return device


def _only_port() -> str:
    ports = ulx3s_ports()
    if len(ports) != 1:
        found = (
            f"Several ULX3S are plugged in: {', '.join(ports)}" if ports else "No ULX3S is found"
        )
        raise WinoforgeError(f"{found}. Name the serial port with --device, or device= in Python.")
    return ports[0]
