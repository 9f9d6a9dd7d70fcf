"""A convolution of stride 1, in tiles. Each 3x3 piece of a larger kernel counts as more channels.

The stages are: window (whole input tiles), input transform, regroup, multiply-accumulate, regroup,
output transform, trim, requantise, an optional 2x2 maximum, and a regroup into raster order. The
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
from winoforge.ir.bundle import Arrays
from winoforge.ir.geometry import ceil_div
from winoforge.ir.integer import Codes, IntLayer
from winoforge.kernels.banks import Box, bands_for, banks
from winoforge.kernels.design import Design, Unroll
from winoforge.kernels.fused import Fused
from winoforge.kernels.kernel import Kernel, divisors
from winoforge.kernels.logic import Logic
from winoforge.kernels.multiplying import Multiplying, filter_factors
from winoforge.kernels.sources import Hls, Parameters, Rtl, stage
from winoforge.kernels.tiles import F2, F4, Tiles
from winoforge.kernels.timeline import Floats, Timeline, in_turn
from winoforge.kernels.weights import Field, WeightPort, Words
from winoforge.kernels.windowed import PIECE_STEP, Window, pixel_groups
from winoforge.ops.weighted import sum_bits

_TRANSFORM_LATENCY = 44  # cycles, through all of the transforms and buffers
_HASTE = 4


class Winograd(Multiplying):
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

    @property
    def wrap_bits(self) -> int:
        """Only these low bits of a sum enter the final division."""
        return sum_bits(self.layer) + self.tiles.divisor_shift

    @property
    def element_sum_bits(self) -> int:
        """Of an accumulator, which is exact or wraps where the final division allows."""
        exact = sum(self.operand_bits(self.layer)) + (self.depth - 1).bit_length()
        return self.wrap_bits if self.paired else min(exact, self.wrap_bits)

    def count_logic(self, logic: Logic) -> None:
        super().count_logic(logic)
        unroll, tiles = self.unroll, self.tiles
        side, size, tile_bits, wrap_bits = (
            tiles.side,
            tiles.size,
            self.operand_bits(self.layer)[0],
            self.wrap_bits,
        )
        steps = self.depth // unroll.channels
        self.count_multipliers(logic, unroll.elements, self.element_sum_bits, steps)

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
        self.count_trim(logic, 3 * results * wrap_bits * self.paired)
        self.count_requantizers(logic, results)
        logic.adders(results * sum_bits(self.layer) * tiles.divider_adders)
        logic.mux_bits += size * (unroll.channels * tile_bits + unroll.filters * wrap_bits)
        logic.mux_bits += self.output_lanes * side * self.layer.output_format.bits
        logic.control(200)

    def buffers(self, buffer_rows: int) -> Iterator[Memory]:
        yield from super().buffers(buffer_rows)
        layer, unroll, tiles = self.layer, self.unroll, self.tiles
        yield _regroup(
            self.operand_bits(self.layer)[0],
            tiles.elements * self.depth,
            (unroll.input_columns * tiles.size, unroll.input_channels),
            (unroll.elements, unroll.channels),
        )
        summed = (unroll.filters, unroll.elements)
        transformed = (unroll.output_filters, unroll.output_rows * tiles.size)
        if self.sums_are_regrouped:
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
        channels, filters = self.depth, self.layer.output_shape[2]
        words, side, across = self.weight_shape[0], self.output_tile, self.window.positions[1]

        written = Box(1, unroll.input_columns * size, unroll.input_channels)
        rows = bands_for(elements * channels // prod(written), words)
        read = Box(1, unroll.elements, unroll.channels)
        yield banks(self.operand_bits(self.layer)[0], Box(rows, elements, channels), written, read)

        written = Box(1, unroll.elements, unroll.filters)
        read = Box(1, unroll.output_rows * size, unroll.output_filters)
        rows = bands_for(words // self.filter_groups, elements * unroll.filters // prod(read))
        yield banks(self.wrap_bits, Box(rows, elements, unroll.filters), written, read)

        columns = ceil_div(self.output_columns, 2) if self.fused_pool else self.output_columns
        written = Box(side, columns, unroll.output_filters)
        read = Box(1, unroll.pixels, unroll.raster_filters)
        rows = side * bands_for(across * words, across * side * side * filters // prod(read))
        yield banks(self.layer.output_format.bits, Box(rows, across * side, filters), written, read)

    @property
    def weight_shape(self) -> tuple[int, int]:
        unroll = self.unroll
        steps = self.tiles.elements // unroll.elements * (self.depth // unroll.channels)
        return self.filter_groups * steps, unroll.elements * unroll.filters * unroll.channels

    @property
    def requantized_filters(self) -> int:
        return self.unroll.output_filters

    def weight_ports(self) -> list[WeightPort]:
        """With pairs, `constants` undoes their w0 * w1, which differs for each cell of a tile."""
        lanes = self.tiles.side * self.output_columns * self.unroll.output_filters
        depth = self.layer.output_shape[2] * self.tiles.side**2 // lanes
        constants = WeightPort("constants", depth, lanes, (Field("constants", self.wrap_bits),))
        return [*super().weight_ports(), *[constants] * self.paired]

    def weight_words(self, arrays: Arrays) -> list[Words]:
        words = super().weight_words(arrays)
        if not self.paired:
            return words
        unroll, size, side = self.unroll, self.tiles.size, self.tiles.side
        # [filter group][element group][element][filter], and from that [filter][row][column].
        sums = self.weight_products(words[0][0]).sum(axis=2)
        tiles = sums.transpose(0, 3, 1, 2).reshape(-1, size, size)
        own = tiles[self.leading_filters :][: self.layer.output_shape[2]]
        transform, half = np.array(self.tiles.output_transform), 1 << (self.wrap_bits - 1)
        constants = (half - transform @ own @ transform.T) % (2 * half) - half
        shape = (-1, unroll.output_filters, side, side // self.output_columns, self.output_columns)
        # Words [filter][column], and lanes [row][column][filter].
        return [*words, (constants.reshape(shape).transpose(0, 3, 2, 4, 1),)]

    def weights_by_step(self, weights: NDArray[np.int64]) -> NDArray[np.int64]:
        """Words [filter][element][channel], and lanes [element][filter][channel]."""
        unroll, transform = self.unroll, np.array(self.tiles.weight_transform)
        (rows, columns), groups = self.window.pieces, self.filter_groups
        filled = groups * unroll.filters - self.leading_filters - weights.shape[3]
        taps = [(0, -length % PIECE_STEP) for length in weights.shape[:2]]
        whole = np.pad(weights, [*taps, (0, 0), (self.leading_filters, filled)])
        # The window gives a group of channels for each piece in turn, before the next group.
        pieces = whole.reshape(rows, 3, columns, 3, -1, unroll.input_channels, whole.shape[3])
        tiles = np.einsum("ia,paqbglf,jb->ijgpqlf", transform, pieces, transform, optimize=True)
        steps = self.depth // unroll.channels
        shape = (-1, unroll.elements, steps, unroll.channels, groups, unroll.filters)
        return np.asarray(tiles.reshape(shape).transpose(4, 0, 2, 1, 5, 3))

    def rtl(self, design: Design) -> Rtl:
        layer, unroll, side = self.layer, self.unroll, self.tiles.side
        arithmetic = self.weight_parameters(design) | {
            "TILE": side,
            "DEPTH": self.depth,
            "INPUT_CHANNELS": unroll.input_channels,
            "INPUT_COLUMNS": unroll.input_columns,
            "ELEMENTS": unroll.elements,
            "CHANNELS": unroll.channels,
            "OUTPUT_FILTERS": unroll.output_filters,
            "OUTPUT_ROWS": unroll.output_rows,
            "OUTPUT_COLUMNS": self.output_columns,
        }
        for port in self.weight_ports()[2:]:
            arithmetic["CONSTANTS_FILE"] = port.files(design.id)[0]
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
            "EAGER": unroll.eager,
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
class Winograd2Pairs(Winograd):
    name = "winograd2_pairs"
    tiles = F2
    paired = True


@final
class Winograd4(Winograd):
    name = "winograd4"
    tiles = F4


@final
class Winograd4Pairs(Winograd):
    name = "winograd4_pairs"
    tiles = F4
    paired = True


def pieces_of(layer: IntLayer) -> tuple[int, int]:
    return ceil_div(layer.kernel[0], PIECE_STEP), ceil_div(layer.kernel[1], PIECE_STEP)


def _nested(first: int, second: int) -> bool:
    """A regroup stage needs one side's group to be a whole number of the other's."""
    return first % second == 0 or second % first == 0


def _regroup(bits: int, block: int, write: tuple[int, int], read: tuple[int, int]) -> Memory:
    word = prod(map(max, write, read))
    return Memory("buffers", prod(write) * bits, 2 * block // word, word // prod(write))
