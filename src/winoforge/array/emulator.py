"""What a program computes, worked out from its stored bytes, one instruction after another."""

from collections import deque
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from winoforge.ir.integer import Integers
from winoforge.runtime.array.builder import written_shape
from winoforge.runtime.array.instructions import (
    Drain,
    Join,
    Mode,
    Part,
    Pass,
    Read,
    Reduce,
    Setup,
    Space,
    Target,
    Walk,
)
from winoforge.runtime.array.program import Program

Longs = NDArray[np.int64]


def emulate(program: Program, images: Integers) -> NDArray[np.int16]:
    """From [image][value] to [image][value of the result's words]."""
    operations = [operation for operation, _ in program.instructions()]
    machine = _Machine(program)
    results = np.empty((len(images), program.result_words * program.shape.lanes), np.int16)
    for image, result in zip(program.image_bytes(images), results, strict=True):
        machine.spaces[Space.IMAGE] = image.view(program.shape.dtype).reshape(-1, machine.lanes)
        for operation in operations:
            match operation:
                case Read():
                    machine.read(operation)
                case Pass():
                    machine.multiply(operation)
                case Setup():
                    machine.set_up(operation)
                case Drain():
                    machine.drain(operation)
        result[:] = machine.spaces[Space.RESULT].ravel()
    return results


class _Machine:
    def __init__(self, program: Program) -> None:
        shape = self.shape = program.shape
        self.lanes = shape.lanes
        behind = program.stored[program.instruction_words * shape.word_bytes :]
        constants = np.frombuffer(behind, shape.dtype).reshape(-1, self.lanes)
        self.spaces: dict[int, NDArray[Any]] = {
            Space.DATA: np.pad(constants, ((0, program.scratch_words), (0, 0))),
            Space.RESULT: np.zeros((program.result_words, self.lanes), shape.dtype),
            # Addresses wrap, so a copy of the first word stands behind the last.
            Space.CHIP: np.zeros((shape.map_words + 1, self.lanes), shape.dtype),
        }
        self.words_at = sliding_window_view(self.spaces[Space.CHIP].ravel(), self.lanes)
        self.fifos: dict[int, deque[NDArray[Any]]] = {target: deque() for target in Target}
        self.sums = np.zeros((2, shape.sum_rows, shape.filters), np.int64)
        self.sides = np.zeros_like(self.sums)
        self.setup = Setup()
        self.table = np.zeros((0, self.lanes), shape.dtype)
        self.held: tuple[Longs, Longs] | None = None  # a window's sum or largest value, and cells

    def read(self, read: Read) -> None:
        words = self.spaces[read.space][read.address : read.address + read.words]
        if read.target == Target.MAP:
            self.spaces[Space.CHIP][read.to : read.to + read.words] = words
        else:
            self.fifos[read.target].append(words.copy())

    def take(self, target: Target, count: int) -> NDArray[Any]:
        fifo, parts = self.fifos[target], []
        while count:
            words = fifo.popleft()
            if len(words) > count:
                fifo.appendleft(words[count:])
            parts.append(words[:count])
            count -= len(parts[-1])
        return np.concatenate(parts)

    def multiply(self, step: Pass) -> None:
        lanes, filters = self.lanes, (step.last_group + 1) * self.lanes
        values = self._gathered(_as_taps(step.walk) if step.mode == Mode.TILES else step.walk, step)
        blocks, pixels, _ = values.shape
        if step.mode == Mode.SIDE:
            self.sides[step.bank, :pixels, filters - lanes : filters] = values[-1]
            return
        if step.mode == Mode.DIAGONAL:
            diagonals = self.take(Target.WEIGHTS, blocks).astype(np.int64)
            sums = np.tile(np.einsum("bpl,bl->pl", values, diagonals), step.last_group + 1)
        else:
            taps = 9 if step.mode == Mode.TILES else 1
            weights = self.take(Target.WEIGHTS, blocks * filters).reshape(-1, filters, taps, lanes)
            # Each partial sum is a whole number that this type holds.
            kind = np.float32 if blocks * lanes << 2 * self.shape.field_bits <= 1 << 26 else float
            matrix = weights.transpose(0, 2, 3, 1).astype(kind, order="C").reshape(-1, filters)
            rows = values.transpose(1, 0, 2).astype(kind, order="C").reshape(pixels, -1)
            sums = (rows @ matrix).astype(np.int64)
        bank = self.sums[step.bank, :pixels, :filters]
        bank[:] = sums if step.first else (bank << 8 * step.raises) + sums

    def _gathered(self, walk: Walk, step: Pass) -> NDArray[Any]:
        """[block][pixel][lane]"""
        address, y, x = _positions(walk)
        self.spaces[Space.CHIP][-1] = self.spaces[Space.CHIP][0]
        values = self.words_at[address % (self.shape.map_words * self.lanes)]
        lane_x = x[..., None] + np.arange(self.lanes)
        outside = (y < 0) | (y >= walk.height)
        if outside.any():
            values[np.broadcast_to(outside, address.shape)] = step.pad
        np.copyto(values, step.pad, "unsafe", where=(lane_x < 0) | (lane_x >= walk.width))
        return values.reshape(-1, walk.inner_rows * walk.inner_columns, self.lanes)

    def set_up(self, setup: Setup) -> None:
        self.setup = setup
        if setup.table_words:
            self.table = self.take(Target.PARAMETERS, setup.table_words)

    def drain(self, drain: Drain) -> None:
        setup, walk = self.setup, drain.walk
        address, y, x = _positions(walk)
        inside = np.broadcast_to(
            (y >= 0) & (y < walk.height) & (x >= 0) & (x < walk.width), address.shape
        )
        cells = walk.inner_rows * walk.inner_columns
        rows = (address % self.shape.sum_rows).reshape(-1, cells)
        group = slice(drain.group * self.lanes, (drain.group + 1) * self.lanes)
        sums, sides = (bank[drain.bank, :, group][rows] for bank in (self.sums, self.sides))
        if setup.reduce == Reduce.RAW:
            words = sums >> (np.arange(cells) * self.shape.field_bits)[:, None]
        elif setup.reduce == Reduce.CURVE:
            words = self._curved(self._scaled(sums, sides))
        else:
            words = self._reduced(drain, self._scaled(sums, sides), inside.reshape(-1, cells, 1))
        if drain.part != Part.WHOLE:
            words = words >> 8 if drain.part == Part.HIGH else words ^ 0x80
        if not drain.hold:
            row, column = np.indices(written_shape(drain, setup), sparse=True)
            places = drain.address + row * drain.row_step + column * drain.column_step
            self.spaces[drain.space][places.ravel()] = words.reshape(-1, self.lanes)

    def _scaled(self, values: Longs, sides: Longs) -> Longs:
        setup, bits = self.setup, self.shape.field_bits
        if setup.join == Join.MULTIPLY:
            factor = ((sides - setup.side_zero) * setup.gain) >> setup.gain_shift
            values = (values - setup.first_zero) * factor
        if setup.parameters:
            *lower, top, shift = self.take(Target.PARAMETERS, self.shape.sum_fields + 1)
            bias = top.astype(np.int64)
            for field in reversed(lower):
                bias = (bias << bits) | (field.astype(np.int64) & ((1 << bits) - 1))
            values = (values + bias) >> shift
        values = values.clip(setup.low, setup.high) + setup.offset
        if setup.join == Join.ADD:
            values += sides
        values = values.clip(setup.join_low, setup.join_high)
        if setup.use_table:
            values = self.table[values & 255, np.arange(self.lanes)].astype(np.int64)
        return np.asarray(values)

    def _curved(self, values: Longs) -> Longs:
        setup, knots = self.setup, self.table.view("<i4")[:, 0].reshape(-1, 2)
        index, part = np.divmod(values + setup.last_offset, 1 << setup.fraction)
        rise = (knots[index, 1] * part + (1 << setup.fraction) // 2) >> setup.fraction
        return np.asarray((knots[index, 0] + rise).clip(setup.last_low, setup.last_high))

    def _reduced(self, drain: Drain, values: Longs, inside: NDArray[np.bool_]) -> Longs:
        """From [window][cell][lane] to [window][lane]."""
        setup, mean = self.setup, self.setup.reduce == Reduce.MEAN
        counted = inside | bool(setup.count_padding)
        values = np.where(inside, values, 0 if mean and not setup.count_padding else setup.pad)
        operation = np.add if mean else np.maximum
        reduced: Longs = operation.reduce(values, axis=1)
        count: Longs = counted.sum(axis=1)
        if drain.resume and self.held:
            reduced, count = operation(reduced, self.held[0]), count + self.held[1]
        self.held = reduced, count
        if not mean:
            return reduced
        means: Longs = ((reduced << setup.fraction) + count // 2) // count + setup.last_offset
        return np.asarray(means.clip(setup.last_low, setup.last_high))


def _positions(walk: Walk) -> tuple[Longs, Longs, Longs]:
    """The address, y and x of each step, with an axis for each loop."""
    turns = np.indices(walk.counts, sparse=True)
    address, y, x = (
        np.asarray(
            first + sum(turn * step for turn, step in zip(turns, steps, strict=True) if step)
        )
        for first, steps in (
            (walk.address, walk.address_steps),
            (walk.y, walk.y_steps),
            (walk.x, walk.x_steps),
        )
    )
    return np.broadcast_to(address, walk.counts), y, x


def _as_taps(tiles: Walk) -> Walk:
    """The same sums as those of a pass of tiles, by plain convolution."""
    return tiles._replace(
        outer_rows=3,
        outer_columns=3,
        inner_rows=2 * tiles.outer_rows,
        inner_columns=4 * tiles.outer_columns,
        outer_row_step=tiles.inner_row_step,
        outer_y_step=tiles.inner_y_step,
        outer_x_step=tiles.inner_x_step,
    )
