"""One layer's hardware: all that either engine needs to build it, and nothing about its neighbours.

This is the stored form. Its `kernel` says what the fields mean.
"""

from dataclasses import dataclass
from operator import not_
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import Field

from winoforge.frozen import Frozen
from winoforge.ir.bundle import Arrays, load_bundle, save_bundle
from winoforge.ir.integer import IntLayer
from winoforge.kernels.table import KERNELS
from winoforge.ops.table import OPS

if TYPE_CHECKING:
    from winoforge.kernels.kernel import Kernel


@dataclass(frozen=True, slots=True)
class Unroll:
    """How much of each loop one step covers. The last filters or channels may not fill it."""

    channels: int = 1  # input channels
    filters: int = 1  # output channels; for depthwise, the depth multiplier
    rows: int = 1  # kernel rows
    columns: int = 1  # kernel columns
    pixels: int = 1  # output pixels of a row; above 1 only when a beat holds all their channels
    write_pixels: int = 1  # input pixels entering the window stage; the same condition holds
    own_middle: bool = False  # pairs: multipliers for the middle term, in place of filters of zeros
    eager: bool = False  # the RTL starts on part of a row, which costs logic and some clock speed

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
    algorithm: str  # its kernel's name in the table
    unroll: Unroll
    fused_pool: bool = False  # the output stream holds the 2x2 maxima, an odd edge left out
    buffer_rows: int = 0
    # The ports' widths. Where the stages' own differ, the layer converts.
    input_lanes: tuple[int, ...]
    output_lanes: int
    loaded_bytes: int = Field(0, exclude_if=not_)  # that its port `weights` takes, if it has one

    @property
    def kernel(self) -> "Kernel":
        return KERNELS[self.algorithm](self.layer, self.unroll, self.fused_pool)

    @property
    def title(self) -> str:
        return f"{self.layer.op}, {self.algorithm}"

    def modules(self) -> list[str]:
        """What a step that works on this layer takes from the tables."""
        return [*OPS.modules([self.layer.op]), *KERNELS.modules([self.algorithm])]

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
        return self.kernel.input_values

    @property
    def output_values(self) -> int:
        height, width, channels = self.layer.output_shape
        return (
            (height // 2) * (width // 2) * channels
            if self.fused_pool
            else height * width * channels
        )

    @property
    def cycles(self) -> int:
        """Per image, in the busiest stage or port."""
        ports = zip(
            (*self.input_values, self.output_values),
            (*self.input_lanes, self.output_lanes),
            strict=True,
        )
        return max(self.kernel.cycles, *(values // lanes for values, lanes in ports))


def save_layer(path: Path, design: Design, arrays: Arrays) -> None:
    save_bundle(path, "planned layer", 1, design, {"layer": arrays})


def load_layer(path: Path) -> tuple[Design, Arrays]:
    design, groups = load_bundle(path, "planned layer", 1, Design)
    return design, groups.get("layer", {})
