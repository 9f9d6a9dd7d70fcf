"""A network's scores from an array, and the form in which `weights.bin` holds its program.

That file's payload is little-endian words of 32 bits, and then the bytes that go into memory:

    instructions | scratch, image and result words | picks: rows, columns, values | `stored`
"""

from __future__ import annotations

import struct
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from winoforge.runtime.array.board import open_board
from winoforge.runtime.array.device import Device, Work
from winoforge.runtime.array.program import Program, picked
from winoforge.runtime.array.shape import ArrayShape
from winoforge.runtime.description import Hardware
from winoforge.runtime.drivers import connection_for
from winoforge.runtime.layout import Integers
from winoforge.runtime.transport import Driver
from winoforge.runtime.weights import Weights

_HEAD = struct.Struct("<6I")


class Network(Driver):
    """`picks` says where each score is in the program's result; see `picked`."""

    def __init__(self, device: Device, program: Program, picks: Integers) -> None:
        self._device, self._program, self._picks = device, program, picks
        image, result = (
            words * program.shape.word_bytes
            for words in (program.image_words, program.result_words)
        )
        room = (device.memory_bytes - program.memory_bytes) // 3  # for each of two batches, amply
        self.batch_size = max(
            min(device.batch_bytes // max(image, result), room // (image + result)), 1
        )

    @classmethod
    def connect(
        cls, hardware: Hardware, folder: Path, device: str | None, timeout: float
    ) -> Network:
        assert hardware.array and hardware.weights
        program, picks = unpack_program(hardware.weights, hardware.array)
        return cls(open_board(hardware, folder, device, timeout), program, picks)

    @classmethod
    def check_device(cls, hardware: Hardware, device: str | None) -> None:
        connection_for(hardware).check_device(hardware, device)

    def run(self, batches: Iterable[Integers]) -> Iterator[Integers]:
        for results in self._device.run(Work(self._program, batch) for batch in batches):
            yield picked(results, self._picks)

    def close(self) -> None:
        self._device.close()


def pack_program(logic: bytes, program: Program, picks: Integers) -> Weights:
    """`logic` is the identity of the bitstream that is to run it."""
    sizes = program.length, program.scratch_words, program.image_words, program.result_words
    head = _HEAD.pack(*sizes, *picks.shape)
    return Weights(logic, head + picks.astype("<u4").tobytes() + program.stored)


def unpack_program(weights: Weights, shape: ArrayShape) -> tuple[Program, Integers]:
    *sizes, rows, columns = _HEAD.unpack_from(weights.payload)
    picks = np.frombuffer(weights.payload, "<u4", rows * columns, _HEAD.size).reshape(rows, -1)
    return Program(shape, weights.payload[_HEAD.size + picks.nbytes :], *sizes), picks
