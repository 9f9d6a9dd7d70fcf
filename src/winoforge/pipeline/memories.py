"""The RAMs and ROMs of a design, and the block RAMs that each one takes."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import prod

from winoforge.config.board import Family
from winoforge.pipeline.options import column_banks
from winoforge.pipeline.rom_layout import rom_shapes
from winoforge.pipeline.stages import WINDOWED, Stages, ceil_div
from winoforge.pipeline.winograd import WINOGRAD

DEEPEST_IN_LOGIC = 64  # words; wf_ram and wf_rom put anything deeper into block RAM

# (words, bits) that an 18 kbit block can be set to. AMD's 36 kbit block is twice as deep or wide.
_SHAPES_18K = ((512, 36), (1024, 18), (2048, 9), (4096, 4), (8192, 2), (16384, 1))
_SHAPES_36K = ((512, 72), *((2 * words, bits) for words, bits in _SHAPES_18K))
# Yosys weighs an 18 kbit block against this many bits of the multiplexer that joins blocks.
_MUX_BITS_PER_BLOCK = 256


@dataclass(frozen=True, slots=True)
class Memory:
    purpose: str
    width: int
    depth: int
    copies: int = 1
    read_only: bool = False

    def in_blocks(self, family: Family) -> bool:
        # On the ECP5 every ROM is block RAM, so that weights can be replaced after routing.
        return self.depth > DEEPEST_IN_LOGIC or (self.read_only and family == "ecp5")

    def blocks(self, family: Family) -> float:
        """In the family's own unit: 18 kbit on the ECP5, 36 kbit at AMD."""
        if not self.in_blocks(family):
            return 0
        patchable = self.read_only and family == "ecp5"
        width = ceil_div(self.width, 4) * 4 if patchable else self.width
        choices = [self._tiling(width, shape, 1) for shape in _SHAPES_18K]
        if family != "ecp5":
            choices += [self._tiling(width, shape, 2) for shape in _SHAPES_36K]
        halves = min(choices)[1] * self.copies
        return halves if family == "ecp5" else halves / 2

    def _tiling(self, width: int, shape: tuple[int, int], halves: int) -> tuple[float, int]:
        words, bits = shape
        # Address ranges share a block side by side; in a RAM each needs its own byte enables.
        ranges = ceil_div(self.depth, words)
        byte = 1 if self.read_only else min(bits, 9)
        count = ceil_div(ranges * ceil_div(width, byte) * byte, bits) * halves
        return count + (ranges - 1) * width / _MUX_BITS_PER_BLOCK, count


def memories(stages: Stages, buffer_rows: int) -> Iterator[Memory]:
    layer, unroll = stages.layer, stages.unroll
    _, width, channels = layer.input_shape
    bits = layer.input_format.bits
    for name, rom in rom_shapes(stages).items():
        copies = unroll.channels if name == "table" else 1
        yield Memory("weights", rom.width, rom.depth, copies, read_only=True)
    if stages.algorithm in WINDOWED:
        window, columns = stages.window, column_banks(stages)
        row_words = ceil_div(width, columns) * channels // window.channels
        depth = buffer_rows // window.taps[0] * row_words
        yield Memory("buffers", window.channels * bits, depth, window.taps[0] * columns)
    if stages.algorithm in WINOGRAD:
        yield from _regroup_buffers(stages)
    if stages.algorithm == "global_pool" and channels > unroll.channels:
        growth = prod(layer.input_shape[:2]).bit_length() if layer.op == "global_avg_pool" else 0
        yield Memory("buffers", unroll.channels * (bits + growth), channels // unroll.channels)


def element_sum_bits(stages: Stages) -> int:
    """Of a Winograd accumulator, which is exact or wraps where the final division allows."""
    exact = sum(stages.operand_bits) + (stages.layer.input_shape[2] - 1).bit_length()
    return min(exact, stages.layer.sum_bits + stages.winograd.divisor_shift)


def _regroup_buffers(stages: Stages) -> Iterator[Memory]:
    layer, unroll, winograd = stages.layer, stages.unroll, stages.winograd
    yield _regroup(
        stages.operand_bits[0],
        winograd.elements * layer.input_shape[2],
        (unroll.input_columns * winograd.size, unroll.input_channels),
        (unroll.elements, unroll.channels),
    )
    summed = (unroll.filters, unroll.elements)
    transformed = (unroll.output_filters, unroll.output_rows * winograd.size)
    if summed != transformed:
        block = unroll.filters * winograd.elements
        yield _regroup(element_sum_bits(stages), block, summed, transformed)
    side = stages.output_tile
    columns = max(stages.output_columns // 2, 1) if stages.fused_pool else stages.output_columns
    yield _regroup(
        side * layer.output_format.bits,
        stages.window.positions[1] * side * layer.output_shape[2],
        (columns, unroll.output_filters),
        (unroll.pixels, unroll.raster_filters),
    )


def _regroup(bits: int, block: int, write: tuple[int, int], read: tuple[int, int]) -> Memory:
    word = prod(map(max, write, read))
    return Memory("buffers", prod(write) * bits, 2 * block // word, word // prod(write))
