"""What an array takes of a chip. DSPs and block RAMs are worked out; logic is fitted to Yosys."""

from winoforge.families.family import Family
from winoforge.families.resources import Memory, Resources
from winoforge.runtime.array.shape import INSTRUCTION_BYTES, SLOTS, ArrayShape

# In six-input LUTs, for what is neither an adder of the grid nor a memory.
_CONTROL = 3300
_DRAIN_LANE = 620
_TILE_LANE, _TILE_FILTER_BIT = 300, 12
_SIX_INPUT_MUX = 0.6  # `Family.luts_per_mux` of such a LUT


def resources(shape: ArrayShape, family: Family) -> Resources:
    lanes, filters, word = shape.lanes, shape.filters, 8 * shape.word_bytes
    operand = 13 if shape.tiles else shape.field_bits
    levels = (lanes - 1).bit_length()
    dot = 19 + (9 * lanes - 1).bit_length() if shape.tiles else 2 * shape.field_bits + levels
    memories = [
        Memory("map", shape.field_bits, shape.map_words, lanes),
        Memory("sums", lanes * shape.sum_bits, shape.sum_rows, 2 * shape.groups),
        Memory("sides", word, 2 * shape.groups * shape.sum_rows),
        Memory("weights", word, shape.weight_words),
        Memory("slots", lanes * operand, SLOTS, filters),
        Memory("terms", dot, SLOTS, filters),
        Memory("instructions", word, 256),
        Memory("queues", 8 * INSTRUCTION_BYTES * 3 // 4, 32, 3),
        Memory("parameters and results", word + 20, 64, 2),
        Memory("tables", shape.field_bits, 256, lanes),
        Memory("curve", 33, 4096),
    ]
    in_blocks = sum(family.blocks(each) for each in memories if family.in_blocks(each))
    in_logic = sum(family.ram_luts(each) for each in memories if not family.in_blocks(each))
    adders = filters * (lanes * (operand + 1) + (lanes // 2 + 1) * dot) + (lanes - 2) * dot
    other = _CONTROL + lanes * (_DRAIN_LANE + 4 * shape.field_bits) + 2 * filters * shape.sum_bits
    if shape.tiles:
        other += lanes * _TILE_LANE + filters * dot * _TILE_FILTER_BIT
    scale = (1 + family.luts_per_mux / _SIX_INPUT_MUX) / 2  # about half of it is adders
    lut = round(in_logic + adders + other * scale)
    # Without shift-register LUTs, the tiles' delays are flip-flops.
    delays = (filters * dot * 17 + lanes * 210) * shape.tiles * (scale > 1)
    return Resources(
        dsp=shape.multipliers, lut=lut, ff=round(1.1 * (adders + other)) + delays, bram=in_blocks
    )
