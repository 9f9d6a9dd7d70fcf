"""The sizes and step counts that follow from a layer's algorithm and unroll factors."""

from dataclasses import dataclass
from math import prod

from winoforge.ir.integer import IntLayer
from winoforge.pipeline.design import Algorithm, Design, Unroll
from winoforge.pipeline.winograd import WINOGRAD, Winograd

WINDOWED = ("direct", "depthwise", "pool", *WINOGRAD)


def ceil_div(dividend: int, divisor: int) -> int:
    return -(-dividend // divisor)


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


@dataclass(frozen=True, slots=True)
class Stages:
    """A design's datapath, before its buffers and ports are sized."""

    layer: IntLayer
    algorithm: Algorithm
    unroll: Unroll
    fused_pool: bool = False

    @classmethod
    def of(cls, design: Design) -> "Stages":
        return cls(design.layer, design.algorithm, design.unroll, design.fused_pool)

    @property
    def winograd(self) -> Winograd:
        return WINOGRAD[self.algorithm]

    @property
    def output_map(self) -> tuple[int, int]:
        """Rows and columns on the output stream."""
        height, width, _ = self.layer.output_shape
        return (height // 2, width // 2) if self.fused_pool else (height, width)

    @property
    def output_tile(self) -> int:
        """A Winograd tile's side on the output stream."""
        return self.winograd.tile // 2 if self.fused_pool else self.winograd.tile

    @property
    def output_columns(self) -> int:
        """Tile columns that leave the output transform in a step: the fewest that keep up."""
        tile, steps = self.winograd.tile, self.winograd.size // self.unroll.output_rows
        return next(columns for columns in (1, 2, 4) if tile // columns <= steps)

    @property
    def window(self) -> Window:
        layer, unroll = self.layer, self.unroll
        if self.algorithm in WINOGRAD:
            tile, size = self.winograd.tile, self.winograd.size
            rows, columns = (ceil_div(side, self.output_tile) for side in self.output_map)
            taps = (size, unroll.input_columns)
            return Window(
                (size, size), (tile, tile), (rows, columns), taps, unroll.input_channels, 1, 1
            )
        repeats = layer.output_shape[2] // unroll.filters if self.algorithm == "direct" else 1
        return Window(
            layer.kernel,
            layer.stride,
            self.output_map,
            (unroll.rows, unroll.columns),
            unroll.channels,
            unroll.pixels,
            repeats,
        )

    @property
    def pad_value(self) -> int:
        """What the window stage gives for a cell outside the map."""
        layer = self.layer
        if self.algorithm != "pool" or layer.pad_with_zeros:
            return layer.input_format.zero_point
        return layer.input_format.low if layer.op == "max_pool" else 0

    @property
    def input_lanes(self) -> int:
        """Values that the first stage takes in a step, from each input."""
        if self.algorithm in WINDOWED:
            return self.window.channels * self.unroll.write_pixels
        return self.unroll.channels

    @property
    def output_lanes(self) -> int:
        unroll = self.unroll
        if self.algorithm in WINOGRAD:
            return unroll.raster_filters * unroll.pixels
        if self.algorithm == "direct":
            return unroll.filters * unroll.pixels
        return unroll.channels * unroll.filters * unroll.pixels

    @property
    def multipliers(self) -> int:
        unroll = self.unroll
        if self.algorithm in WINOGRAD:
            return unroll.elements * unroll.channels * unroll.filters
        if self.algorithm in ("direct", "depthwise"):
            return unroll.rows * unroll.columns * unroll.channels * unroll.filters * unroll.pixels
        if self.algorithm == "lookup" and self.layer.fraction_bits:
            return unroll.channels
        return 0

    @property
    def operand_bits(self) -> tuple[int, int]:
        """Of a weighted layer's multipliers: the input, then the weight."""
        if self.algorithm in WINOGRAD:
            return self.winograd.operand_bits(self.layer)
        return self.layer.input_format.bits, self.layer.weight_bits

    @property
    def loop_order(self) -> tuple[str, ...]:
        """The loops that are left after unrolling, outermost first."""
        layer, unroll = self.layer, self.unroll
        channels = layer.input_shape[2] // unroll.channels
        if self.algorithm in WINOGRAD:
            lengths = {
                "tile": prod(self.window.positions),
                "filter": layer.output_shape[2] // unroll.filters,
                "element": self.winograd.elements // unroll.elements,
                "channel": channels,
            }
        elif self.algorithm in WINDOWED:
            lengths = {
                "pixel": prod(self.output_map) // unroll.pixels,
                "filter": self.window.repeats,
                "channel": channels,
                "kernel row": layer.kernel[0] // unroll.rows,
                "kernel column": layer.kernel[1] // unroll.columns,
            }
        else:
            lengths = {"value": self.compute_steps}
        return tuple(name for name, length in lengths.items() if length > 1)

    @property
    def steps(self) -> dict[str, int]:
        """Each stage's steps an image. `compute` is the one that does the layer's arithmetic."""
        layer, unroll = self.layer, self.unroll
        if self.algorithm not in WINDOWED:
            shape = layer.input_shape if self.algorithm == "global_pool" else layer.output_shape
            return {"compute": prod(shape) // unroll.channels}
        window = self.window
        channels, filters = layer.input_shape[2], layer.output_shape[2]
        positions = prod(window.positions)
        reads = positions * window.repeats * channels * prod(window.extent)
        steps = {
            "write": prod(layer.input_shape) // self.input_lanes,
            "window": reads // (window.pixels * window.channels * prod(window.taps)),
        }
        if self.algorithm not in WINOGRAD:
            return steps | {"compute": steps["window"]}
        size, tiles = self.winograd.size, positions * filters
        return steps | {
            "compute": tiles * channels * self.winograd.elements // self.multipliers,
            "output_transform": tiles * size // (unroll.output_filters * unroll.output_rows),
            "raster": tiles * self.output_tile**2 // self.output_lanes,
        }

    @property
    def compute_steps(self) -> int:
        return self.steps["compute"]

    @property
    def cycles(self) -> int:
        return max(self.steps.values())


def design_cycles(design: Design) -> int:
    """Cycles an image in the busiest stage or port."""
    ports = zip(
        (*design.input_values, design.output_values),
        (*design.input_lanes, design.output_lanes),
        strict=True,
    )
    return max(Stages.of(design).cycles, *(values // lanes for values, lanes in ports))
