"""A 3x3 convolution of stride 1, in tiles.

The stages are: window (whole input tiles), input transform, regroup, multiply-accumulate, regroup,
output transform, requantise, an optional 2x2 maximum, and a regroup into raster order. The
multipliers loop over tile, filter group, element group, channel group.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from itertools import product
from math import gcd, prod
from typing import ClassVar, Self, final

import numpy as np
from numpy.typing import NDArray

from winoforge.families.resources import Memory
from winoforge.ir.geometry import ceil_div
from winoforge.ir.integer import Codes, IntLayer
from winoforge.kernels.banks import Box, bands_for, banks
from winoforge.kernels.design import Design, Unroll
from winoforge.kernels.fused import Fused
from winoforge.kernels.kernel import Kernel, divisors
from winoforge.kernels.logic import Logic
from winoforge.kernels.multiplying import Multiplying
from winoforge.kernels.sources import Hls, Parameters, Rtl, stage
from winoforge.kernels.tiles import F2, F4, Tiles
from winoforge.kernels.timeline import Floats, Timeline
from winoforge.kernels.windowed import Window, pixel_groups
from winoforge.ops.weighted import sum_bits

_TRANSFORM_LATENCY = 44  # cycles, through all of the transforms and buffers


class Winograd(Multiplying):
    tiles: ClassVar[Tiles]

    @classmethod
    def accepts(cls, layer: IntLayer) -> bool:
        return layer.kernel == (3, 3) and layer.stride == (1, 1)

    @classmethod
    def widened_operands(cls, layer: IntLayer) -> tuple[int, int]:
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
        channels, filters = divisors(layer.input_shape[2]), divisors(layer.output_shape[2])
        for elements, inner, outer in product(groups, channels, filters):
            yield Unroll(elements=elements, channels=inner, filters=outer)

    def with_other_stages(self, pace: int) -> Self | None:
        found = self.first_in_pace(self._output_transforms(), pace, "output_transform")
        found = found and found.first_in_pace(found._rasters(), pace, "raster")
        return found and found.first_in_pace(found._tile_windows(), pace, "window", "write")

    def _transform_sizes(self, lanes: Iterable[int]) -> list[tuple[int, int]]:
        """(lanes, lines a step), the cheapest first. A lane costs more, for its transposer."""
        size = self.tiles.size
        lines = [count for count in divisors(size) if _nested(count * size, self.unroll.elements)]
        return sorted(product(lanes, lines), key=lambda pair: (pair[0] * pair[1], pair[0]))

    def _output_transforms(self) -> Iterator[Unroll]:
        for filters, rows in self._transform_sizes(divisors(self.unroll.filters)):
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
    def window(self) -> Window:
        side, size, unroll = self.tiles.side, self.tiles.size, self.unroll
        rows, columns = (ceil_div(length, self.output_tile) for length in self.output_map)
        taps = (size, unroll.input_columns)
        return Window(
            (size, size), (side, side), (rows, columns), taps, unroll.input_channels, 1, 1
        )

    @property
    def output_lanes(self) -> int:
        return self.unroll.raster_filters * self.unroll.pixels

    @property
    def multipliers(self) -> int:
        return self.unroll.elements * self.unroll.channels * self.unroll.filters

    @property
    def steps(self) -> dict[str, int]:
        layer, unroll = self.layer, self.unroll
        results = prod(self.window.positions) * layer.output_shape[2]
        lines = unroll.output_filters * unroll.output_rows
        return super().steps | {
            "compute": results * layer.input_shape[2] * self.tiles.elements // self.multipliers,
            "output_transform": results * self.tiles.size // lines,
            "raster": results * self.output_tile**2 // self.output_lanes,
        }

    @property
    def loops(self) -> dict[str, int]:
        return {
            "tile": prod(self.window.positions),
            "filter": self.layer.output_shape[2] // self.unroll.filters,
            "element": self.tiles.elements // self.unroll.elements,
            "channel": self.layer.input_shape[2] // self.unroll.channels,
        }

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

    @property
    def wrap_bits(self) -> int:
        """Only these low bits of a sum enter the final division."""
        return sum_bits(self.layer) + self.tiles.divisor_shift

    @property
    def element_sum_bits(self) -> int:
        """Of an accumulator, which is exact or wraps where the final division allows."""
        exact = sum(self.operand_bits) + (self.layer.input_shape[2] - 1).bit_length()
        return min(exact, self.wrap_bits)

    def count_logic(self, logic: Logic) -> None:
        super().count_logic(logic)
        unroll, tiles = self.unroll, self.tiles
        side, size, tile_bits, wrap_bits = (
            tiles.side,
            tiles.size,
            self.operand_bits[0],
            self.wrap_bits,
        )
        self.count_multipliers(logic, unroll.elements * unroll.filters, self.element_sum_bits)

        lines = 2 * unroll.input_channels * unroll.input_columns
        logic.adders(lines * tiles.line_adders * (tile_bits - 1))
        lines = unroll.output_filters * (unroll.output_rows + self.output_columns)
        logic.adders(lines * tiles.line_adders * wrap_bits)
        logic.registers += lines * side * wrap_bits

        turned = (
            (unroll.input_columns, unroll.input_channels * size * size * (tile_bits - side + 1)),
            (unroll.output_rows, unroll.output_filters * size * side * wrap_bits),
        )
        for lines_a_step, bits in turned:
            if lines_a_step < size:
                logic.registers += 2 * bits
                logic.mux_bits += bits * (1 - lines_a_step / size)

        results = side * self.output_columns * unroll.output_filters
        self.count_requantizers(logic, results)
        logic.adders(results * sum_bits(self.layer) * tiles.divider_adders)
        logic.mux_bits += size * (unroll.channels * tile_bits + unroll.filters * wrap_bits)
        logic.mux_bits += self.output_lanes * side * self.layer.output_format.bits
        logic.control(200)

    def buffers(self, buffer_rows: int) -> Iterator[Memory]:
        yield from super().buffers(buffer_rows)
        layer, unroll, tiles = self.layer, self.unroll, self.tiles
        yield _regroup(
            self.operand_bits[0],
            tiles.elements * layer.input_shape[2],
            (unroll.input_columns * tiles.size, unroll.input_channels),
            (unroll.elements, unroll.channels),
        )
        summed = (unroll.filters, unroll.elements)
        transformed = (unroll.output_filters, unroll.output_rows * tiles.size)
        if summed != transformed:
            block = unroll.filters * tiles.elements
            yield _regroup(self.element_sum_bits, block, summed, transformed)
        columns = max(self.output_columns // 2, 1) if self.fused_pool else self.output_columns
        yield _regroup(
            self.output_tile * layer.output_format.bits,
            self.window.positions[1] * self.output_tile * layer.output_shape[2],
            (columns, unroll.output_filters),
            (unroll.pixels, unroll.raster_filters),
        )

    def cpp_buffers(self, buffer_rows: int) -> Iterator[Memory]:
        yield from super().buffers(buffer_rows)
        unroll, size, elements = self.unroll, self.tiles.size, self.tiles.elements
        channels, filters = self.layer.input_shape[2], self.layer.output_shape[2]
        words, side, across = self.weight_shape[0], self.output_tile, self.window.positions[1]

        written = Box(1, unroll.input_columns * size, unroll.input_channels)
        rows = bands_for(elements * channels // prod(written), words)
        read = Box(1, unroll.elements, unroll.channels)
        yield banks(self.operand_bits[0], Box(rows, elements, channels), written, read)

        written = Box(1, unroll.elements, unroll.filters)
        read = Box(1, unroll.output_rows * size, unroll.output_filters)
        rows = bands_for(words * unroll.filters // filters, elements * unroll.filters // prod(read))
        yield banks(self.wrap_bits, Box(rows, elements, unroll.filters), written, read)

        columns = ceil_div(self.output_columns, 2) if self.fused_pool else self.output_columns
        written = Box(side, columns, unroll.output_filters)
        read = Box(1, unroll.pixels, unroll.raster_filters)
        rows = side * bands_for(across * words, across * side * side * filters // prod(read))
        yield banks(self.layer.output_format.bits, Box(rows, across * side, filters), written, read)

    @property
    def weight_shape(self) -> tuple[int, int]:
        weights = self.layer.output_shape[2] * self.layer.input_shape[2] * self.tiles.elements
        return weights // self.multipliers, self.multipliers

    @property
    def requantized_filters(self) -> int:
        return self.unroll.output_filters

    def weights_by_step(self, weights: NDArray[np.int64]) -> NDArray[np.int64]:
        """Words [filter][element][channel], and lanes [element][filter][channel]."""
        unroll, transform = self.unroll, np.array(self.tiles.weight_transform)
        tiles = np.einsum("ia,abcf,jb->ijcf", transform, weights, transform, optimize=True)
        channels, filters = weights.shape[2] // unroll.channels, weights.shape[3] // unroll.filters
        shape = (-1, unroll.elements, channels, unroll.channels, filters, unroll.filters)
        return np.asarray(tiles.reshape(shape).transpose(4, 0, 2, 1, 5, 3))

    def rtl(self, design: Design) -> Rtl:
        layer, unroll, side = self.layer, self.unroll, self.tiles.side
        arithmetic = self.weight_parameters(design) | {
            "TILE": side,
            "DEPTH": layer.input_shape[2],
            "OUT_DEPTH": layer.output_shape[2],
            "INPUT_CHANNELS": unroll.input_channels,
            "INPUT_COLUMNS": unroll.input_columns,
            "ELEMENTS": unroll.elements,
            "CHANNELS": unroll.channels,
            "OUTPUT_FILTERS": unroll.output_filters,
            "OUTPUT_ROWS": unroll.output_rows,
            "OUTPUT_COLUMNS": self.output_columns,
        }
        raster: Parameters = {
            "BITS": layer.output_format.bits,
            "TILE": side,
            "POOL": self.fused_pool,
            "COLUMNS": self.output_columns,
            "FILTERS": unroll.output_filters,
            "OUT_HEIGHT": self.output_map[0],
            "OUT_WIDTH": self.output_map[1],
            "OUT_DEPTH": layer.output_shape[2],
            "OUT_PIXELS": unroll.pixels,
            "OUT_FILTERS": unroll.raster_filters,
        }
        return self.behind_window(
            design,
            stage("wf_winograd", "kernel", arithmetic, "window", "tiles"),
            stage("wf_winograd_raster", "raster", raster, "tiles", "made"),
            tiles=side * self.output_columns * unroll.output_filters * layer.output_format.bits,
        )

    def hls(self, design: Design) -> Hls:
        unroll = self.unroll
        own = {
            "Winograd's stages, and how much each does in a step.": {
                "Tile": self.tiles.side,
                "StepElements": unroll.elements,
                "StepChannels": unroll.channels,
                "OutputFilters": unroll.output_filters,
                "OutputRows": unroll.output_rows,
                "OutputColumns": self.output_columns,
                "FusedPool": self.fused_pool,
                "OutputHeight": self.output_map[0],
                "OutputWidth": self.output_map[1],
                "RasterFilters": unroll.raster_filters,
                "RasterPixels": unroll.pixels,
            }
        }
        function = "winograd_pooled<Config>" if self.fused_pool else "winograd<Config>"
        return Hls("wf_winograd.h", function, self.layer_constants(design) | own)

    def port_output(self, inputs: list[Codes], reference: Callable[[list[Codes]], Codes]) -> Codes:
        output = reference(inputs)
        if not self.fused_pool:
            return output
        (height, width), channels = self.output_map, output.shape[3]
        even = output[:, : 2 * height, : 2 * width]
        return np.asarray(even.reshape(-1, height, 2, width, 2, channels).max(axis=(2, 4)))


@final
class Winograd2(Winograd):
    name = "winograd2"
    tiles = F2


@final
class Winograd4(Winograd):
    name = "winograd4"
    tiles = F4


def _nested(first: int, second: int) -> bool:
    """A regroup stage needs one side's group to be a whole number of the other's."""
    return first % second == 0 or second % first == 0


def _regroup(bits: int, block: int, write: tuple[int, int], read: tuple[int, int]) -> Memory:
    word = prod(map(max, write, read))
    return Memory("buffers", prod(write) * bits, 2 * block // word, word // prod(write))
