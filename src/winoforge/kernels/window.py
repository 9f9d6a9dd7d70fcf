"""What the kernels with a line buffer have in common.

The window stage keeps `buffer_rows` input rows. For each output position it reads, innermost last:
filter group, channel group, tap rows, tap columns. Where a step's channels do not divide the
map's, a stage before it adds channels of zeros.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import product
from math import gcd, lcm, prod
from typing import Self

import numpy as np
from numpy.typing import NDArray

from winoforge.ir.geometry import ceil_div
from winoforge.ir.integer import IntLayer
from winoforge.kernels.design import Design, Unroll
from winoforge.kernels.kernel import HANDOVER, STREAM_LATENCY, Kernel, Schedule, divisors
from winoforge.kernels.timeline import Floats, Timeline, in_turn, latest

MAX_PIXELS = 16  # in one beat or step; beyond this the rotators cost more than they give
MAX_BANKS = 256  # of one line buffer
PIECE_STEP = 3  # cells between the pieces of a window that has several
_WINDOW_LATENCY = 6
_MOST_RAGGED_CHANNELS = 64  # in a step. Beyond this, the filters give fine enough steps in speed


@dataclass(frozen=True, slots=True)
class Window:
    """What the window stage reads. Each pair is (rows, columns)."""

    extent: tuple[int, int]  # the kernel, or a Winograd input tile
    stride: tuple[int, int]
    positions: tuple[int, int]
    taps: tuple[int, int]  # read in one step
    channels: int  # read, and written, in one step
    pixels: int  # positions read in one step
    repeats: int  # times that each position is read
    pieces: tuple[int, int] = (1, 1)  # overlapping parts of the extent, read one after another
    dilation: tuple[int, int] = (1, 1)  # where it is above 1, a step reads one tap along that axis
    parts: int = 1  # of the channels. Each has all its repeats before the next is read

    @property
    def cells(self) -> int:
        """That are read for a position and a channel."""
        sides = zip(map(ceil_div, self.extent, self.dilation), self.pieces, strict=True)
        return prod(count * (side - (count - 1) * PIECE_STEP) for side, count in sides)


class WindowStage(Kernel):
    """Unless a kernel says otherwise, its arithmetic takes each of the window's steps in one."""

    @classmethod
    def channelwise_unrollings(
        cls, layer: IntLayer, channels: Iterable[int], multiples: int
    ) -> Iterator[Unroll]:
        for (rows, columns), inner in product(tap_steps(layer), channels):
            for pixels in pixel_groups(layer.output_shape[1], inner == layer.input_shape[2]):
                yield Unroll(inner, multiples, rows, columns, pixels)

    def with_other_stages(self, pace: int) -> Self | None:
        return self.first_in_pace(self.writes(self.unroll.channels), pace, "write")

    def hastened(self) -> list[Self]:
        return [replace(self, unroll=replace(self.unroll, eager=True))]

    def writes(self, lanes: int) -> Iterator[Unroll]:
        for pixels in pixel_groups(self.map[1], lanes == self.layer.input_shape[2]):
            yield replace(self.unroll, write_pixels=pixels)

    @property
    def buildable(self) -> bool:
        return super().buildable and self.window.taps[0] * self.column_banks <= MAX_BANKS

    @property
    def repeats(self) -> int:
        return 1

    @cached_property
    def map(self) -> tuple[int, int, int]:
        """The input as the line buffer holds it: rows, columns and channels."""
        height, width, channels = self.layer.input_shape
        return height, width, channels + -channels % self.unroll.channels

    @property
    def extended(self) -> bool:
        return self.map[2] != self.layer.input_shape[2]

    @property
    def positions(self) -> tuple[int, int]:
        return self.layer.output_shape[:2]

    @cached_property
    def window(self) -> Window:
        layer, unroll = self.layer, self.unroll
        taps, positions = (unroll.rows, unroll.columns), self.positions
        return Window(
            layer.span,
            layer.stride,
            positions,
            taps,
            unroll.channels,
            unroll.pixels,
            self.repeats,
            dilation=layer.dilation,
        )

    @property
    def pad_value(self) -> int:
        """What the window stage gives for a cell outside the map."""
        return self.layer.input_format.zero_point

    @property
    def column_banks(self) -> int:
        """A step reads each bank at most once, and a beat fills whole banks."""
        window, written = self.window, self.unroll.write_pixels
        span = (window.pixels - 1) * window.stride[1] + window.taps[1]
        return ceil_div(span, written) * written

    @property
    def input_lanes(self) -> int:
        if self.extended:
            return gcd(self.window.channels, self.layer.input_shape[2])
        return self.window.channels * self.unroll.write_pixels

    @property
    def writing_steps(self) -> int:
        return prod(self.map) // self.input_lanes

    @property
    def steps(self) -> dict[str, int]:
        window = self.window
        reads = prod(window.positions) * window.repeats * self.map[2] * window.cells
        steps = reads // (window.pixels * window.channels * prod(window.taps))
        writes = prod(self.map) // (window.channels * self.unroll.write_pixels)
        extend = {"extend": self.writing_steps} if self.extended else {}
        return {**extend, "write": writes, "window": steps, "compute": steps}

    @property
    def loops(self) -> dict[str, int]:
        layer, unroll = self.layer, self.unroll
        return {
            "pixel": prod(self.window.positions) // unroll.pixels,
            "filter": self.repeats,
            "channel": self.map[2] // unroll.channels,
            "kernel row": layer.kernel[0] // unroll.rows,
            "kernel column": layer.kernel[1] // unroll.columns,
        }

    @property
    def least_rows(self) -> int:
        return self.in_banks(self.window.extent[0])

    @property
    def usual_rows(self) -> int:
        return self.in_banks(self.window.extent[0] + self.window.stride[0])

    def in_banks(self, rows: int) -> int:
        return ceil_div(rows, self.window.taps[0]) * self.window.taps[0]

    @property
    def latency(self) -> int:
        tree = (self.unroll.rows * self.unroll.columns * self.unroll.channels).bit_length()
        return _WINDOW_LATENCY + tree + STREAM_LATENCY

    @property
    def delay(self) -> int:
        """Cycles from a row's last step to its last result. `latency` is about as much, or more."""
        return 6

    @property
    def unevenness(self) -> float:
        """Steps by which a result may be early or late, against results that leave evenly."""
        return 0

    @property
    def rows_needed(self) -> NDArray[np.int64]:
        """By each row of positions."""
        window = self.window
        bottoms = np.arange(window.positions[0]) * window.stride[0] + window.extent[0]
        return np.clip(bottoms - self.layer.padding[0], 1, self.map[0])

    @property
    def zeros_delay(self) -> int:
        """Cycles from a pixel's last value until the zeros behind it are in."""
        return (self.map[2] - self.layer.input_shape[2]) // self.input_lanes + self.extended

    @property
    def rows_freed(self) -> NDArray[np.int64]:
        """Input rows that are done with after 0, 1, ... rows of positions."""
        window, height = self.window, self.map[0]
        tops = np.arange(1, window.positions[0]) * window.stride[0] - self.layer.padding[0]
        return np.array([0, *np.clip(tops, 0, height), height])

    def earliest(self, given: Sequence[Timeline]) -> Timeline:
        return self.earliest_rows(self._ready(given[0]), given[0].period)

    def admitted(self, given: Timeline, buffer_rows: int) -> Timeline:
        height, length = self.map[0], self.compute_steps / self.window.positions[0]
        ends = np.array([0, *(in_turn(self._ready(given), length) + length)])
        room = ends[np.searchsorted(self.rows_freed, np.arange(1, height + 1) - buffer_rows)]
        writing, values = self.writing_steps / height, self.input_values[0] / height
        written = Timeline.of_bursts(in_turn(room, writing), writing, values, given.period)
        return latest([given, written])

    def _ready(self, given: Timeline) -> Floats:
        """When each row of positions has its input."""
        written, (height, width, _) = given.served(self.writing_steps), self.map
        ready = written.time_of(self.rows_needed / height)
        if self.unroll.eager:
            window = self.window
            across = window.positions[1] // window.pixels
            lasts = (np.arange(1, across + 1) * window.pixels - 1) * window.stride[1]
            columns = np.clip(lasts + window.extent[1] - self.layer.padding[2], 1, width)
            columns[-1] = width
            needed = written.time_of((self.rows_needed[:, None] - 1 + columns / width) / height)
            each = self.compute_steps / len(ready) / across
            ready = (needed - np.arange(across) * each).max(axis=1)
        return ready + self.zeros_delay

    def earliest_rows(self, ready: Floats, period: int) -> Timeline:
        """`ready` is when each row of positions has its input."""
        steps = self.steps
        length = max(steps["compute"], steps.get("trim", 0)) / len(ready)
        return self.rows_leaving(in_turn(ready, length) + self.delay, length, period)

    def schedule(self, design: Design, given: Sequence[Timeline]) -> Schedule:
        written = given[0].limited(self.writing_steps)
        window, height, period = self.window, self.map[0], written.period
        values = self.input_values[0]
        group = lcm(design.input_lanes[0], self.input_lanes)
        edges = np.arange(height + 1) * (values // height)
        row_starts = written.time_of((edges[:-1] + 1) / values) - written.early
        row_ends = written.time_of(np.ceil(edges[1:] / group) * group / values)
        row_ends = row_ends + group / self.input_lanes + HANDOVER + self.zeros_delay

        count, freed = window.positions[0], self.rows_freed
        starts = np.arange(count) * (period / count)
        starts += np.max(row_ends[self.rows_needed - 1] - starts)

        def rows_held(length: float) -> int:
            releases = starts + length + self.latency
            images = np.floor((row_starts - releases[0]) / period)
            done = np.searchsorted(releases, row_starts - images * period, side="right")
            held = int(np.max(np.arange(1, height + 1) - images * height - freed[done]))
            return self.in_banks(max(held, window.extent[0]))

        slot = design.cycles if given[0].awaited else period / count
        length = min(self.row_lengths(slot, group / self.input_lanes), key=rows_held)
        late = self.unevenness * length * count / self.compute_steps
        made = self.rows_leaving(starts + self.latency + late, length, period)
        return Schedule(written, replace(made, early=2 * late), rows_held(length))

    def row_lengths(self, slot: float, gathering: float) -> list[float]:
        """Cycles that a row of positions may be given, the preferred first.

        A layer with time in hand can finish each row a little early, which may spare a buffer row.
        """
        least = self.compute_steps / self.window.positions[0]
        return [slot, max(least, slot - 2 * self.latency - gathering)]

    def rows_leaving(self, starts: Floats, length: float, period: int) -> Timeline:
        return Timeline.of_bursts(
            starts, length, prod(self.layer.output_shape) // len(starts), period
        )


def tap_steps(layer: IntLayer) -> list[tuple[int, ...]]:
    """The rows and columns of taps that a step may cover. It reads only cells that are adjacent."""
    sides = zip(layer.kernel, layer.dilation, strict=True)
    return list(product(*(divisors(taps) if step == 1 else (1,) for taps, step in sides)))


def pixel_groups(width: int, whole_pixel: bool) -> list[int]:
    """Several pixels share a beat only if it holds all of their channels."""
    return [pixels for pixels in divisors(width) if pixels <= MAX_PIXELS] if whole_pixel else [1]


@cache
def step_sizes(length: int) -> tuple[int, ...]:
    """For each number of steps that a loop can be done in, the least that a step must cover."""
    return tuple(sorted({ceil_div(length, steps) for steps in range(1, length + 1)}))


def channel_factors(channels: int) -> list[int]:
    """Even sizes suit pairs, and halve the beats of the stage that adds the zeros."""
    ragged = {even for size in step_sizes(channels) for even in (size, size + size % 2)}
    most = min(channels, _MOST_RAGGED_CHANNELS)
    return sorted({*divisors(channels), *(size for size in ragged if size <= most)})
