"""A convolution of stride 1, in tiles. Each 3x3 piece of a larger kernel counts as more channels.

The stages are: window (whole input tiles), input transform, regroup, multiply-accumulate, regroup,
output transform, trim, requantise, an optional 2x2 maximum, and a regroup into raster order. The
multipliers loop over tile, filter group, element group, channel group.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from itertools import product
from math import gcd, prod
from typing import ClassVar, Self

import numpy as np

from winoforge.ir.geometry import ceil_div
from winoforge.ir.integer import IntLayer
from winoforge.kernels.design import Unroll
from winoforge.kernels.fused import Fused
from winoforge.kernels.kernel import Kernel, divisors
from winoforge.kernels.multiplying import Multiplying, filter_factors
from winoforge.kernels.tiles import Tiles
from winoforge.kernels.timeline import Floats, Timeline, in_turn
from winoforge.kernels.window import PIECE_STEP, Window, pixel_groups

_TRANSFORM_LATENCY = 44  # cycles, through all of the transforms and buffers
_HASTE = 4


class WinogradStages(Multiplying):
    tiles: ClassVar[Tiles]

    @classmethod
    def accepts(cls, layer: IntLayer) -> bool:
        pairable = layer.input_shape[2] > 1 or not cls.paired
        return layer.kernel == layer.span == (3, 3) and layer.stride == (1, 1) and pairable

    @classmethod
    def operand_bits(cls, layer: IntLayer) -> tuple[int, int]:
        given = layer.input_format.bits + cls.tiles.input_growth
        return given, layer.weight_bits + cls.tiles.weight_growth

    @classmethod
    def fuses(cls, layer: IntLayer, reader: IntLayer) -> bool:
        """A 2x2 max pool lines up with the output tiles."""
        halves = (reader.op, reader.kernel, reader.stride) == ("max_pool", (2, 2), (2, 2))
        return halves and not any(reader.padding) and reader.input_shape == layer.output_shape

    def fused_reader(self, reader: IntLayer) -> Kernel | None:
        return Fused(reader, Unroll(self.output_lanes)) if self.fused_pool else None

    @classmethod
    def unrollings(cls, layer: IntLayer) -> Iterator[Unroll]:
        size = cls.tiles.size
        groups = sorted({*divisors(size), *(size * rows for rows in divisors(size))})
        depths = divisors(layer.input_shape[2] * prod(pieces_of(layer)))
        channels = depths[1:] if cls.paired else depths
        filters = filter_factors(layer.output_shape[2], cls.paired)
        for elements, inner, outer in product(groups, channels, filters):
            yield Unroll(elements=elements, channels=inner, filters=outer)

    def with_other_stages(self, pace: int) -> Self | None:
        found = self.first_in_pace(self._output_transforms(), pace, "output_transform", "compute")
        found = found and found.first_in_pace(found._rasters(), pace, "raster")
        return found and found.first_in_pace(found._tile_windows(), pace, "window", "write")

    def hastened(self) -> list[Self]:
        """A row of tiles must leave before the next layer can go on, so a wider beat helps."""
        (eager,) = super().hastened()
        pace = self.steps["raster"] // _HASTE
        wider = eager.first_in_pace(eager._rasters(), pace, "raster")
        return [eager, wider] if wider and wider.buildable else [eager]

    def _transform_sizes(self, lanes: Iterable[int]) -> list[tuple[int, int]]:
        """(lanes, lines a step), the cheapest first. A lane costs more, for its transposer."""
        size = self.tiles.size
        lines = [count for count in divisors(size) if _nested(count * size, self.unroll.elements)]
        return sorted(product(lanes, lines), key=lambda pair: (pair[0] * pair[1], pair[0]))

    def _output_transforms(self) -> Iterator[Unroll]:
        for filters, rows in self._transform_sizes(
            divisors(gcd(self.unroll.filters, self.layer.output_shape[2]))
        ):
            yield replace(self.unroll, output_filters=filters, output_rows=rows)

    def _rasters(self) -> Iterator[Unroll]:
        total, width = self.layer.output_shape[2], gcd(self.output_tile, self.output_map[1])
        for filters in divisors(total):
            if filters % self.unroll.output_filters == 0:
                for pixels in pixel_groups(width, filters == total):
                    yield replace(self.unroll, raster_filters=filters, pixels=pixels)

    def _tile_windows(self) -> Iterator[Unroll]:
        lanes = [n for n in divisors(self.layer.input_shape[2]) if _nested(n, self.unroll.channels)]
        for channels, columns in self._transform_sizes(lanes):
            for unroll in self.writes(channels):
                yield replace(unroll, input_channels=channels, input_columns=columns)

    @property
    def output_map(self) -> tuple[int, int]:
        """Rows and columns on the output stream."""
        height, width, _ = self.layer.output_shape
        return (height // 2, width // 2) if self.fused_pool else (height, width)

    @property
    def output_tile(self) -> int:
        """A tile's side on the output stream."""
        return self.tiles.side // 2 if self.fused_pool else self.tiles.side

    @property
    def output_columns(self) -> int:
        """Tile columns that leave the output transform in a step: the fewest that keep up."""
        steps = self.tiles.size // self.unroll.output_rows
        return next(columns for columns in (1, 2, 4) if self.tiles.side // columns <= steps)

    @cached_property
    def map(self) -> tuple[int, int, int]:
        return self.layer.input_shape

    @cached_property
    def window(self) -> Window:
        side, size, unroll, pieces = (
            self.tiles.side,
            self.tiles.size,
            self.unroll,
            pieces_of(self.layer),
        )
        rows, columns = (ceil_div(length, self.output_tile) for length in self.output_map)
        height, width = (size + (count - 1) * PIECE_STEP for count in pieces)
        taps, channels = (size, unroll.input_columns), unroll.input_channels
        return Window((height, width), (side, side), (rows, columns), taps, channels, 1, 1, pieces)

    @property
    def depth(self) -> int:
        """Terms in the sum for one element of a tile."""
        return self.layer.input_shape[2] * prod(self.window.pieces)

    @property
    def step_terms(self) -> int:
        return self.unroll.channels

    @property
    def leading_filters(self) -> int:
        return self.unroll.output_filters * self.paired

    @property
    def filter_groups(self) -> int:
        return ceil_div(self.leading_filters + self.layer.output_shape[2], self.unroll.filters)

    @property
    def output_lanes(self) -> int:
        return self.unroll.raster_filters * self.unroll.pixels

    @property
    def multipliers(self) -> int:
        return self.unroll.elements * self.group_multipliers

    @property
    def steps(self) -> dict[str, int]:
        unroll, tiles = self.unroll, prod(self.window.positions)
        summed, lines = (
            self.filter_groups * unroll.filters,
            unroll.output_filters * unroll.output_rows,
        )
        results = self.layer.output_shape[2] * self.output_tile**2
        return super().steps | {
            "compute": tiles * self.weight_shape[0],
            "output_transform": tiles * summed * self.tiles.size // lines,
            "raster": tiles * results // self.output_lanes,
        }

    @property
    def loops(self) -> dict[str, int]:
        return {
            "tile": prod(self.window.positions),
            "filter": self.filter_groups,
            "element": self.tiles.elements // self.unroll.elements,
            "channel": self.depth // self.unroll.channels,
        }

    @property
    def sums_are_regrouped(self) -> bool:
        unroll = self.unroll
        transformed = (unroll.output_filters, unroll.output_rows * self.tiles.size)
        return (unroll.filters, unroll.elements) != transformed

    @property
    def delay(self) -> int:
        unroll, side, size = self.unroll, self.tiles.side, self.tiles.size
        inward = side + (size // unroll.input_columns + 1) * (unroll.input_columns < size) + 2
        outward = side + 2 + (side // self.output_columns + 1) * (unroll.output_rows < size)
        dividing = (self.sum_bits // 3).bit_length() * (side > 2) + 2 * self.paired
        around = 2 * self.sums_are_regrouped + 2 * self.fused_pool + 6
        multiplying = self.multiply_delay(self.depth // unroll.channels)
        return super().delay + inward + multiplying + outward + dividing + around

    def earliest_rows(self, ready: Floats, period: int) -> Timeline:
        (count, across), steps, side = self.window.positions, self.steps, self.output_tile
        inward, multiplying, outward = (
            steps[name] / count / across for name in ("window", "compute", "output_transform")
        )
        # A tile goes through the input transform whole, then on by groups of filters.
        overlap = min(multiplying, outward) / self.filter_groups * self.sums_are_regrouped
        one, each = inward + max(multiplying, outward) + overlap, max(inward, multiplying, outward)
        ends = in_turn(ready, across * each) + (across - 1) * each + one + self.delay
        (height, width), length = self.output_map, steps["raster"] / count
        rows = np.minimum(height - np.arange(count) * side, side)
        values = rows * width * self.layer.output_shape[2]
        if not self.unroll.eager:
            return Timeline.of_bursts(in_turn(ends, length), length * rows / side, values, period)
        # The top row leaves a tile at a time, and the other rows behind its last tile.
        tops = np.minimum(width - np.arange(across) * side, side) * self.layer.output_shape[2]
        counts = np.column_stack([np.tile(tops, (count, 1)), values - tops.sum()])
        starts = ends[:, None] - np.maximum(across - 1 - np.arange(across + 1), 0) * each
        kept = counts > 0
        beats = counts[kept] / self.output_lanes
        return Timeline.of_bursts(in_turn(starts[kept], beats), beats, counts[kept], period)

    @property
    def latency(self) -> int:
        return super().latency + _TRANSFORM_LATENCY

    def row_lengths(self, slot: float, gathering: float) -> list[float]:
        return [slot]

    def rows_leaving(self, starts: Floats, length: float, period: int) -> Timeline:
        """A row of tiles leaves while the next is computed, two tiles behind its input."""
        (count, across), side = self.window.positions, self.output_tile
        (height, width), filters = self.output_map, self.layer.output_shape[2]
        values = np.minimum(height - np.arange(count) * side, side) * width * filters
        cropped = (across * side * side * filters - values) / self.output_lanes
        first = starts + length + 2 * length / across
        return Timeline.of_bursts(first, length - cropped, values, period)


def pieces_of(layer: IntLayer) -> tuple[int, int]:
    return ceil_div(layer.kernel[0], PIECE_STEP), ceil_div(layer.kernel[1], PIECE_STEP)


def _nested(first: int, second: int) -> bool:
    """A regroup stage needs one side's group to be a whole number of the other's."""
    return first % second == 0 or second % first == 0
