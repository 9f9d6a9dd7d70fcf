"""Turns steps that are right when done one after another into a program that overlaps them."""

from __future__ import annotations

from dataclasses import replace
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from winoforge.runtime.array.instructions import (
    Drain,
    End,
    Instruction,
    Mode,
    Operation,
    Pass,
    Read,
    Reduce,
    Setup,
    Space,
    Target,
    Waits,
    Walk,
    encode,
)
from winoforge.runtime.array.program import Program
from winoforge.runtime.array.shape import VALUE_BITS, ArrayShape

_LOADED, _PASSED, _DRAINED, _STORED = range(4)
_BANKS = -1  # stands beside the spaces, with a word for each bank


class Builder:
    """Each step waits only for those that wrote what it reads, or that used what it overwrites.

    A FIFO's words must be read in before the step that takes them, and a read of more words than
    its FIFO holds must come right before that step. Addresses in `Space.DATA` are those of the
    scratch area here; `finish` moves it behind the constants.
    """

    def __init__(
        self, shape: ArrayShape, image_words: int, result_words: int, scratch_words: int = 0
    ) -> None:
        self.shape = shape
        self.counts = [0, 0, 0, 0]  # of steps so far, as in `Waits`
        self.instructions: list[Instruction] = []
        self._sizes = (scratch_words, image_words, result_words, shape.map_words)
        # For each counter and word, the count at which the word has been written, or just used.
        sizes = {**dict(enumerate(self._sizes)), _BANKS: 2}
        self._written = {key: np.zeros((4, size), np.int32) for key, size in sizes.items()}
        self._used = {key: np.zeros((4, size), np.int32) for key, size in sizes.items()}
        self._constants: dict[bytes, int] = {}
        self._constant_words = 0
        self._in_scratch: list[int] = []
        self._setup: Setup | None = None

    def feed(self, target: Target, values: NDArray[Any]) -> None:
        """Reads constants into a FIFO. Equal ones are stored once."""
        stored = values.astype(self.shape.dtype).tobytes()
        words = len(stored) // self.shape.word_bytes
        if stored not in self._constants:
            self._constants[stored] = self._constant_words
            self._constant_words += words
        self.counts[_LOADED] += 1
        self._add(Read(target, Space.DATA, self._constants[stored], words), [])

    def read(self, target: Target, space: Space, address: int, words: int, to: int = 0) -> None:
        self.counts[_LOADED] += 1
        waits = [self._touch(_LOADED, space, address, words, writes=False)]
        if target == Target.MAP:
            waits.append(self._touch(_LOADED, Space.CHIP, to, words, writes=True))
        self._add(Read(target, space, address, words, to), waits, space)

    def multiply(
        self,
        walk: Walk,
        mode: Mode,
        groups: int,
        bank: int,
        first: bool,
        pad: int = 0,
        raises: bool = False,
    ) -> None:
        """For `Mode.SIDE`, the words go to the last of the `groups`."""
        self.counts[_PASSED] += 1
        start, stop = _reach(walk, self.shape.lanes)
        start, stop = max(start, 0), min(stop, self.shape.map_words)
        waits = [
            self._touch(_PASSED, Space.CHIP, start, max(stop - start, 0), writes=False),
            self._touch(_PASSED, _BANKS, bank, 1, writes=True),
        ]
        blocks = walk.planes if mode == Mode.TILES else prod(walk.counts[:3])
        self._add(Pass(walk, mode, groups - 1, bank, first, pad, blocks, raises), waits)

    def setup(self, setup: Setup, table: NDArray[Any] | None = None) -> None:
        if table is not None:
            self.feed(Target.PARAMETERS, table)
            setup = replace(setup, table_words=table.size // self.shape.lanes)
        if setup != self._setup or table is not None:
            self._add(setup, [])
        self._setup = setup

    def drain(self, drain: Drain) -> None:
        assert self._setup, "a drain needs a setup before it"
        self.counts[_DRAINED] += 1
        waits = [self._touch(_DRAINED, _BANKS, drain.bank, 1, writes=False)]
        if not drain.hold:
            self.counts[_STORED] += 1
            rows, columns = written_shape(drain, self._setup)
            words = (rows - 1) * drain.row_step + (columns - 1) * drain.column_step + 1
            waits.append(self._touch(_STORED, drain.space, drain.address, words, writes=True))
        self._add(drain, waits, drain.space)

    def finish(self) -> Program:
        listed = [*self.instructions, Instruction(End(), Waits(*self.counts))]
        for index in self._in_scratch:
            step, waits = listed[index]
            assert isinstance(step, (Read, Drain))
            moved = replace(step, address=step.address + self._constant_words)
            listed[index] = Instruction(moved, waits)
        stored = b"".join([*map(encode, listed), *self._constants])
        return Program(self.shape, stored, len(listed), *self._sizes[:3])

    def _touch(self, counter: int, space: int, start: int, words: int, writes: bool) -> list[int]:
        """Records the newest step's use of these words, and gives the counts that it must await."""
        written, used = self._written[space], self._used[space]
        if not 0 <= start <= written.shape[1] - words and words:
            raise IndexError(f"words {start:,} to {start + words:,} lie outside space {space}")
        part = slice(start, start + words)
        waits: list[int] = (used if writes else written)[:, part].max(1, initial=0).tolist()
        waits[counter] = 0  # a unit does its own steps in order
        used[counter, part] = self.counts[counter]
        if writes:
            written[counter, part] = self.counts[counter]
        return waits

    def _add(self, step: Operation, waits: list[list[int]], space: Space | None = None) -> None:
        if space == Space.DATA:
            self._in_scratch.append(len(self.instructions))
        self.instructions.append(Instruction(step, Waits(*map(max, zip(*waits)))))  # noqa: B905


def plain_setup(shape: ArrayShape, reduce: Reduce = Reduce.MAX) -> Setup:
    """One that changes no value. `Reduce.RAW` needs such a setup."""
    high = (1 << (VALUE_BITS - 1)) - 1
    return Setup(reduce=reduce, low=~high, high=high, join_low=~high, join_high=high)


def written_shape(drain: Drain, setup: Setup) -> tuple[int, int]:
    """The rows of words that a drain writes, and the words in each."""
    walk = drain.walk
    fields = walk.inner_rows * walk.inner_columns if setup.reduce == Reduce.RAW else 1
    return walk.planes * walk.outer_rows, walk.outer_columns * fields


def _reach(walk: Walk, lanes: int) -> tuple[int, int]:
    """The first word that a pass reads inside its map, and the one behind its last."""
    y_span, x_span, span = (
        sum((count - 1) * step for count, step in zip(walk.counts, steps))  # noqa: B905
        for steps in (walk.y_steps, walk.x_steps, walk.address_steps)
    )
    rows = (walk.outer_row_step, walk.outer_y_step), (walk.inner_row_step, walk.inner_y_step)
    pitch = min((step // dy for step, dy in rows if dy), default=0)
    before = max(-walk.y, 0) * pitch + max(-walk.x, 0)
    behind = max(walk.y + y_span + 1 - walk.height, 0) * pitch
    behind += max(walk.x + x_span + lanes - walk.width, 0)
    return (walk.address + before) // lanes, (walk.address + span + lanes - 1 - behind) // lanes + 1
