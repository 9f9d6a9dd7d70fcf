"""The DRAM of a board, as the array sees it."""

from pydantic import Field, PositiveInt

from winoforge.frozen import Frozen


class Memory(Frozen):
    """The model against which the array's cycles are counted. Cycles are those of the core."""

    megabytes: int = Field(default=1024, ge=1, le=4096)  # that the array may use
    bytes_per_cycle: float = Field(default=32, ge=0.25, le=64)
    latency: PositiveInt = 100  # from a request to its first word, and from a write to its response
    duplex: bool = False  # reads and writes have that many bytes each, and do not share them

    def word_cycles(self, word_bytes: int) -> float:
        return max(word_bytes / self.bytes_per_cycle, 1)
