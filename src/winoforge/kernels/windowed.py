"""What the kernels with a line buffer have in common.

The window stage keeps `buffer_rows` input rows. For each output position it reads, innermost last:
filter group, channel group, tap rows, tap columns. Each unroll factor divides its loop.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from math import lcm, prod
from typing import Self

import numpy as np

from winoforge.families.resources import Memory
from winoforge.ir.geometry import ceil_div
from winoforge.ir.integer import IntLayer
from winoforge.kernels.design import Design, Unroll
from winoforge.kernels.kernel import HANDOVER, STREAM_LATENCY, Kernel, Schedule, divisors
from winoforge.kernels.logic import Logic
from winoforge.kernels.sources import Constants, Instance, Parameters, Rtl, stream
from winoforge.kernels.timeline import Floats, Timeline

MAX_PIXELS = 16  # in one beat or step; beyond this the rotators cost more than they give
MAX_BANKS = 256  # of one line buffer
_WINDOW_LATENCY = 6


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


class Windowed(Kernel):
    """Unless a kernel says otherwise, its arithmetic takes each of the window's steps in one."""

    @classmethod
    def window_unrollings(
        cls, layer: IntLayer, filters: Iterable[int], whole_pixel: Callable[[int, int], bool]
    ) -> Iterator[Unroll]:
        """`whole_pixel` tells whether so many channels and filters give all of an output pixel."""
        taps = product(divisors(layer.kernel[0]), divisors(layer.kernel[1]))
        for (rows, columns), inner, outer in product(taps, divisors(layer.input_shape[2]), filters):
            for pixels in pixel_groups(layer.output_shape[1], whole_pixel(inner, outer)):
                yield Unroll(inner, outer, rows, columns, pixels)

    def with_other_stages(self, pace: int) -> Self | None:
        return self.first_in_pace(self.writes(self.unroll.channels), pace, "write")

    def writes(self, lanes: int) -> Iterator[Unroll]:
        _, width, channels = self.layer.input_shape
        for pixels in pixel_groups(width, lanes == channels):
            yield replace(self.unroll, write_pixels=pixels)

    @property
    def buildable(self) -> bool:
        return super().buildable and self.window.taps[0] * self.column_banks <= MAX_BANKS

    @property
    def repeats(self) -> int:
        return 1

    @cached_property
    def window(self) -> Window:
        layer, unroll = self.layer, self.unroll
        taps, positions = (unroll.rows, unroll.columns), layer.output_shape[:2]
        return Window(
            layer.kernel,
            layer.stride,
            positions,
            taps,
            unroll.channels,
            unroll.pixels,
            self.repeats,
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
        return self.window.channels * self.unroll.write_pixels

    @property
    def steps(self) -> dict[str, int]:
        window, shape = self.window, self.layer.input_shape
        reads = prod(window.positions) * window.repeats * shape[2] * prod(window.extent)
        steps = reads // (window.pixels * window.channels * prod(window.taps))
        return {"write": prod(shape) // self.input_lanes, "window": steps, "compute": steps}

    @property
    def loops(self) -> dict[str, int]:
        layer, unroll = self.layer, self.unroll
        return {
            "pixel": prod(self.window.positions) // unroll.pixels,
            "filter": self.repeats,
            "channel": layer.input_shape[2] // unroll.channels,
            "kernel row": layer.kernel[0] // unroll.rows,
            "kernel column": layer.kernel[1] // unroll.columns,
        }

    @property
    def least_rows(self) -> int:
        return self.window.extent[0]

    @property
    def usual_rows(self) -> int:
        return self.in_banks(self.window.extent[0] + self.window.stride[0])

    def in_banks(self, rows: int) -> int:
        return ceil_div(rows, self.window.taps[0]) * self.window.taps[0]

    @property
    def latency(self) -> int:
        tree = (self.unroll.rows * self.unroll.columns * self.unroll.channels).bit_length()
        return _WINDOW_LATENCY + tree + STREAM_LATENCY

    def schedule(self, design: Design, given: Sequence[Timeline]) -> Schedule:
        written = given[0].limited(self.steps["write"])
        window, height, period = self.window, self.layer.input_shape[0], written.period
        values = self.input_values[0]
        group = lcm(design.input_lanes[0], self.input_lanes)
        edges = np.arange(height + 1) * (values // height)
        row_starts = written.time_of((edges[:-1] + 1) / values)
        row_ends = written.time_of(np.ceil(edges[1:] / group) * group / values)
        row_ends = row_ends + group / self.input_lanes + HANDOVER

        count = window.positions[0]
        tops = np.arange(count) * window.stride[0] - self.layer.padding[0]
        needed = np.clip(tops + window.extent[0], 1, height)
        freed = np.array([0, *np.clip(tops[1:], 0, height), height])
        starts = np.arange(count) * (period / count)
        starts += np.max(row_ends[needed - 1] - starts)

        def rows_held(length: float) -> int:
            releases = starts + length + self.latency
            images = np.floor((row_starts - releases[0]) / period)
            done = np.searchsorted(releases, row_starts - images * period, side="right")
            held = int(np.max(np.arange(1, height + 1) - images * height - freed[done]))
            return self.in_banks(max(held, window.extent[0]))

        length = min(self.row_lengths(period / count, group / self.input_lanes), key=rows_held)
        made = self.rows_leaving(starts + self.latency, length, period)
        return Schedule(written, made, rows_held(length))

    def row_lengths(self, slot: float, gathering: float) -> list[float]:
        """Cycles that a row of positions may be given, the preferred first.

        A layer with time in hand can finish each row a little early, which may spare a buffer row.
        """
        least = self.compute_steps / self.window.positions[0]
        return [slot, max(least, slot - 2 * self.latency - gathering)]

    def rows_leaving(self, starts: Floats, length: float, period: int) -> Timeline:
        return Timeline.of_bursts(starts, length, prod(self.layer.output_shape[1:]), period)

    def count_logic(self, logic: Logic) -> None:
        window, columns = self.window, self.column_banks
        rows, pixel_bits = window.taps[0], window.channels * self.layer.input_format.bits
        taken = window.pixels * prod(window.taps) * pixel_bits
        levels = (rows - 1).bit_length() + (columns - 1).bit_length()
        logic.mux_bits += rows * columns * pixel_bits * levels
        logic.registers += rows * columns * pixel_bits + taken
        address_bits = prod(self.layer.input_shape[1:]).bit_length()
        logic.control(120 + 16 * address_bits + (rows * columns + rows + columns) * address_bits)

    def buffers(self, buffer_rows: int) -> Iterator[Memory]:
        (_, width, channels), window = self.layer.input_shape, self.window
        row_words = ceil_div(width, self.column_banks) * channels // window.channels
        yield Memory(
            "buffers",
            window.channels * self.layer.input_format.bits,
            buffer_rows // window.taps[0] * row_words,
            window.taps[0] * self.column_banks,
        )

    def behind_window(self, design: Design, *instances: Instance, **streams: int) -> Rtl:
        """The window stage gives the stream `window`, and in `on_map` which taps are no padding."""
        layer, window = self.layer, self.window
        parameters: Parameters = {
            "BITS": layer.input_format.bits,
            "HEIGHT": layer.input_shape[0],
            "WIDTH": layer.input_shape[1],
            "DEPTH": layer.input_shape[2],
            "EXTENT_ROWS": window.extent[0],
            "EXTENT_COLUMNS": window.extent[1],
            "STRIDE_ROWS": window.stride[0],
            "STRIDE_COLUMNS": window.stride[1],
            "PAD_TOP": layer.padding[0],
            "PAD_LEFT": layer.padding[2],
            "PAD_VALUE": self.pad_value,
            "OUT_HEIGHT": window.positions[0],
            "OUT_WIDTH": window.positions[1],
            "REPEATS": window.repeats,
            "BUFFER_ROWS": design.buffer_rows,
            "WRITE_PIXELS": self.unroll.write_pixels,
            "PIXELS": window.pixels,
            "ROWS": window.taps[0],
            "COLUMNS": window.taps[1],
            "CHANNELS": window.channels,
        }
        ports = {"clk": "clk", "rst_n": "rst_n", **stream("in", "given"), "en": "window_tready"}
        ports |= {"out_data": "window_tdata", "out_on_map": "on_map", "out_valid": "window_tvalid"}
        taps = window.pixels * prod(window.taps)
        read = any("on_map" in instance.ports.values() for instance in instances)
        return Rtl(
            (Instance("wf_window", "window", parameters, ports), *instances),
            {"window": taps * window.channels * layer.input_format.bits, **streams},
            {"on_map": taps},
            () if read else ("on_map",),
        )

    def step_parameters(self, channel_groups: int = 1) -> Parameters:
        """For a module that reduces the window's steps, of so many groups of channels, to one."""
        unroll = self.unroll
        taps = unroll.rows * unroll.columns
        return {
            "BITS": self.layer.input_format.bits,
            "STEPS": channel_groups * prod(self.layer.kernel) // taps,
            "PIXELS": unroll.pixels,
            "TAPS": taps,
            "CHANNELS": unroll.channels,
        }

    def layer_constants(self, design: Design) -> dict[str, Constants]:
        window, (top, _, left, _) = self.window, self.layer.padding
        pairs = {
            "Window": window.extent,
            "Stride": window.stride,
            "Position": window.positions,
            "Tap": window.taps,
        }
        return super().layer_constants(design) | {
            "The window. Taps, channels and pixels are those of one step.": {
                **{
                    name + axis: size
                    for name, pair in pairs.items()
                    for axis, size in zip(("Rows", "Columns"), pair, strict=True)
                },
                "WindowChannels": window.channels,
                "WindowPixels": window.pixels,
                "WritePixels": self.unroll.write_pixels,
                "Repeats": window.repeats,
                "BufferRows": design.buffer_rows,
                "PadTop": top,
                "PadLeft": left,
                "PadValue": self.pad_value,
            }
        }


def pixel_groups(width: int, whole_pixel: bool) -> list[int]:
    """Several pixels share a beat only if it holds all of their channels."""
    return [pixels for pixels in divisors(width) if pixels <= MAX_PIXELS] if whole_pixel else [1]
