"""Drives the shell's registers, over whichever bus reaches them."""

from __future__ import annotations

import struct
from typing import Protocol

from winoforge.runtime import registers as reg
from winoforge.runtime.description import Hardware
from winoforge.runtime.errors import WinoforgeError
from winoforge.runtime.transport import check_identity, ensure_weights, wait_until
from winoforge.runtime.weights import Weights

NO_ANSWER = 0xFFFFFFFF  # what PCIe gives for a read that nothing answers
ERRORS = {
    "read": "memory refused a read of the images",
    "write": "memory refused a write of the scores",
    "alignment": "an address is no multiple of the bus width",
    "framing": "the DMA's packet did not end with the batch",
    "weights": "the weights were missing",
}


class Bus(Protocol):
    def read(self, offset: int, /) -> int: ...

    def write(self, offset: int, value: int, /) -> None: ...


class ShellDriver:
    def __init__(self, bus: Bus, hardware: Hardware, timeout: float) -> None:
        self._bus = bus
        self._hardware = hardware
        self._timeout = timeout
        self._images = 0

    def prepare(self) -> None:
        """Makes sure of the bitstream before any write, then clears what an earlier run left.

        Last, it loads the weights, if the bitstream takes them and does not have them yet.
        """
        self.identify()
        self.reset()
        ensure_weights(self._hardware, lambda: self._identity(reg.WEIGHTS_IDENTITY), self._load)

    def identify(self) -> None:
        board = self._hardware.board
        signature = self._read(reg.SIGNATURE)
        if signature != reg.SIGNATURE_VALUE:
            raise WinoforgeError(
                f"{board}: the FPGA holds no design of this winoforge (its signature reads "
                f"0x{signature:08X}). Load the bitstream with `doit program:{board}`."
            )
        check_identity(self._hardware, self._identity(reg.IDENTITY))

    def reset(self) -> None:
        board = self._hardware.board
        uncalibrated = reg.MEMORY.mask("uncalibrated")
        if not wait_until(lambda: not self._read(reg.MEMORY) & uncalibrated, self._timeout):
            raise WinoforgeError(
                f"{board}: the card's DDR4 has not finished its calibration in {self._timeout:g} "
                "s. Set vendor.ddr4 to what is printed on its memory chips, and build again."
            )
        self._write(reg.RESET, 1)
        if not wait_until(lambda: not self._read(reg.RESET), self._timeout):
            raise WinoforgeError(
                f"{board}: the core cannot be reset, because memory has not answered for "
                f"{self._timeout:g} s. Load the bitstream again, and check the memory variant."
            )

    def point_at(self, images: int, scores: int) -> None:
        self._write(reg.IMAGE_ADDRESS_LOW, images & 0xFFFFFFFF)
        self._write(reg.IMAGE_ADDRESS_HIGH, images >> 32)
        self._write(reg.RESULT_ADDRESS_LOW, scores & 0xFFFFFFFF)
        self._write(reg.RESULT_ADDRESS_HIGH, scores >> 32)

    def start(self, images: int) -> None:
        self._images = images
        self._write(reg.BATCH_SIZE, images)
        self._write(reg.CONTROL, reg.CONTROL.mask("ap_start"))

    def finish(self) -> None:
        board = self._hardware.board
        limit = self._timeout + 2 * self._images * self._hardware.seconds_per_image
        ended = wait_until(lambda: self._read(reg.CONTROL) & reg.CONTROL.mask("ap_done"), limit)
        errors, done = self._read(reg.ERRORS), self._read(reg.IMAGES_DONE)
        if errors:
            mask = reg.ERRORS_WITH_WEIGHTS.mask
            causes = [text for flag, text in ERRORS.items() if errors & mask(flag)]
            raise WinoforgeError(f"{board}: {', and '.join(causes)}. Load the bitstream again.")
        if not ended:
            raise WinoforgeError(
                f"{board}: only {done} of {self._images} images were done after {limit:.3g} s. "
                "The next call resets the core; if it stops again, load the bitstream again."
            )

    def _load(self, weights: Weights) -> None:
        """The reset just before has made the shell expect the file's first word."""
        for (word,) in struct.iter_unpack("<I", weights.data):
            self._write(reg.WEIGHTS_DATA, word)
        wait_until(lambda: not self._read(reg.WEIGHTS), self._timeout)

    def _identity(self, words: tuple[reg.Register, ...]) -> bytes:
        return struct.pack("<4I", *(self._bus.read(word.offset) for word in words))

    def _read(self, register: reg.Register) -> int:
        value = self._bus.read(register.offset)
        if value == NO_ANSWER:
            raise WinoforgeError(
                f"{self._hardware.board}: the registers do not answer. After loading a bitstream "
                "into a PCIe card, restart the host without cutting the card's power."
            )
        return value

    def _write(self, register: reg.Register, value: int) -> None:
        self._bus.write(register.offset, value)
