"""The array in software: its RTL under Verilator, and its emulator."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path

from winoforge.array.emulator import emulate
from winoforge.array.simulator import simulate
from winoforge.array.timing import time_program
from winoforge.config.memory import Memory
from winoforge.ir.integer import Integers
from winoforge.runtime.array.device import Device, Work
from winoforge.runtime.array.program import Program
from winoforge.runtime.array.shape import ArrayShape


class _Software(Device):
    def __init__(self, shape: ArrayShape, memory: Memory) -> None:
        self.shape, self._memory = shape, memory
        self.memory_bytes = self.batch_bytes = memory.megabytes << 20

    def close(self) -> None:
        pass


class Simulated(_Software):
    def __init__(self, shape: ArrayShape, memory: Memory, simulator: Path, stalls: bool = False):
        super().__init__(shape, memory)
        self._simulator, self._stalls = simulator, stalls

    def run(self, work: Iterable[Work]) -> Iterator[Integers]:
        for program, images in work:
            run = simulate(self._simulator, program, images, self._memory, self._stalls)
            self.cycles += sum(run.cycles)
            yield run.results


class Emulated(_Software):
    """Its cycles are those of the model of the array's timing."""

    def run(self, work: Iterable[Work]) -> Iterator[Integers]:
        for program, images in work:
            self.cycles += len(images) * _cycles(program, self._memory)
            yield emulate(program, images)


@lru_cache(maxsize=64)
def _cycles(program: Program, memory: Memory) -> int:
    return time_program(program, memory).cycles
