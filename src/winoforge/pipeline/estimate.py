"""What a design takes on each family. DSPs and block RAMs are worked out; logic is rough."""

from collections.abc import Iterable
from dataclasses import dataclass
from math import lcm, prod

from winoforge.config.board import Family
from winoforge.families.resources import Resources
from winoforge.pipeline.design import Design
from winoforge.pipeline.layout import Link
from winoforge.pipeline.memories import Memory, element_sum_bits, memories
from winoforge.pipeline.options import column_banks
from winoforge.pipeline.stages import WINDOWED, Stages, ceil_div
from winoforge.pipeline.winograd import WINOGRAD

FAMILIES: tuple[Family, ...] = ("xcup", "xc7", "ecp5")

# LUTs for a bit of a two-way multiplexer. A six-input LUT holds up to three, a four-input one one.
_LUTS_PER_MUX: dict[Family, float] = {"xcup": 0.6, "xc7": 0.6, "ecp5": 1.2}


@dataclass
class _Logic:
    luts: float = 0
    mux_bits: float = 0
    registers: float = 0

    def adders(self, bits: float) -> None:
        self.luts += bits
        self.registers += bits

    def control(self, luts: int) -> None:
        self.luts += luts
        self.registers += 0.6 * luts


def stage_resources(stages: Stages, buffer_rows: int, family: Family) -> Resources:
    return _resources(_datapath(stages), memories(stages, buffer_rows), stages.multipliers, family)


def design_resources(design: Design, family: Family) -> Resources:
    stages = Stages.of(design)
    logic = _datapath(stages)
    layer = design.layer
    ports = [(lanes, stages.input_lanes, layer.input_format) for lanes in design.input_lanes]
    for given, taken, form in (
        *ports,
        (stages.output_lanes, design.output_lanes, layer.output_format),
    ):
        if given != taken:
            bits = lcm(given, taken) * form.bits
            logic.registers += 1.5 * bits
            logic.mux_bits += bits - taken * form.bits
            logic.control(10)
    return _resources(logic, memories(stages, design.buffer_rows), stages.multipliers, family)


def link_resources(link: Link, family: Family) -> Resources:
    if not link.depth:
        return Resources()
    logic = _Logic()
    logic.control(5 * link.depth.bit_length() + 5)
    return _resources(logic, [Memory("buffers", link.bits, link.depth)], 0, family)


def total(parts: Iterable[Resources]) -> Resources:
    listed = list(parts)
    return Resources(
        **{name: sum(getattr(part, name) for part in listed) for name in Resources.model_fields}
    )


def _resources(logic: _Logic, stores: Iterable[Memory], dsp: int, family: Family) -> Resources:
    luts, registers, blocks = logic.luts, logic.registers, 0.0
    for memory in stores:
        bits = memory.width * memory.copies
        if memory.in_blocks(family):
            blocks += memory.blocks(family)
            continue
        registers += bits
        if memory.read_only:
            luts += bits if memory.depth > 1 else 0
        elif family == "ecp5":
            pages = ceil_div(memory.depth, 16)
            luts += bits * (1.5 * pages + (pages - 1) * _LUTS_PER_MUX[family])
        else:
            luts += memory.copies * 8 * ceil_div(memory.width, 14 if memory.depth <= 32 else 7)
    luts += logic.mux_bits * _LUTS_PER_MUX[family]
    return Resources(dsp=dsp, lut=round(luts), ff=round(registers), bram=blocks)


def _datapath(stages: Stages) -> _Logic:
    layer, unroll, logic = stages.layer, stages.unroll, _Logic()
    bits, lanes = layer.input_format.bits, stages.output_lanes
    if stages.algorithm == "fused":
        return logic
    logic.registers += 2 * lanes * layer.output_format.bits  # the skid buffer
    logic.mux_bits += lanes * layer.output_format.bits
    logic.control(20)
    if stages.algorithm in WINDOWED:
        _window(stages, logic)
    if stages.algorithm in WINOGRAD:
        _multipliers(stages, logic, unroll.elements * unroll.filters, element_sum_bits(stages))
        _transforms(stages, logic)
    elif stages.algorithm in ("direct", "depthwise"):
        _multipliers(stages, logic, lanes, layer.sum_bits)
        _requantizers(stages, logic, lanes)
    elif layer.op.endswith("max_pool"):
        logic.adders(2 * lanes * unroll.rows * unroll.columns * bits)
    elif layer.op.endswith("avg_pool"):
        cells = prod(layer.kernel if layer.op == "avg_pool" else layer.input_shape[:2])
        sums = unroll.rows * unroll.columns + 2 + (bits if cells & (cells - 1) else 0)
        logic.adders(lanes * sums * (bits + cells.bit_length()))
    else:
        logic.adders(3 * lanes * layer.output_format.bits)
    return logic


def _window(stages: Stages, logic: _Logic) -> None:
    window, columns = stages.window, column_banks(stages)
    rows, pixel_bits = window.taps[0], window.channels * stages.layer.input_format.bits
    taken = window.pixels * prod(window.taps) * pixel_bits
    levels = (rows - 1).bit_length() + (columns - 1).bit_length()
    logic.mux_bits += rows * columns * pixel_bits * levels
    logic.registers += rows * columns * pixel_bits + taken
    address_bits = prod(stages.layer.input_shape[1:]).bit_length()
    logic.control(120 + 16 * address_bits + (rows * columns + rows + columns) * address_bits)


def _multipliers(stages: Stages, logic: _Logic, sums: int, sum_bits: int) -> None:
    product_bits = sum(stages.operand_bits)
    logic.registers += stages.multipliers * (product_bits + stages.operand_bits[1])
    logic.adders((stages.multipliers - sums) * (product_bits + 2) + sums * sum_bits)
    logic.mux_bits += sums * sum_bits
    logic.control(40)


def _requantizers(stages: Stages, logic: _Logic, count: int) -> None:
    layer = stages.layer
    logic.adders(count * (layer.accumulator_bits + 2 * layer.output_format.bits))
    logic.mux_bits += count * (3 * layer.accumulator_bits + 5 * layer.output_format.bits)


def _transforms(stages: Stages, logic: _Logic) -> None:
    layer, unroll, winograd = stages.layer, stages.unroll, stages.winograd
    tile, size = winograd.tile, winograd.size
    input_adders, output_adders = (4, 4) if tile == 2 else (12, 12)
    tile_bits, wrap_bits = stages.operand_bits[0], layer.sum_bits + winograd.divisor_shift

    lines = 2 * unroll.input_channels * unroll.input_columns
    logic.adders(lines * input_adders * (tile_bits - 1))
    lines = unroll.output_filters * (unroll.output_rows + stages.output_columns)
    logic.adders(lines * output_adders * wrap_bits)
    logic.registers += lines * tile * wrap_bits

    turned = (
        (unroll.input_columns, unroll.input_channels * size * size * (tile_bits - tile + 1)),
        (unroll.output_rows, unroll.output_filters * size * tile * wrap_bits),
    )
    for lines_a_step, bits in turned:
        if lines_a_step < size:
            logic.registers += 2 * bits
            logic.mux_bits += bits * (1 - lines_a_step / size)

    results = tile * stages.output_columns * unroll.output_filters
    _requantizers(stages, logic, results)
    logic.adders(results * layer.sum_bits * (2.5 if tile == 4 else 0))
    logic.mux_bits += size * (unroll.channels * tile_bits + unroll.filters * wrap_bits)
    logic.mux_bits += stages.output_lanes * tile * layer.output_format.bits
    logic.control(200)
