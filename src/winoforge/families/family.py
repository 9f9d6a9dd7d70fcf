"""The interface that every chip family fills in."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass

from winoforge.families.resources import DEEPEST_IN_LOGIC, Memory

# (words, bits) that an 18 kbit block can be set to.
SHAPES_18K = ((512, 36), (1024, 18), (2048, 9), (4096, 4), (8192, 2), (16384, 1))
# Yosys weighs an 18 kbit block against this many bits of the multiplexer that joins blocks.
_MUX_BITS_PER_BLOCK = 256


@dataclass(frozen=True)
class Cells:
    """What each of Yosys's cells takes of a device. A cell that is not listed is an error."""

    dsp: Mapping[str, float]
    lut: Mapping[str, float]
    ff: Mapping[str, float]
    bram: Mapping[str, float]
    free: tuple[str, ...]


class Family(ABC):
    takes_cpp = False  # whether `engine: hls` builds its boards from the C++
    luts_per_control: float = 1  # for control logic that would fill one LUT of four inputs
    ultra_shape: tuple[int, int] | None = None  # the words and bits of an UltraRAM block
    easy_luts: int | None = None  # the largest core that routes quickly, if its router has a limit

    @property
    @abstractmethod
    def title(self) -> str:
        """Its maker's name for it."""

    @property
    @abstractmethod
    def multiplier_bits(self) -> tuple[int, int]:
        """One hard multiplier's signed operands, the wider first."""

    @property
    @abstractmethod
    def block_kbit(self) -> int:
        """The unit in which block RAM is counted."""

    @property
    @abstractmethod
    def yosys_script(self) -> str:
        """A template, which is given `sources`, `top`, `family` and `parts`.

        It writes cells.json. For a family with open tools it also links in the finished netlists
        that `parts` names, and writes netlist.json.
        """

    @property
    @abstractmethod
    def cells(self) -> Cells: ...

    @property
    @abstractmethod
    def luts_per_mux(self) -> float:
        """LUTs for one bit of a two-way multiplexer."""

    def in_blocks(self, memory: Memory) -> bool:
        return memory.depth > DEEPEST_IN_LOGIC

    @abstractmethod
    def blocks(self, memory: Memory) -> float:
        """The block RAMs of a memory that is `in_blocks`, in the family's own unit."""

    def ultra_blocks(self, memory: Memory, packed: bool) -> int:
        """`packed`: up to eight narrow words share a row, as in wf_ram."""
        assert self.ultra_shape, "only a board of such a family may list UltraRAM"
        words, bits = self.ultra_shape
        if packed:
            words *= max(
                slots for slots in (1, 2, 4, 8) if slots == 1 or slots * memory.width <= bits
            )
        return memory.copies * -(-memory.depth // words) * -(-memory.width // bits)

    @abstractmethod
    def ram_luts(self, memory: Memory) -> float:
        """The LUTs of a writable memory that is not `in_blocks`."""


def tiling(memory: Memory, shape: tuple[int, int], halves: int = 1) -> tuple[float, int]:
    """The cost of one copy in blocks of this shape, as Yosys weighs it, and their 18 kbit units."""
    words, bits = shape
    # Address ranges share a block side by side; in a RAM each needs its own byte enables.
    ranges = -(-memory.depth // words)
    byte = 1 if memory.read_only else min(bits, 9)
    count = -(-ranges * -(-memory.width // byte) * byte // bits) * halves
    return count + (ranges - 1) * memory.width / _MUX_BITS_PER_BLOCK, count
