"""The logic, memories, weights and sources of the stages that `winograd_stages.py` sizes."""

from collections.abc import Callable, Iterator
from math import prod
from typing import final

import numpy as np
from numpy.typing import NDArray

from winoforge.families.resources import Memory
from winoforge.ir.bundle import Arrays
from winoforge.ir.geometry import ceil_div
from winoforge.ir.integer import Codes
from winoforge.kernels.banks import Box, bands_for, banks
from winoforge.kernels.design import Design
from winoforge.kernels.logic import Logic
from winoforge.kernels.sources import Hls, Parameters, Rtl, stage
from winoforge.kernels.tiles import F2, F4
from winoforge.kernels.weights import Field, WeightPort, Words
from winoforge.kernels.window import PIECE_STEP
from winoforge.kernels.winograd_stages import WinogradStages
from winoforge.ops.weighted import sum_bits


class Winograd(WinogradStages):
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
            stage("wf_winograd", "kernel", arithmetic, "window", "tiles", load="load"),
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


def _regroup(bits: int, block: int, write: tuple[int, int], read: tuple[int, int]) -> Memory:
    word = prod(map(max, write, read))
    return Memory("buffers", prod(write) * bits, 2 * block // word, word // prod(write))
