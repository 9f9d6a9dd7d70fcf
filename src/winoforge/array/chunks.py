"""Chooses a stage's method, and how its map is cut into chunks that fit the chip."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product
from math import prod
from typing import NamedTuple

from winoforge.array.errors import refusal
from winoforge.array.methods import Method, filter_blocks, methods
from winoforge.array.stage import Pair, Stage, Window
from winoforge.array.staging import Box, Layout
from winoforge.array.timing import pause
from winoforge.array.views import Plane, View
from winoforge.config.memory import Memory
from winoforge.ir.geometry import ceil_div
from winoforge.runtime.array.instructions import DRAIN_BITS, PASS_BITS, Mode, Space
from winoforge.runtime.array.shape import ArrayShape

_DRAIN_OVERHEAD = 24  # cycles
_MOST_WIDTHS = 4  # that are tried; narrower chunks only read more of their neighbours


class Span(NamedTuple):
    """A chunk along one axis."""

    results: range
    sums: range


@dataclass(frozen=True)
class Chunks:
    method: Method
    blocks: list[tuple[range, list[list[Plane]]]]  # as `filter_blocks` gives them
    rows: list[Span]
    columns: list[Span]
    carried: bool  # a pool over the whole map is carried from chunk to chunk
    source_words: range  # of the map RAM, for staging
    side_words: range
    cycles: float = 0  # a rough estimate


def choose_chunks(stage: Stage, shape: ArrayShape, memory: Memory, staging_words: int) -> Chunks:
    split = staging_words
    if stage.side and _in_memory(stage.side):
        split = staging_words * 2 // 3 if _in_memory(stage.source) else 0
    rings = range(split), range(split, staging_words)
    whole = stage.pooled == (1, 1) and stage.pool == Window(stage.size)
    options: list[tuple[float, Pair, _Cost]] = []
    for method, carried in product(methods(stage, shape), (False, True) if whole else (False,)):
        groups = 1 if carried or method.mode == Mode.DIAGONAL else shape.groups
        blocks = filter_blocks(stage, groups, shape.lanes)
        cost = _Cost(stage, shape, memory, Chunks(method, blocks, [], [], carried, *rings))
        options += [(cost.cycles(size), size, cost) for size in cost.sizes()]
    if not options:
        raise refusal(
            stage.layers[0],
            "even one of its windows is too large for this array's memories. Use a smaller "
            "stride or pool, or a larger board.",
        )
    cycles, size, cost = min(options, key=lambda option: option[0])
    rows, columns = (cost.spans(axis, size[axis]) for axis in range(2))
    return replace(cost.chunks, rows=rows, columns=columns, cycles=cycles)


def needed(window: Window, axis: int, outputs: range, size: int) -> range:
    """The cells of a map of that size which some of its windows read."""
    first = window.origin[axis] + outputs.start * window.stride[axis]
    return range(max(first, 0), min(first + window.span(axis, len(outputs)), size))


def _in_memory(view: View) -> bool:
    return any(plane.buffer.space != Space.CHIP for plane in view.planes)


class _Cost:
    def __init__(self, stage: Stage, shape: ArrayShape, memory: Memory, chunks: Chunks) -> None:
        self.stage, self.shape, self.memory, self.chunks = stage, shape, memory, chunks
        self.method, self.pool = chunks.method, Window() if chunks.carried else stage.pool
        self.extent = stage.size if chunks.carried else stage.result_size
        self.pieces = [window for _, window in self.method.pieces(stage.window)] * stage.limbs
        self.blocks = Counter((len(own), sum(map(len, runs))) for own, runs in chunks.blocks)
        # Planes that lie alike cost alike.
        self.kinds = {
            (p.buffer.space, p.row_pitch, p.pixel_pitch, p.offset % shape.lanes): p
            for p in stage.source.planes
        }.values()

    def sizes(self) -> Iterator[Pair]:
        widths = [width for width in self._lengths(1) if self._fits((1, width))]
        for width in widths[:_MOST_WIDTHS]:
            for height in self._lengths(0):
                if self._fits((height, width)):
                    yield height, width

    def spans(self, axis: int, length: int) -> list[Span]:
        found, size = [], self.stage.size[axis]
        for start in range(0, self.extent[axis], length):
            results = range(start, min(start + length, self.extent[axis]))
            sums = needed(self.pool, axis, results, size)
            # A window that is all padding still needs a bank to be drained from.
            sums = sums or range(min(sums.start, size - 1), min(sums.start, size - 1) + 1)
            found.append(Span(range(1) if self.chunks.carried else results, sums))
        return found

    def _lengths(self, axis: int) -> list[int]:
        """Those that cut the axis evenly, also in whole tiles. The longest comes first."""
        size, tile = self.extent[axis], self.method.banked((1, 1))[axis]
        longest = min(size, self.shape.sum_rows)
        even = {ceil_div(size, ceil_div(size, length)) for length in range(1, longest + 1)}
        return sorted({*even, *(min(ceil_div(n, tile) * tile, size) for n in even)}, reverse=True)

    def _sums(self, results: Pair) -> Pair:
        rows, columns = (min(self.pool.span(a, results[a]), self.stage.size[a]) for a in range(2))
        return rows, columns

    def _source_words(self, sums: Pair) -> int:
        """That a piece reads of one plane, at most."""
        window, source = self.pieces[0], self.stage.source
        rows, columns = (range(min(window.span(a, sums[a]), source.shape[a])) for a in range(2))
        return max(self._words(plane, rows, columns) for plane in self.kinds)

    def _side_words(self, sums: Pair) -> int:
        side = self.stage.side
        return self._words(side.planes[0], range(sums[0]), range(sums[1])) if side else 0

    def _words(self, plane: Plane, rows: range, columns: range) -> int:
        if plane.buffer.space == Space.CHIP:
            return 0
        # A later chunk may start in the middle of a word where the first does not.
        boxes = (Box.of([plane], rows, range(at, at + len(columns))) for at in range(2))
        return max(Layout.of(box, self.shape.lanes).words for box in boxes)

    def _fits(self, results: Pair) -> bool:
        """Two boxes fit each ring, so that one is read while the other is used."""
        sums = self._sums(results)
        banked, pitch = self.method.banked(sums), max(plane.pixel_pitch for plane in self.kinds)
        return (
            prod(banked) <= self.shape.sum_rows
            and max(self.pool.span(axis, results[axis]) for axis in range(2)) < 1 << DRAIN_BITS - 1
            and (self.pieces[0].span(1, banked[1]) - 1) * pitch < 1 << PASS_BITS - 2
            and 2 * self._source_words(sums) <= len(self.chunks.source_words)
            and 2 * self._side_words(sums) <= len(self.chunks.side_words)
        )

    def cycles(self, results: Pair) -> float:
        parts = [
            [(length, size // length), (size % length, size % length > 0)]
            for length, size in zip(results, self.extent, strict=True)
        ]
        total = sum(
            down * across * self._chunk_cycles((rows, columns))
            for (rows, down), (columns, across) in product(*parts)
            if down and across
        )
        # The first box and the last drain overlap nothing.
        return total + self._source_words(self._sums(results)) + prod(results) / 2

    def _chunk_cycles(self, results: Pair) -> float:
        stage, shape, method = self.stage, self.shape, self.method
        sums, pieces = self._sums(results), len(self.pieces)
        window = prod(self.pool.kernel) + pause(stage.setup, shape)
        stored = prod(results) * sum(each.space != Space.CHIP for each in stage.destination.buffers)
        box = self._source_words(sums) * pieces
        multiplying = draining = moved = read = 0.0
        for (filters, planes), count in self.blocks.items():
            groups = count * filters // shape.lanes
            multiplying += count * planes * pieces * (method.cycles(sums, filters) + 1)
            multiplying += groups * prod(sums) if stage.side else 0
            draining += groups * (prod(results) * window + _DRAIN_OVERHEAD)
            moved += count * planes * pieces * method.weight_words(filters)
            moved += groups * (stored + self._side_words(sums) + 4 * shape.instruction_words)
            read += count * planes * (box + pieces * shape.instruction_words)
        everything = len(stage.source.planes) * box
        if box and everything <= len(self.chunks.source_words) * 3 // 4 and not self.chunks.carried:
            read = everything
        moving = (moved + read) * self.memory.word_cycles(shape.word_bytes)
        # The three overlap, but never perfectly.
        return max(multiplying, draining, moving) + (multiplying + draining + moving) / 8
