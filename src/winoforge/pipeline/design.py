"""One layer's hardware: all that either engine needs to build it, and nothing about its neighbours.

A layer is a chain of stages, each of which does one step a cycle. Streams carry values in
height-width-channel order, `lanes` to a beat, the first in the lowest field.

The *window* stage keeps `buffer_rows` input rows. For each output position it reads, innermost
last: filter group, channel group, tap rows, tap columns. Each unroll factor divides its loop.

- direct: window, multiply-accumulate, requantise.
- depthwise: the same, with no sum across channels and every multiple of a channel at once.
- pool: window, then a maximum or a rounded mean.
- winograd2, winograd4: window (whole input tiles), input transform, regroup, multiply-accumulate,
  regroup, output transform, requantise, an optional 2x2 maximum, and a regroup into raster order.
  The multipliers loop over tile, filter group, element group, channel group.
- global_pool, lookup, add, concat: one stage, `channels` values a step.
- fused: a 2x2 max pool that its producer has already done. The stream passes through.
"""

from dataclasses import dataclass
from math import prod
from pathlib import Path
from typing import Literal

from winoforge.frozen import Frozen
from winoforge.ir.bundle import Arrays, load_bundle, save_bundle
from winoforge.ir.integer import IntLayer

Algorithm = Literal[
    "direct",
    "winograd2",
    "winograd4",
    "depthwise",
    "pool",
    "global_pool",
    "lookup",
    "add",
    "concat",
    "fused",
]


@dataclass(frozen=True, slots=True)
class Unroll:
    """How much of each loop one step covers."""

    channels: int = 1  # input channels
    filters: int = 1  # output channels; for depthwise, the depth multiplier
    rows: int = 1  # kernel rows
    columns: int = 1  # kernel columns
    pixels: int = 1  # output pixels of a row; above 1 only when a beat holds all their channels
    write_pixels: int = 1  # input pixels entering the window stage; the same condition holds

    # Winograd only. The transforms are sized apart from the multipliers, since they need far less.
    elements: int = 1  # elements of the transformed tile, in row-major order
    input_channels: int = 1  # channels that the window reads and the input transform takes
    input_columns: int = 1  # tile columns that they take
    output_filters: int = 1  # filters that the output transform takes
    output_rows: int = 1  # rows of the summed tile that it takes
    raster_filters: int = 1  # filters in a beat of the layer's own output


class Design(Frozen):
    id: str  # an identifier made from the layer's name; its module or function is wf_layer_<id>
    layer: IntLayer
    algorithm: Algorithm
    unroll: Unroll
    fused_pool: bool = False  # the output stream holds the 2x2 maxima, an odd edge left out
    buffer_rows: int = 0
    # The ports' widths. Where the stages' own differ, the layer converts.
    input_lanes: tuple[int, ...]
    output_lanes: int

    @property
    def input_bits(self) -> tuple[int, ...]:
        """Each input port's TDATA width."""
        return tuple(lanes * self.layer.input_format.field_bits for lanes in self.input_lanes)

    @property
    def output_bits(self) -> int:
        return self.output_lanes * self.layer.output_format.field_bits

    @property
    def input_values(self) -> tuple[int, ...]:
        """Values an image on each input port."""
        if self.algorithm == "fused":
            return (prod(self.layer.output_shape),)
        return tuple(prod(shape) for shape in self.layer.input_shapes)

    @property
    def output_values(self) -> int:
        height, width, channels = self.layer.output_shape
        return (
            (height // 2) * (width // 2) * channels
            if self.fused_pool
            else height * width * channels
        )


def save_layer(path: Path, design: Design, arrays: Arrays) -> None:
    save_bundle(path, "planned layer", 1, design, {"layer": arrays})


def load_layer(path: Path) -> tuple[Design, Arrays]:
    design, groups = load_bundle(path, "planned layer", 1, Design)
    return design, groups.get("layer", {})
