"""The array on a board, over any link."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from winoforge.runtime.array.connection import PAGE_BYTES, Connection
from winoforge.runtime.array.device import Device, Work
from winoforge.runtime.array.program import Program
from winoforge.runtime.array.shell import ArrayShell
from winoforge.runtime.description import Hardware
from winoforge.runtime.drivers import connection_for
from winoforge.runtime.errors import WinoforgeError
from winoforge.runtime.layout import Integers


@dataclass(eq=False)
class _Slot:
    """A part of the board's memory, for a program or for a batch."""

    size: int = 0
    address: int = 0
    program: Program | None = None


@dataclass(frozen=True)
class _Started:
    program: Program
    images: int
    results: int  # their address


class Board(Device):
    """Memory has two slots for programs and two for batches. One of each is filled and read while
    the array uses the other. A slot grows when it must, for which the array has to stand still.
    """

    def __init__(self, hardware: Hardware, connection: Connection, timeout: float) -> None:
        assert hardware.array and hardware.memory_bytes
        self.shape = hardware.array
        self.memory_bytes = hardware.memory_bytes - 3 * PAGE_BYTES  # each part ends with its page
        self.batch_bytes = connection.batch_bytes
        self._name, self._connection = hardware.board, connection
        self._shell = ArrayShell(connection.bus, hardware, timeout)
        self._slots = [_Slot() for _ in range(4)]  # in the order of their addresses
        self._programs, self._batches = self._slots[:2], self._slots[2:]  # the latest used first
        self._selected: _Slot | None = None
        self._unsettled = False  # a run has begun, and has not come to its end
        self._runs = 0
        self._shell.identify()
        self._shell.reset()

    def run(self, work: Iterable[Work]) -> Iterator[Integers]:
        self._settle()
        self._unsettled = True
        self._runs += 1
        number = self._runs
        for results in self._overlapped(work):
            yield results
            if self._runs != number:
                raise WinoforgeError(
                    f"{self._name}: a later run has taken the array from this one."
                )

    def close(self) -> None:
        if self._unsettled:
            with suppress(WinoforgeError):
                self._settle()
        self._connection.close(idle=not self._unsettled)

    def _overlapped(self, work: Iterable[Work]) -> Iterator[Integers]:
        running: _Started | None = None
        for program, images in work:
            data = self._packed(program, images)
            results_at = _whole_pages(len(data))
            result_bytes = len(images) * program.result_words * self.shape.word_bytes
            wanted = self._next_slots(program, results_at + result_bytes)
            if any(size > slot.size for slot, size in wanted.items()):
                if running:
                    self._finish()
                    yield self._download(running)
                running = None
                self._grow(wanted)
            code, batch = wanted
            if code.program != program:
                self._load(code, program, idle=running is None)
            self._connection.write(batch.address, data)

            if running:
                self._finish()
            self._select(code, program)
            self._shell.point_at(batch.address, batch.address + results_at)
            self._shell.start(len(images))
            if running:
                yield self._download(running)
            running = _Started(program, len(images), batch.address + results_at)
        if running:
            self._finish()
        self._unsettled = False
        if running:
            yield self._download(running)

    def _finish(self) -> None:
        self._shell.finish()
        self.cycles += self._shell.cycles()

    def _settle(self) -> None:
        """Trusts what memory holds only if the last run ended well, and the shell still agrees."""
        self._shell.identify()
        if self._unsettled or not self._shell.has_checked_program():
            self._shell.reset()
            self._forget()
        self._unsettled = False

    def _forget(self) -> None:
        self._selected = None
        for slot in self._programs:
            slot.program = None

    def _packed(self, program: Program, images: Integers) -> memoryview:
        if program.shape != self.shape:
            raise WinoforgeError(
                f"{self._name}: the program was made for other logic ({program.shape}) than the "
                f"bitstream has ({self.shape}). Run doit, and load its bitstream."
            )
        return program.image_bytes(images).reshape(-1).data

    def _next_slots(self, program: Program, batch_bytes: int) -> dict[_Slot, int]:
        """The program's and the batch's, with the size that each needs."""
        needed = program.memory_bytes + batch_bytes
        if needed > self.memory_bytes + PAGE_BYTES:
            raise WinoforgeError(
                f"{self._name}: the program and its data need {needed:,} bytes, and the array has "
                f"{self.memory_bytes:,}. Use a smaller network, or a board with more memory."
            )
        if self._programs[0].program is None and self._programs[1].program is None:
            self._programs = self._slots[:2]  # so that a new process looks where the last one wrote
        elif self._programs[0].program != program:
            self._programs.reverse()
        self._batches.reverse()
        return {self._programs[0]: program.memory_bytes, self._batches[0]: batch_bytes}

    def _grow(self, wanted: dict[_Slot, int]) -> None:
        """Both batches' slots grow together. If memory is short, only the wanted two are left."""
        least = {slot: _whole_pages(wanted.get(slot, 0)) for slot in self._slots}
        sizes = {slot: max(slot.size, size) for slot, size in least.items()}
        sizes |= dict.fromkeys(self._batches, max(sizes[slot] for slot in self._batches))
        if sum(sizes.values()) > self.memory_bytes + 3 * PAGE_BYTES:
            sizes = least
        self._forget()
        for slot in self._slots:
            slot.size = 0  # in case there is no such area to be had
        address = self._connection.reserve(sum(sizes.values()))
        for slot, size in sizes.items():
            slot.address, slot.size = address, size
            address += size

    def _load(self, slot: _Slot, program: Program, idle: bool) -> None:
        """An idle shell can tell whether the program is there already, which saves sending it."""
        slot.program = program
        if self._selected is slot:
            self._selected = None
        if idle:
            self._select(slot, program)
            if self._shell.finds_program():
                return
        self._connection.write(slot.address, memoryview(program.stored))

    def _select(self, slot: _Slot, program: Program) -> None:
        if self._selected is not slot:
            self._shell.select(program, slot.address)
            self._selected = slot

    def _download(self, started: _Started) -> Integers:
        words, shape = started.program.result_words, self.shape
        data = self._connection.read(started.results, started.images * words * shape.word_bytes)
        return np.frombuffer(data, shape.dtype).reshape(started.images, words * shape.lanes)


def open_board(hardware: Hardware, folder: Path, device: str | None, timeout: float) -> Board:
    """`folder` is where the board's bitstream lies."""
    kind = connection_for(hardware)
    kind.check_device(hardware, device)
    connection = kind(hardware, folder, device, timeout)
    with ExitStack() as stack:
        stack.callback(connection.close, idle=True)
        board = Board(hardware, connection, timeout)
        stack.pop_all()
    return board


def _whole_pages(size: int) -> int:
    return -(-size // PAGE_BYTES) * PAGE_BYTES
