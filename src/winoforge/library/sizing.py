"""Which array a library gets. A product needs a larger map RAM than a network does."""

from collections.abc import Iterator, Sequence
from itertools import product
from math import log

from winoforge.array.sizing import LANES, budget_of, choose_shape, fits, memory_of
from winoforge.config.board import Board, clock_mhz
from winoforge.config.hardware import HardwareSettings
from winoforge.config.memory import Memory
from winoforge.library.works import TYPICAL
from winoforge.runtime.array.shape import MOST_GROUPS, ArrayShape
from winoforge.runtime.library.machine import Machine

FIELD_BITS = 16
_MAP_WORDS = (16384, 8192, 4096, 2048, 1024)
_SUM_ROWS = (128, 256, 512)
_WEIGHT_WORDS = 512
_CLOCK_MHZ = 100  # without a board
# So that a larger array must be worth its size: twice the multipliers have to gain 3.5%.
_FOR_SIZE = 0.05


def library_shape(hardware: HardwareSettings, boards: Sequence[Board]) -> ArrayShape:
    """Of those that fit, the one that is fastest at the typical calls."""
    usual = choose_shape(hardware, FIELD_BITS, boards)  # which refuses if none fits
    memory = memory_of(boards)

    def cost(shape: ArrayShape) -> float:
        machine = machine_of(shape, memory, _CLOCK_MHZ, None)
        cycles = sum(log(work.cycles(machine)) for work in TYPICAL) / len(TYPICAL)
        return cycles + _FOR_SIZE * log(shape.multipliers)

    return min([*_fitting(budget_of(hardware, boards), usual.lanes, boards), usual], key=cost)


def machine_of(shape: ArrayShape, memory: Memory, mhz: float, link: float | None) -> Machine:
    """A link of unknown speed is taken to be as fast as the memory."""
    return Machine(
        shape=shape,
        memory_bytes=memory.megabytes << 20,
        word_cycles=memory.word_cycles(shape.word_bytes),
        latency=memory.latency,
        duplex=memory.duplex,
        clock_mhz=mhz,
        link_bytes_per_second=link or memory.bytes_per_cycle * mhz * 1e6,
    )


def simulated_machine(
    shape: ArrayShape, hardware: HardwareSettings, boards: Sequence[Board], link: float | None
) -> Machine:
    """The slowest of the boards' memories, with the first board's clock and `link`."""
    mhz = clock_mhz(boards[0], hardware) if boards else _CLOCK_MHZ
    return machine_of(shape, memory_of(boards), mhz, link)


def _fitting(budget: int, most_lanes: int, boards: Sequence[Board]) -> Iterator[ArrayShape]:
    """Each grid and bank of sums, with the largest map RAM that fits beside them."""
    for lanes, groups, rows in product(LANES, range(1, MOST_GROUPS + 1), _SUM_ROWS):
        for words in _MAP_WORDS:
            shape = ArrayShape(lanes, groups, FIELD_BITS, False, words, rows, _WEIGHT_WORDS)
            allowed = shape.multipliers <= budget and lanes <= most_lanes
            if allowed and all(fits(shape, board) for board in boards):
                yield shape
                break
