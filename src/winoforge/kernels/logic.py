"""A rough count of a design's logic, and what that and its memories take of a chip."""

from collections.abc import Iterable
from dataclasses import dataclass

from winoforge.families.family import Family
from winoforge.families.resources import Memory, Resources

_KEPT = 0.92  # of the LUTs counted here, once Yosys has merged neighbouring logic


@dataclass
class Logic:
    luts: float = 0
    mux_bits: float = 0  # of two-way multiplexers, whose cost differs by family
    control_luts: float = 0  # of counters and comparisons, as LUTs of four inputs
    registers: float = 0

    def adders(self, bits: float) -> None:
        self.luts += bits
        self.registers += bits

    def select(self, ways: int, bits: float) -> None:
        self.mux_bits += (ways - 1) * bits * 0.6

    def control(self, luts: int) -> None:
        self.control_luts += luts
        self.registers += 0.6 * luts

    def resources(self, memories: Iterable[Memory], dsp: int, family: Family) -> Resources:
        luts, registers, blocks = self.luts, self.registers, 0.0
        for memory in memories:
            bits = memory.width * memory.copies
            if family.in_blocks(memory):
                blocks += family.blocks(memory)
                continue
            registers += bits
            if not memory.read_only:
                luts += family.ram_luts(memory)
            elif memory.depth > 1:
                luts += bits
        luts += self.mux_bits * family.luts_per_mux + self.control_luts * family.luts_per_control
        return Resources(dsp=dsp, lut=round(luts * _KEPT), ff=round(registers), bram=blocks)
