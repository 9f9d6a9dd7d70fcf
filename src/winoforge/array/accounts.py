"""Where a run's cycles and bytes go, layer by layer."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from math import prod

from winoforge.array.compiled import Compiled, LayerWork, Limit
from winoforge.array.timing import pause
from winoforge.runtime.array.builder import written_shape
from winoforge.runtime.array.instructions import Drain, Mode, Pass, Read, Setup, Space
from winoforge.runtime.array.shape import INSTRUCTION_BYTES, TILE_SLOTS


@dataclass
class _Account:
    # From when the layer before is stored until this one is. Some of its work starts earlier.
    cycles: int = 0
    multiplying: int = 0  # cycles
    draining: int = 0
    bytes_read: int = 0  # instructions included
    bytes_written: int = 0

    def added_to(self, work: LayerWork, compiled: Compiled) -> LayerWork:
        figures = {
            "multipliers": compiled.program.shape.multipliers,
            "cycles": self.cycles,
            "busy": self.multiplying,
            "bytes_read": self.bytes_read,
            "bytes_written": self.bytes_written,
            "limit": self._limit(compiled),
        }
        return work.model_copy(update=figures)

    def _limit(self, compiled: Compiled) -> Limit:
        """The part that was busy for longest."""
        memory, word = compiled.memory, compiled.program.shape.word_bytes
        both = self.bytes_read, self.bytes_written
        moving = (max(both) if memory.duplex else sum(both)) / word * memory.word_cycles(word)
        # Even a few bytes have to wait for the memory once.
        times: dict[Limit, float] = {
            "multipliers": self.multiplying,
            "memory": max(moving, memory.latency),
            "write-back": self.draining,
        }
        return max(times, key=times.__getitem__)


def layer_work(
    compiled: Compiled, cycles: int, stored: Sequence[int], multiplied: Sequence[int] | None = None
) -> tuple[LayerWork, ...]:
    """`stored` and `multiplied` are as in `simulator.Run`."""
    shape, found = compiled.program.shape, dict[str, _Account]()
    instructions, setup = compiled.program.instructions(), Setup()
    listed = ended = busy = 0
    for section in compiled.sections:
        account = found.setdefault(section.layers[0], _Account())
        multiplying = 0
        for step, _ in islice(instructions, section.instructions - listed):
            account.bytes_read += INSTRUCTION_BYTES
            match step:
                case Read():
                    account.bytes_read += step.words * shape.word_bytes
                case Pass():
                    slots = {Mode.TILES: TILE_SLOTS, Mode.SIDE: 0}.get(step.mode, 1) * step.blocks
                    rows = slots * (step.last_group + 1) * shape.lanes
                    multiplying += max(prod(step.walk.counts), rows)
                case Setup():
                    setup = step
                case Drain():
                    words = prod(written_shape(step, setup))
                    account.draining += prod(step.walk.counts) + words * pause(setup, shape)
                    if step.space != Space.CHIP and not step.hold:
                        account.bytes_written += words * shape.word_bytes
        last = section.stored - 1
        account.cycles += stored[last] - ended
        account.multiplying += multiplied[last] - busy if multiplied else multiplying
        listed, ended, busy = (
            section.instructions,
            stored[last],
            multiplied[last] if multiplied else 0,
        )
    account.cycles += cycles - ended
    account.bytes_read += INSTRUCTION_BYTES  # the program's end
    return tuple(
        found[each.name].added_to(each, compiled) if each.name in found else each
        for each in compiled.layers
    )
