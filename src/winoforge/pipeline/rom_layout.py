"""The shape of a layer's ROMs, which depends on no trained value."""

from dataclasses import dataclass
from math import prod

from winoforge.ir.integer import IntLayer
from winoforge.ir.node import WEIGHTED
from winoforge.pipeline.stages import Stages
from winoforge.pipeline.winograd import WINOGRAD


@dataclass(frozen=True, slots=True)
class RomShape:
    """A word holds `lanes` entries, the first lowest; an entry its fields, the first lowest."""

    depth: int
    lanes: int
    field_bits: tuple[int, ...]

    @property
    def width(self) -> int:
        return self.lanes * sum(self.field_bits)


def shift_bits(layer: IntLayer) -> int:
    return (layer.accumulator_bits - 1).bit_length()


def rom_shapes(stages: Stages) -> dict[str, RomShape]:
    """`weights` and `requantize` (bias, shift), or a lookup's `table` (base, slope)."""
    layer, unroll = stages.layer, stages.unroll
    if layer.op == "lookup":
        bits = layer.output_format.bits
        depth = 1 << (layer.input_format.bits - layer.fraction_bits)
        return {"table": RomShape(depth, 1, (bits, bits + 1) if layer.fraction_bits else (bits,))}
    if layer.op not in WEIGHTED:
        return {}
    filters = layer.output_shape[2]
    if stages.algorithm in WINOGRAD:
        weights = filters * layer.terms // prod(layer.kernel) * stages.winograd.elements
        lanes, requantized = stages.multipliers, unroll.output_filters
    else:
        weights = filters * layer.terms
        lanes = stages.multipliers // unroll.pixels
        requantized = stages.output_lanes // unroll.pixels
    return {
        "weights": RomShape(weights // lanes, lanes, (stages.operand_bits[1],)),
        "requantize": RomShape(
            filters // requantized, requantized, (layer.bias_bits, shift_bits(layer))
        ),
    }
