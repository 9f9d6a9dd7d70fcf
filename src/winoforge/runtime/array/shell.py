"""Drives the registers of an array's shell."""

from __future__ import annotations

import zlib

from winoforge.runtime import registers as reg
from winoforge.runtime.array import registers as own
from winoforge.runtime.array.program import Program
from winoforge.runtime.errors import WinoforgeError
from winoforge.runtime.shell import ShellDriver
from winoforge.runtime.transport import wait_until

_CAUSES = {
    "read": "memory refused a read",
    "write": "memory refused a write",
    "alignment": "an address is no multiple of the word, or needs more than 32 bits",
    "weights": "the program did not arrive whole in the board's memory, so nothing ran",
}


class ArrayShell(ShellDriver):
    def has_checked_program(self) -> bool:
        return not self._read(own.WEIGHTS)

    def select(self, program: Program, address: int) -> None:
        """The next start checks it first."""
        word = program.shape.word_bytes
        self._write(own.PROGRAM_ADDRESS, address)
        self._write(own.PROGRAM_INSTRUCTION_WORDS, program.instruction_words)
        self._write(own.PROGRAM_WORDS, len(program.stored) // word)
        self._write(own.PROGRAM_CRC, zlib.crc32(program.stored))
        self._write(own.IMAGE_STRIDE, program.image_words * word)
        self._write(own.RESULT_STRIDE, program.result_words * word)

    def finds_program(self) -> bool:
        """Whether memory holds the selected program."""
        self.point_at(0, 0)
        self.start(0)
        errors = self._await_end()
        if errors != own.ERRORS.mask("weights"):
            self._refuse(errors)
        return not errors

    def finish(self) -> None:
        self._refuse(self._await_end())

    def cycles(self) -> int:
        """Of the run that has just ended. It takes in the check of a new program."""
        words = (self._bus.read(half.offset) for half in (reg.CYCLES_LOW, reg.CYCLES_HIGH))
        return next(words) | next(words) << 32

    def _await_end(self) -> int:
        """Gives the errors. A program's time is not known, so only standing still is late."""
        done, seen = reg.CONTROL.mask("ap_done"), None
        while not wait_until(lambda: self._read(reg.CONTROL) & done, self._timeout):
            now = self._read(reg.IMAGES_DONE), self._read(own.PROGRESS)
            if now == seen:
                raise WinoforgeError(
                    f"{self._hardware.board}: the array has stood still for {self._timeout:g} s, "
                    f"with {now[0]} of {self._images} images done. The next call resets it; if it "
                    "stops again, load the bitstream again."
                )
            seen = now
        return self._read(own.ERRORS)

    def _refuse(self, errors: int) -> None:
        if errors:
            causes = [text for flag, text in _CAUSES.items() if errors & own.ERRORS.mask(flag)]
            raise WinoforgeError(
                f"{self._hardware.board}: {', and '.join(causes)}. "
                "Try again; if it fails again, load the bitstream again."
            )
