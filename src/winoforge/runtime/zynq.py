"""A Zynq board under PYNQ: the overlay's cells `dma` and `shell`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np

from winoforge.runtime.description import Hardware
from winoforge.runtime.errors import WinoforgeError
from winoforge.runtime.layout import Integers
from winoforge.runtime.shell import ShellDriver
from winoforge.runtime.transport import Driver, wait_until

BATCH_BYTES = 2 << 20  # contiguous memory is scarce


class Pynq:
    """PYNQ's overlay and buffers, with its errors put into plain words."""

    def __init__(self, board: str, bitstream: Path) -> None:
        try:
            import pynq
        except ImportError as error:
            raise WinoforgeError(
                f"{board}: the package pynq is missing, so this is not the board's own Python. "
                f"Copy build/{board}/deploy/ to the board and run it there."
            ) from error
        for file in (bitstream, bitstream.with_suffix(".hwh")):
            if not file.is_file():
                raise WinoforgeError(
                    f"{file}: is missing. Make it with `doit bitstream:{board}`, or copy it here."
                )
        self._pynq, self._board, self._bitstream = pynq, board, bitstream

    def load(self, *cells: str) -> list[Any]:
        """Loads the overlay, which stops whatever ran, and gives these cells' drivers."""
        try:
            self._pynq.PL.reset()  # or PYNQ may use the description of an earlier design.bit
            overlay = self._pynq.Overlay(str(self._bitstream))
            return [getattr(overlay, cell) for cell in cells]
        except (OSError, RuntimeError, ValueError, AttributeError) as error:
            raise WinoforgeError(
                f"{self._bitstream}: PYNQ cannot load it as this build's overlay ({error}). "
                "Run as root, in PYNQ's own environment."
            ) from error

    def allocate(self, size: int) -> Any:
        try:
            return self._pynq.allocate((size,), np.uint8)
        except (RuntimeError, MemoryError) as error:
            raise WinoforgeError(
                f"{self._board}: no contiguous memory is left for {size:,} bytes ({error}). "
                "Close other notebooks."
            ) from error


class Zynq(Driver):
    """Two input buffers take turns: one is filled while the DMA sends the other."""

    def __init__(self, hardware: Hardware, bitstream: Path, timeout: float) -> None:
        board = hardware.board
        self._pynq = Pynq(board, bitstream)
        self._hardware, self._timeout = hardware, timeout
        self._in_flight = 0  # images
        self._load()

        strides = (hardware.image.stride, hardware.scores.stride)
        if max(strides) > self._dma.buffer_max_size:
            raise WinoforgeError(
                f"{board}: an image takes {max(strides):,} bytes, and the overlay's DMA moves at "
                f"most {self._dma.buffer_max_size:,} at a time. Use smaller images."
            )
        self.batch_size = max(min(BATCH_BYTES, self._dma.buffer_max_size) // max(strides), 1)
        with ExitStack() as stack:
            *self._inputs, self._output = (
                stack.enter_context(self._pynq.allocate(self.batch_size * stride))
                for stride in (strides[0], *strides)
            )
            self._buffers = stack.pop_all()

    @classmethod
    def connect(cls, hardware: Hardware, folder: Path, device: str | None, timeout: float) -> Zynq:
        return cls(hardware, folder / "design.bit", timeout)

    @classmethod
    def check_device(cls, hardware: Hardware, device: str | None) -> None:
        if device:
            raise WinoforgeError(f"{hardware.board}: a Zynq board has no 'device'. Leave it out.")

    def run(self, batches: Iterable[Integers]) -> Iterator[Integers]:
        # A DMA left in mid-transfer cannot be stopped, but comes up clean with the overlay.
        if self._in_flight:
            self._load()
        else:
            self._shell.prepare()
        for number, batch in enumerate(batches):
            buffer = self._inputs[number % 2]
            data = self._hardware.image.pack(batch)
            buffer[: len(data)] = np.frombuffer(data, np.uint8)
            earlier = self._collect() if self._in_flight else None
            self._in_flight = len(batch)
            self._dma.recvchannel.transfer(self._output, nbytes=self._score_bytes)
            self._shell.start(len(batch))
            self._dma.sendchannel.transfer(buffer, nbytes=len(data))
            if earlier is not None:
                yield earlier
        if self._in_flight:
            yield self._collect()

    def close(self) -> None:
        if self._in_flight:
            self._load()  # or the DMA could write to memory that is no longer ours
        self._buffers.close()

    @property
    def _score_bytes(self) -> int:
        return self._in_flight * self._hardware.scores.stride

    def _load(self) -> None:
        self._dma, registers = self._pynq.load("dma", "shell")
        self._shell = ShellDriver(registers, self._hardware, self._timeout)
        self._in_flight = 0
        self._shell.prepare()

    def _collect(self) -> Integers:
        self._shell.finish()
        self._wait_for("send", self._dma.sendchannel)
        self._wait_for("receive", self._dma.recvchannel)
        data = self._output[: self._score_bytes].tobytes()
        self._in_flight = 0
        return self._hardware.scores.unpack(data)

    def _wait_for(self, name: str, channel: Any) -> None:
        # PYNQ's own `wait` has no time limit, so it is only called once it has nothing to wait for.
        ended = wait_until(lambda: channel.idle or channel.error, self._timeout)
        if channel.error or not ended:
            what = "reports an error" if ended else f"has not finished after {self._timeout:g} s"
            raise WinoforgeError(
                f"{self._hardware.board}: the DMA's {name} channel {what}. "
                "The next call loads the overlay again."
            )
        channel.wait()  # makes the processor's cache see what the DMA wrote
