"""What the library knows of the array that it plans for."""

from __future__ import annotations

from dataclasses import dataclass

from winoforge.runtime.array.shape import ArrayShape


@dataclass(frozen=True)
class Machine:
    shape: ArrayShape
    memory_bytes: int
    word_cycles: float  # that a word takes on the memory port
    latency: int  # of that port, in cycles
    duplex: bool  # reads and writes do not share it
    clock_mhz: float
    link_bytes_per_second: float  # between the host and that memory


def ceil_div(count: int, size: int) -> int:
    return -(-count // size)
