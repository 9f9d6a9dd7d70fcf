"""Writes a stage's instructions: for each chunk and block of filters, passes and then drains."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from winoforge.array.chunks import Chunks, Span, needed
from winoforge.array.methods import TILE
from winoforge.array.stage import Pair, Stage, Window
from winoforge.array.staging import Box, Layout, Placed, Ring
from winoforge.array.views import Plane
from winoforge.runtime.array.builder import Builder
from winoforge.runtime.array.instructions import Drain, Mode, Part, Space, Target, Walk
from winoforge.runtime.array.shape import BURST

_LONGEST_PASS = 2048  # cycles; a longer one would wait for more of its input before it starts


class Scheduler:
    def __init__(self, builder: Builder) -> None:
        self.builder, self.shape = builder, builder.shape
        self.bank = 0
        self.head = 0  # where the last box ended, so that the next need not wait for its words

    def schedule(self, stage: Stage, chunks: Chunks) -> None:
        _StageWriter(self, stage, chunks).write()


class _StageWriter:
    def __init__(self, scheduler: Scheduler, stage: Stage, chunks: Chunks) -> None:
        self.scheduler, self.builder, self.shape = scheduler, scheduler.builder, scheduler.shape
        self.stage, self.chunks, self.method = stage, chunks, chunks.method
        self.lanes = self.shape.lanes
        self.sources = Ring(self.builder, chunks.source_words, scheduler.head)
        self.sides = Ring(self.builder, chunks.side_words, scheduler.head)
        self.weights: dict[tuple[Pair, int, int, int], NDArray[Any]] = {}

    def write(self) -> None:
        stage, chunks = self.stage, self.chunks
        self.builder.setup(stage.setup, stage.table)
        pieces = list(enumerate(product(chunks.rows, chunks.columns)))
        kinds = [Part.WHOLE] if stage.parts == 1 else [Part.LOW, Part.HIGH]
        parts = list(zip(kinds, stage.destination.buffers, strict=True))
        if chunks.carried:  # the lanes hold one pool, so nothing else may come between its pieces
            jobs = [
                (piece, block, [part])
                for block, part, piece in product(chunks.blocks, parts, pieces)
            ]
        else:
            jobs = [(piece, block, parts) for piece, block in product(pieces, chunks.blocks)]
        for (index, (rows, columns)), (filters, runs), own in jobs:
            self._multiply(rows.sums, columns.sums, filters, runs)
            resume, hold = (chunks.carried and index != end for end in (0, len(pieces) - 1))
            walk, target = self._drain_walk(rows, columns), stage.destination
            corner = (
                rows.results.start * target.row_step + columns.results.start * target.column_step
            )
            for group, (part, buffer) in product(range(len(filters) // self.lanes), own):
                plane = filters.start // self.lanes + group
                if stage.setup.parameters:
                    self.builder.feed(Target.PARAMETERS, self._parameters(plane))
                address = buffer.address + target.offset + plane * target.plane_step + corner
                assert buffer.space is not None
                where = buffer.space, address, target.column_step, target.row_step, part
                self.builder.drain(Drain(walk, self.scheduler.bank, group, resume, hold, *where))
            self.scheduler.bank ^= 1
        self.scheduler.head = self.sources.head

    def _multiply(
        self, rows: range, columns: range, filters: range, runs: Sequence[Sequence[Plane]]
    ) -> None:
        stage, groups, bank = self.stage, len(filters) // self.lanes, self.scheduler.bank
        passes = [
            (tap, window, number, planes)
            for tap, window in self.method.pieces(stage.window)
            for number, planes in self._passes(runs, window, rows, columns)
        ]
        for turn, (index, (tap, window, number, planes)) in product(
            range(stage.limbs), enumerate(passes)
        ):
            key = tap, filters.start, number, len(planes)
            if key not in self.weights:
                self.weights[key] = self.method.weights(stage, tap, planes, filters)
            weights = _limb(self.weights[key], stage.limbs - 1 - turn)
            # Weights that the FIFO holds whole need not wait behind the map.
            early = weights.size // self.lanes <= self.shape.weight_words - BURST
            if early:
                self.builder.feed(Target.WEIGHTS, weights)
            walk = self._walk(planes, window, rows, columns)
            if not early:
                self.builder.feed(Target.WEIGHTS, weights)
            first, raises = not index and not turn, not index and turn > 0
            self.builder.multiply(walk, self.method.mode, groups, bank, first, stage.pad, raises)
        sides = stage.side.planes[filters.start // self.lanes :][:groups] if stage.side else ()
        for group, plane in enumerate(sides):
            box = Box.of([plane], rows, columns)
            whole = _over(box, self.sides.bring(box))
            walk = whole._replace(
                inner_rows=len(rows),
                inner_columns=self.method.banked((1, len(columns)))[1],
                inner_row_step=whole.outer_row_step,
                inner_y_step=1,
                inner_x_step=min(plane.pixel_pitch, box.length),
            )
            self.builder.multiply(walk, Mode.SIDE, group + 1, bank, False)

    def _passes(
        self,
        runs: Sequence[Sequence[Plane]],
        window: Window,
        rows: range,
        columns: range,
    ) -> Iterator[tuple[int, Sequence[Plane]]]:
        """The planes of each pass, with the number of those before."""
        by_time = _LONGEST_PASS // self.method.cycles((len(rows), len(columns)), self.lanes)
        by_weights = self.shape.weight_words // 2 // self.method.weight_words(self.shape.filters)
        read_rows, read_columns = self._read(window, rows, columns)
        before = 0
        for run in runs:
            count = max(min(by_time, by_weights, len(run)), 1)
            while count > 1 and run[0].buffer.space != Space.CHIP:
                layout = Layout.of(Box.of(run[:count], read_rows, read_columns), self.lanes)
                if layout.words <= len(self.chunks.source_words) // 4:
                    break
                count //= 2
            for start in range(0, len(run), count):
                yield before + start, run[start : start + count]
            before += len(run)

    def _read(self, window: Window, rows: range, columns: range) -> tuple[range, range]:
        height, width, _ = self.stage.source.shape
        return needed(window, 0, rows, height), needed(window, 1, columns, width)

    def _walk(self, planes: Sequence[Plane], window: Window, rows: range, columns: range) -> Walk:
        read_rows, read_columns = self._read(window, rows, columns)
        size, pitch = (len(rows), len(columns)), planes[0].pixel_pitch
        if self.method.mode == Mode.TILES:
            banked = self.method.banked(size)
            counts = (banked[0] // TILE[0], banked[1] // TILE[1], TILE[0] + 2, TILE[1] + 2)
            steps = (TILE[0], TILE[1] * pitch, 1, pitch)
        else:
            across = self.lanes if self.method.row_words else window.dilation[1] * pitch
            counts = (*self.method.taps, *size)
            steps = (window.dilation[0], across, window.stride[0], window.stride[1] * pitch)
        if not (read_rows and read_columns):
            return Walk(0, len(planes), *counts, height=0)  # all of it is padding
        box = Box.of(planes, read_rows, read_columns)
        whole = _over(box, self.sources.bring(box))
        y = window.origin[0] + rows.start * window.stride[0] - read_rows.start
        x = (window.origin[1] + columns.start * window.stride[1] - read_columns.start) * pitch
        used = [step if count > 1 else 0 for step, count in zip(steps, counts, strict=True)]
        return Walk(
            whole.address + y * whole.outer_row_step + x,
            len(planes),
            *counts,
            plane_step=whole.plane_step,
            outer_row_step=used[0] * whole.outer_row_step,
            inner_row_step=used[2] * whole.outer_row_step,
            outer_y_step=used[0],
            inner_y_step=used[2],
            outer_x_step=used[1],
            inner_x_step=used[3],
            y=y,
            x=x,
            height=whole.height,
            width=whole.width,
        )

    def _drain_walk(self, rows: Span, columns: Span) -> Walk:
        size = len(rows.sums), len(columns.sums)
        pool, pitch = self.stage.pool, self.method.banked(size)[1]
        if self.chunks.carried:
            pool = Window(size, origin=(rows.sums.start, columns.sums.start))
        y, x = (
            pool.origin[axis] + span.results.start * pool.stride[axis] - span.sums.start
            for axis, span in enumerate((rows, columns))
        )
        counts = len(rows.results), len(columns.results)
        down, across = (pool.stride[axis] if counts[axis] > 1 else 0 for axis in range(2))
        # A window that lies this far outside the map is all padding wherever it is.
        y, x = (
            min(max(at, -pool.span(axis, counts[axis])), size[axis])
            for axis, at in enumerate((y, x))
        )
        return Walk(
            y * pitch + x,
            1,
            *counts,
            *pool.kernel,
            outer_row_step=down * pitch,
            inner_row_step=pitch,
            outer_y_step=down,
            inner_y_step=1,
            outer_x_step=across,
            inner_x_step=1,
            y=y,
            x=x,
            height=size[0],
            width=size[1],
        )

    def _parameters(self, plane: int) -> NDArray[np.int64]:
        assert self.stage.bias is not None and self.stage.shift is not None
        own = slice(plane * self.lanes, (plane + 1) * self.lanes)
        bias, shift = self.stage.bias[own].astype(np.int64), self.stage.shift[own]
        words = np.zeros((self.shape.sum_fields + 1, self.lanes), np.int64)
        words[:-1, : len(bias)] = (
            bias >> (np.arange(len(words) - 1) * self.shape.field_bits)[:, None]
        )
        words[-1, : len(bias)] = shift
        return words


def _limb(weights: NDArray[Any], index: int) -> NDArray[Any]:
    """Its lowest field is that signed digit of the weights, in base 256."""
    for _ in range(index):
        weights = (weights + 128) >> 8
    return weights


def _over(box: Box, placed: Placed) -> Walk:
    """A walk's start, pitches and limits for a box that is on the chip."""
    return Walk(
        placed.address,
        plane_step=placed.plane_pitch,
        outer_row_step=placed.row_pitch,
        height=box.rows,
        width=box.length,
    )
