"""How one run of the array works through a block of a product: its loops, program and cycles.

    sums[row][shift][column] = sum over k of left[row][shift * step + k] * right[column][k]

A *tile* is the rows and shifts that a bank of sums holds. The depth, k, is cut into *segments*,
whose sums the host adds up, and those into *chunks*, each of which is a pass. The left operand
goes through a ring of slots in the map RAM, a chunk to a slot. If the ring holds a whole segment,
that is read once for all columns. The right operand streams in as weights, once for each tile.
"""

from __future__ import annotations

from functools import lru_cache
from itertools import count
from typing import NamedTuple

from winoforge.runtime.array.builder import Builder, plain_setup
from winoforge.runtime.array.instructions import Drain, Mode, Reduce, Space, Target, Walk
from winoforge.runtime.array.program import Program
from winoforge.runtime.array.shape import INSTRUCTION_BYTES, SLOTS, ArrayShape
from winoforge.runtime.library.machine import Machine, ceil_div

_NO_EDGE = (1 << 20) - 1  # a width that no pass reaches, so that nothing is taken for padding
_DRAIN_CYCLES = 15  # beside its words


class Tiling(NamedTuple):
    shape: ArrayShape
    row_tiles: int
    tile_rows: int
    shift_tiles: int
    tile_shifts: int
    step: int
    groups: int  # of `lanes` columns each
    segments: int
    chunks: int  # of each segment
    chunk_words: int  # of depth
    fields: int  # the low 16-bit fields of each sum that are written

    @property
    def pixels(self) -> int:
        return self.tile_rows * self.tile_shifts

    @property
    def panels(self) -> int:
        """A panel is one segment of one tile."""
        return self.row_tiles * self.shift_tiles * self.segments

    @property
    def depth_words(self) -> int:
        return self.segments * self.chunks * self.chunk_words

    @property
    def row_words(self) -> int:
        """Of a chunk: its depth, and what the tile's shifts read beyond that."""
        return self.chunk_words + ceil_div((self.tile_shifts - 1) * self.step, self.shape.lanes)

    @property
    def slot_words(self) -> int:
        return self.tile_rows * self.row_words

    @property
    def slots(self) -> int:
        return self.shape.map_words // self.slot_words

    @property
    def sweeps(self) -> int:
        """The array goes over a panel once for each `filters` columns."""
        return ceil_div(self.groups, self.shape.groups)

    @property
    def loads(self) -> int:
        """How often a panel is read from memory."""
        return 1 if self.chunks <= self.slots else self.sweeps

    @property
    def left_words(self) -> int:
        """[row tile][shift tile][segment][chunk][row][word], at the start of the image."""
        return self.panels * self.chunks * self.slot_words

    @property
    def image_words(self) -> int:
        """The right operand follows the left, as [sweep][word of depth][column]."""
        return self.left_words + self.groups * self.shape.lanes * self.depth_words

    @property
    def result_words(self) -> int:
        """[row tile][shift tile][segment][group][row][shift][field]"""
        return self.panels * self.groups * self.pixels * self.fields

    @property
    def instructions(self) -> int:
        return self.panels * (self.chunks * (self.loads + 2 * self.sweeps) + self.groups) + 2

    @property
    def program_bytes(self) -> int:
        return self.instructions * INSTRUCTION_BYTES

    @property
    def operand_bytes(self) -> int:
        """Of an image and its result."""
        return (self.image_words + self.result_words) * self.shape.word_bytes


@lru_cache(maxsize=64)
def program_of(tiling: Tiling) -> Program:
    shape, lanes, size = tiling.shape, tiling.shape.lanes, tiling.slot_words
    builder = Builder(shape, tiling.image_words, tiling.result_words)
    builder.setup(plain_setup(shape, Reduce.RAW))
    over_chunk = Walk(
        planes=tiling.chunk_words,
        plane_step=lanes,
        inner_rows=tiling.tile_rows,
        inner_row_step=tiling.row_words * lanes,
        inner_columns=tiling.tile_shifts,
        inner_x_step=tiling.step,
        width=_NO_EDGE,
    )
    over_sums = Walk(outer_columns=tiling.pixels, outer_x_step=1, inner_columns=tiling.fields)
    places = (turn % tiling.slots * size for turn in count())
    results = count(0, tiling.pixels * tiling.fields)
    held: dict[int, int] = {}  # where each chunk of the panel lies in the map RAM
    bank = 0
    for panel in range(tiling.panels):
        for first in range(0, tiling.groups, shape.groups):
            groups = min(shape.groups, tiling.groups - first)
            sweep = tiling.left_words + first * lanes * tiling.depth_words
            words = tiling.chunk_words * groups * lanes
            for chunk in range(tiling.chunks):
                number = panel * tiling.chunks + chunk
                if first == 0 or tiling.loads > 1:
                    held[chunk] = next(places)
                    builder.read(Target.MAP, Space.IMAGE, number * size, size, held[chunk])
                weights = sweep + number % (tiling.segments * tiling.chunks) * words
                builder.read(Target.WEIGHTS, Space.IMAGE, weights, words)
                walk = over_chunk._replace(address=held[chunk] * lanes)
                builder.multiply(walk, Mode.DIRECT, groups, bank, first=chunk == 0)
            for group in range(groups):
                drain = Drain(over_sums, bank, group, space=Space.RESULT, address=next(results))
                builder.drain(drain)
            bank ^= 1
    return builder.finish()


def estimated_cycles(tiling: Tiling, machine: Machine) -> float:
    """A closed form, quick enough for a board's CPU to compare tilings by."""
    shape, per_word, panels = tiling.shape, machine.word_cycles, tiling.panels
    depth, filters = tiling.chunks * tiling.chunk_words, min(tiling.groups, shape.groups)
    filters *= shape.lanes
    per_slot = max(tiling.pixels, filters, 4)
    sweep: float = depth * per_slot + 2 * tiling.chunks
    if tiling.slots < 2:
        sweep += tiling.chunks * tiling.slot_words * per_word  # nothing can be read ahead
    panel = tiling.chunks * tiling.slot_words * per_word
    fetches = tiling.instructions * shape.instruction_words * per_word / panels
    reads = panel * tiling.loads + depth * tiling.groups * shape.lanes * per_word + fetches
    group_words = tiling.pixels * tiling.fields
    per_group = max(group_words * per_word, group_words + _DRAIN_CYCLES)
    if not machine.duplex:
        reads += tiling.groups * group_words * per_word

    # The first sweep of a panel brings it in. It waits for what could not be read ahead, for
    # want of a free place in the ring or among the slots of weights.
    first_sweep = max(sweep, panel + depth * filters * per_word)
    spare = max(tiling.slots - tiling.chunks, 0) * tiling.slot_words * per_word
    ahead = min(spare + sweep * (1 - 1 / tiling.chunks), SLOTS * per_slot)
    wait = max(first_sweep - sweep - ahead, 0) if tiling.loads == 1 else 0
    multiplying = max(tiling.sweeps * sweep + wait, reads)
    first_panel = max(first_sweep + (tiling.sweeps - 1) * sweep, reads)
    last_drains = ((tiling.groups - 1) % shape.groups + 1) * per_group
    by_passes = first_panel + (panels - 1) * multiplying + last_drains
    by_drains = first_sweep + panels * tiling.groups * per_group
    start = min(tiling.slot_words * per_word, sweep / tiling.chunks) + 3 * machine.latency + 60
    return start + max(by_passes, by_drains)
