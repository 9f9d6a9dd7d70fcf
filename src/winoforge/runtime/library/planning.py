"""Cuts a product into equal blocks that the board's memory holds, and tiles one of them."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache
from math import prod
from typing import NamedTuple

from winoforge.runtime.array.shape import ArrayShape
from winoforge.runtime.errors import WinoforgeError
from winoforge.runtime.library.machine import Machine, ceil_div
from winoforge.runtime.library.tiling import Tiling, estimated_cycles

# A larger block would gain little, and leave the array idle for longer at the start and the end.
# It also keeps a run's depth below 2**23, from which a sum of 54 bits could overflow.
_MOST_BYTES = 4 << 20
_MOST_INSTRUCTIONS = 4096
_LONGEST_CHUNK = 256  # words
# For a panel that stays in the map RAM: its chunks, and the slots of the ring.
_STAYING = ((1, 2), (4, 4), (4, 6), (8, 8))
_CYCLES_FOR_A_WORD = 0.25  # so that of two tilings about as fast, the host gets the lighter


class Product(NamedTuple):
    """The sizes in the formula of tiling.py. A product of matrices has one shift."""

    rows: int
    shifts: int
    columns: int
    depth: int
    step: int = 0

    @property
    def span(self) -> int:
        """The length of a row of the left operand."""
        return (self.shifts - 1) * self.step + self.depth


class Plan(NamedTuple):
    product: Product
    block: Product
    tiling: Tiling
    blocks: int
    images: int  # the most members of a stack in one run
    cycles: float  # estimated, for all blocks of one member

    @property
    def words(self) -> int:
        """That pass between the host and the board, for one member."""
        return self.blocks * (self.tiling.image_words + self.tiling.result_words)

    @property
    def burden(self) -> float:
        return self.cycles + self.words * _CYCLES_FOR_A_WORD


@lru_cache(maxsize=1024)
def plan_product(product: Product, fields: int, machine: Machine) -> Plan:
    room = min(machine.memory_bytes // 2, _MOST_BYTES)  # half, so that two runs overlap
    block = product
    while True:
        if 2 * _values(block, fields) <= room:
            blocks = _blocks(product, block)
            plans = [
                Plan(
                    product,
                    block,
                    tiling,
                    blocks,
                    images,
                    blocks * estimated_cycles(tiling, machine),
                )
                for tiling in set(_tilings(block, fields, machine.shape))
                if (images := (room - tiling.program_bytes) // tiling.operand_bytes) > 0
            ]
            best = min(plans, key=lambda plan: (plan.burden, plan.tiling[1:]), default=None)
            if best and best.tiling.instructions <= _MOST_INSTRUCTIONS:
                return best
        halves = [half for half in _halves(block, machine.shape) if half != block]
        if not halves:
            raise WinoforgeError(
                f"The array's memory of {machine.memory_bytes:,} bytes is too small for a product."
            )
        block = min(halves, key=lambda half: _blocks(product, half) * _values(half, fields))


def _blocks(product: Product, block: Product) -> int:
    return prod(map(ceil_div, product[:4], block[:4]))


def _values(block: Product, fields: int) -> int:
    sums = block.rows * block.shifts * block.columns
    return block.rows * block.span + block.columns * block.depth + sums * fields


def _halves(block: Product, shape: ArrayShape) -> Iterator[Product]:
    whole = shape.filters if block.columns > shape.filters else shape.lanes
    for axis, unit in (("depth", shape.lanes), ("shifts", 1), ("rows", 1), ("columns", whole)):
        size = getattr(block, axis)
        yield block._replace(**{axis: min(ceil_div(size, 2 * unit) * unit, size)})


def _tilings(block: Product, fields: int, shape: ArrayShape) -> Iterator[Tiling]:
    depth, groups = ceil_div(block.depth, shape.lanes), ceil_div(block.columns, shape.lanes)
    for shifts in _even_parts(block.shifts, shape.sum_rows, 8 if block.rows == 1 else 12):
        beyond = ceil_div((shifts - 1) * block.step, shape.lanes)
        for rows in _even_parts(block.rows, shape.sum_rows // shifts, 4):
            tiles = ceil_div(block.rows, rows), rows, ceil_div(block.shifts, shifts), shifts
            room = shape.map_words // rows  # for a row
            cuts = []  # segments, and the chunks of each
            for slots in (2, 4):  # a stream
                if (words := min(room // slots - beyond, _LONGEST_CHUNK)) > 0:
                    cuts.append((1, ceil_div(depth, words)))
            for chunks, slots in _STAYING if groups > shape.groups else ():
                if (words := room // slots - beyond) > 0 and depth >= chunks:
                    cuts.append((ceil_div(depth, words * chunks), chunks))
            for segments, chunks in cuts:
                words = ceil_div(depth, segments * chunks)
                yield Tiling(shape, *tiles, block.step, groups, segments, chunks, words, fields)


def _even_parts(size: int, most: int, count: int) -> Iterator[int]:
    """The largest few sizes, of at most `most`, that cut `size` into equal parts."""
    for _ in range(count):
        if most < 1:
            return
        part = ceil_div(size, ceil_div(size, most))
        yield part
        most = min(part - 1, part * 5 // 6)
