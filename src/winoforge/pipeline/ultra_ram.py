"""Which buffers go into a board's UltraRAM, to leave its block RAM to the weights.

A bitstream cannot fill UltraRAM, so no ROM goes there. The choice is one depth, from which the
RTL and the C++ each decide for every buffer. The design itself is thus the same on every board.
"""

from collections.abc import Iterator
from typing import NamedTuple

from winoforge.families.family import Family
from winoforge.families.resources import Memory
from winoforge.pipeline.layout import Pipeline

# Anything shallower would leave seven eighths of a block empty. The shell's FIFO is that shallow.
LEAST_DEPTH = 513


class Moved(NamedTuple):
    depth: int | None = None  # buffers of at least so many words
    blocks: int = 0  # of UltraRAM
    freed: float = 0  # block RAMs


def moved(pipeline: Pipeline, family: Family, cpp: bool, lacking: float, room: int) -> Moved:
    """The deepest first, until the `lacking` block RAMs are freed or the `room` is used up."""
    best = Moved()
    if lacking <= 0 or not room:
        return best
    buffers = list(_buffers(pipeline, cpp))
    for depth in sorted({m.depth for m, _ in buffers if m.depth >= LEAST_DEPTH}, reverse=True):
        deep = [(memory, packed) for memory, packed in buffers if memory.depth >= depth]
        blocks = sum(family.ultra_blocks(memory, packed) for memory, packed in deep)
        if blocks > room or best.freed >= lacking:
            break
        best = Moved(depth, blocks, sum(family.blocks(memory) for memory, _ in deep))
    return best


def _buffers(pipeline: Pipeline, cpp: bool) -> Iterator[tuple[Memory, bool]]:
    """Each with whether it is the RTL's, which packs narrow words. Vitis HLS does not."""
    for link in pipeline.links:
        yield Memory("buffers", link.bits, link.depth), True
    for design in pipeline.designs:
        # The C++ of a kernel with no line buffer leaves its arrays to Vitis HLS.
        if design.buffer_rows or not cpp:
            memories = design.kernel.memories(design.buffer_rows, cpp)
            yield from ((memory, not cpp) for memory in memories if not memory.read_only)
