"""The cycles that a program takes: each unit of the RTL as a process, a burst at a time.

The constants are the RTL's latencies in cycles. The memory is that of rtl_src/array/bench.cpp.
"""

from collections.abc import Generator, Iterator
from dataclasses import dataclass
from math import prod
from typing import Any

import simpy

from winoforge.array.events import Count, Flow, Process, Queue, until
from winoforge.config.memory import Memory
from winoforge.runtime.array.builder import written_shape
from winoforge.runtime.array.instructions import (
    Drain,
    Instruction,
    Join,
    Mode,
    Pass,
    Read,
    Reduce,
    Setup,
    Space,
    Target,
)
from winoforge.runtime.array.program import Program
from winoforge.runtime.array.shape import BURST, SLOTS, TILE_SLOTS, TILE_TAPS, ArrayShape

# What the RTL's FIFOs hold. Each has one more at its output, except where credits guard it.
_QUEUED, _OPEN_BURSTS, _FETCH_WORDS, _PARAMETER_WORDS, _WRITE_WORDS = 33, 33, 256, 64, 64
_INSTRUCTIONS = 3  # the target of a fetch


@dataclass(frozen=True)
class Timing:
    cycles: int
    stored: list[int]  # the cycle at which each drain is stored


def time_program(program: Program, memory: Memory) -> Timing:
    model = _Model(program, memory)
    model.env.run(model.env.process(model.dispatch()))
    return Timing(round(model.env.now), model.stored_at)


def pause(setup: Setup, shape: ArrayShape) -> int:
    """The cycles that a drain waits before each window."""
    product = shape.field_bits + 20 + setup.gain_shift if setup.join == Join.MULTIPLY else 0
    return product + _reducing(setup, shape) + (_reducing(setup, shape) > 0)


def _reducing(setup: Setup, shape: ArrayShape) -> int:
    """The cycles that a window takes after its last cell."""
    return {Reduce.MEAN: 19 + setup.fraction, Reduce.CURVE: shape.lanes + 6}.get(setup.reduce, 0)


class _Model:
    def __init__(self, program: Program, memory: Memory) -> None:
        env = self.env = simpy.Environment()
        self.program, self.shape, self.latency = program, program.shape, memory.latency
        self.word_cycles = memory.word_cycles(self.shape.word_bytes)
        self.read_bus = simpy.Resource(env)
        self.write_bus = simpy.Resource(env) if memory.duplex else self.read_bus
        self.counters = self.loaded, self.passed, self.drained, self.stored = [
            Count(env) for _ in range(4)
        ]
        self.reads, self.passes, self.blocks, self.drains = (Queue(env) for _ in range(4))
        self.requests, self.writes, self.replies = (Queue(env) for _ in range(3))
        # By target: the words that its FIFO holds, that were asked for, that came, and that left.
        self.depths = [1 << 62, self.shape.weight_words, _PARAMETER_WORDS, _FETCH_WORDS]
        self.claimed = [0] * 4
        self.arrived, self.taken = ([Flow(env) for _ in range(4)] for _ in range(2))
        self.filled, self.freed, self.written = (Count(env) for _ in range(3))
        self.map_load = (
            0.0,
            0,
            0,
        )  # the newest burst for the map: start, words, words before
        self.stored_at: list[int] = []
        units = (self.fetch, self.read, self.serve, self.load, self.multiply, self.drain)
        for unit in (*units, self.write, self.reply):
            env.process(unit())

    def fetch(self) -> Process:
        yield self.env.timeout(1)
        yield from self._ask(_INSTRUCTIONS, 0, self.program.instruction_words)

    def dispatch(self) -> Process:
        queues = {Read: self.reads, Pass: self.passes, Setup: self.drains, Drain: self.drains}
        for instruction in self.program.instructions():
            operation, words = instruction.operation, self.shape.instruction_words
            yield from self._take(_INSTRUCTIONS, words)
            if queue := queues.get(type(operation)):
                yield from queue.room(_QUEUED)
                queue.push(instruction, after=2)
            if isinstance(operation, Pass) and operation.mode != Mode.SIDE:
                self.blocks.push(operation, after=2)
        yield from self._await(instruction)
        yield self.env.timeout(3)

    def read(self) -> Process:
        while True:
            read: Read = yield from self._next(self.reads)
            yield self.env.timeout(2)
            yield from self._ask(read.target, self._placed(read.space, read.address), read.words)
            self.reads.popped.add()

    def serve(self) -> Process:
        while True:
            due, target, words, last = yield from self.requests.head()
            yield from until(self.env, due)
            yield from self._transfer(self.read_bus, words, target)
            self.requests.popped.add()
            if last and target != _INSTRUCTIONS:
                self.loaded.add(after=1)

    def load(self) -> Process:
        claimed = 0
        while True:
            step: Pass = yield from self.blocks.head()
            filters, tiles = (step.last_group + 1) * self.shape.lanes, step.mode == Mode.TILES
            for _ in range(step.blocks):
                claimed += TILE_SLOTS if tiles else 1
                yield from self.freed.reach(claimed - SLOTS)
                if tiles:
                    for _ in range(filters):
                        yield from self._take(Target.WEIGHTS, TILE_TAPS)
                        yield self.env.timeout(TILE_SLOTS - TILE_TAPS)
                elif step.mode == Mode.DIAGONAL:
                    yield from self._take(Target.WEIGHTS, 1)
                    yield self.env.timeout(filters - 1)
                else:
                    yield from self._take(Target.WEIGHTS, filters)
                self.filled.add(TILE_SLOTS if tiles else 1, after=10 if tiles else 1)
            self.blocks.popped.add()

    def multiply(self) -> Process:
        operands_at = 25 if self.shape.tiles else 4
        sums_at = operands_at + self.shape.lanes.bit_length() + (16 if self.shape.tiles else 2)
        used = 0
        while True:
            step: Pass = yield from self._next(self.passes)
            yield self.env.timeout(2)
            slots = {Mode.TILES: TILE_SLOTS, Mode.SIDE: 0}.get(step.mode, 1)
            for _ in range(step.blocks):
                used += slots
                yield from self.filled.reach(used)
                yield self.env.timeout(max(prod(step.walk.counts) // step.blocks, 4))
                self.freed.add(slots, after=operands_at)
            self.passes.popped.add()
            self.passed.add(after=sums_at)

    def drain(self) -> Process:
        setup, given = Setup(), 0
        while True:
            step = yield from self._next(self.drains)
            yield self.env.timeout(3)
            if isinstance(step, Setup):
                setup = step
                yield from self._take(Target.PARAMETERS, setup.table_words)
                self.drains.popped.add()
                continue
            if setup.parameters:
                words = self.shape.sum_fields + 1
                yield from self._take(Target.PARAMETERS, words)
            rows, columns = written_shape(step, setup)
            each = prod(step.walk.counts) // (rows * columns) + pause(setup, self.shape)
            tail = 11 + (0 if step.hold else _reducing(setup, self.shape))
            bursts = list(self._written_bursts(step, rows, columns))
            for left, words in zip(reversed(range(len(bursts))), bursts, strict=True):
                given += 0 if step.hold else words
                ready = self.env.now + (words - 1) * each
                yield from self.written.reach(given - _WRITE_WORDS)
                yield self.env.timeout(max(ready - self.env.now, 0) + each)
                if not step.hold:
                    self.writes.push((step.space == Space.CHIP, words, not left), after=tail + 1)
            yield self.env.timeout(tail)
            self.drains.popped.add()
            self.drained.add()

    def write(self) -> Process:
        while True:
            chip, words, last = yield from self.writes.head()
            yield from self.replies.room(_WRITE_WORDS + 1)
            if chip:
                left = float(words)
                while left >= 0.5:  # words from memory go into the map RAM first
                    before = self._map_words()
                    yield self.env.timeout(left)
                    left = self._map_words() - before
            else:
                yield self.env.timeout(1)
                yield from self._transfer(self.write_bus, words)
            self.writes.popped.add()
            self.written.add(words)
            self.replies.push((self.env.now + (2 if chip else self.latency), last), after=0)

    def reply(self) -> Process:
        while True:
            due, last = yield from self.replies.head()
            yield from until(self.env, due)
            self.replies.popped.add()
            if last:
                self.stored.add(after=1)
                self.stored_at.append(round(self.env.now) + 1)

    def _next(self, queue: Queue) -> Generator[simpy.Event, Any, Any]:
        instruction = yield from queue.head()
        yield from self._await(instruction)
        return instruction.operation

    def _await(self, instruction: Instruction) -> Process:
        for counter, count in zip(self.counters, instruction.waits, strict=True):
            yield from counter.reach(count)

    def _ask(self, target: int, address: int, words: int) -> Process:
        for start, length in _bursts(address, words):
            yield from self.taken[target].reach(self.claimed[target] + BURST - self.depths[target])
            yield from self.requests.room(_OPEN_BURSTS)
            self.claimed[target] += length
            last = start + length == address + words
            self.requests.push((self.env.now + 1 + self.latency, target, length, last), after=0)
            yield self.env.timeout(1)

    def _take(self, target: int, words: int) -> Process:
        """Words leave a FIFO as they come, but at most one in a cycle."""
        arrived, taken = self.arrived[target], self.taken[target]
        while words:
            began, first = self.env.now, len(taken.times)
            yield from arrived.known.reach(first + 1)
            come = arrived.times[first : first + min(words, BURST)]
            taken.add(max(began + count, time) for count, time in enumerate(come, start=1))
            yield from until(self.env, taken.times[-1])
            words -= len(come)

    def _transfer(self, bus: simpy.Resource, words: int, target: int | None = None) -> Process:
        """A word is handed over in the first of its cycles on the bus. A write has no target."""
        turn = bus.request()
        yield turn
        now = self.env.now
        if target == Target.MAP:
            self.map_load = (now, words, self.map_load[1] + self.map_load[2])
        elif target is not None:
            self.arrived[target].add(now + 4 + word * self.word_cycles for word in range(words))

        def release(_: simpy.Event) -> None:
            bus.release(turn)

        self.env.timeout(words * self.word_cycles).callbacks.append(release)
        yield self.env.timeout((words - 1) * self.word_cycles + 1)

    def _placed(self, space: Space, address: int) -> int:
        return address + (self.program.instruction_words if space == Space.DATA else 0)

    def _written_bursts(self, drain: Drain, rows: int, columns: int) -> Iterator[int]:
        for row in range(rows):
            start = self._placed(drain.space, drain.address + row * drain.row_step)
            apart = drain.column_step != 1
            yield from [1] * columns if apart else (words for _, words in _bursts(start, columns))

    def _map_words(self) -> float:
        start, words, before = self.map_load
        return before + min((self.env.now - start) / self.word_cycles, words)


def _bursts(address: int, words: int) -> Iterator[tuple[int, int]]:
    end = address + words
    while address < end:
        length = min(BURST - address % BURST, end - address)
        yield address, length
        address += length
