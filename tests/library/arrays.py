"""Arrays for the library's tests, and how a test connects to one."""

from dataclasses import replace

import numpy as np

from winoforge.array.emulator import emulate
from winoforge.runtime.array.device import Device
from winoforge.runtime.array.shape import ArrayShape
from winoforge.runtime.library.machine import Machine
from winoforge.runtime.library.offloader import Offloader

# So small that operands of a few dozen values already need tiles, segments and sweeps.
TINY = Machine(ArrayShape(4, 2, 16, False, 64, 16, 32), 1 << 20, 2, 10, True, 100, 1e9)
# And here several runs.
CRAMPED = replace(TINY, memory_bytes=12_000)
PYNQ = Machine(ArrayShape(8, 6, 16, False, 8192, 256, 512), 128 << 20, 2, 40, True, 100, 1e9)
INTEGERS = [np.dtype(f"{sign}{size}") for size in (1, 2, 4, 8) for sign in "iu"]


class Untimed(Device):
    """The emulator, which counts a cycle for each run."""

    def __init__(self, machine):
        self.shape, self.memory_bytes = machine.shape, machine.memory_bytes
        self.closed = False

    def run(self, work):
        for program, images in work:
            words = len(images) * (program.image_words + program.result_words)
            assert program.memory_bytes + words * self.shape.word_bytes <= self.memory_bytes // 2
            self.cycles += 1
            yield emulate(program, images)

    def close(self):
        self.closed = True


def connect(machine=TINY, offload="always", array=None, **options):
    return Offloader("array", machine, lambda: array or Untimed(machine), offload, **options)


def full_range(rng, shape, dtype):
    limits = np.iinfo(dtype)
    return rng.integers(limits.min, limits.max, shape, dtype, endpoint=True)


def assert_same(got, expected):
    assert type(got) is type(expected)
    np.testing.assert_array_equal(got, expected, strict=True)
