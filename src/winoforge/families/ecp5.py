"""Lattice's ECP5."""

from dataclasses import replace

from winoforge.families.family import SHAPES_18K, Cells, Family, tiling
from winoforge.families.resources import Memory


class Ecp5(Family):
    title = "Lattice ECP5"
    multiplier_bits = (18, 18)
    block_kbit = 18
    yosys_script = "openflow/ecp5.ys.j2"
    cells = Cells(
        dsp={"MULT18X18D": 1},
        # A carry cell is two LUTs. A memory is four, and two more for its write port.
        lut={"LUT4": 1, "CCU2C": 2, "TRELLIS_DPR16X4": 6},
        ff={"TRELLIS_FF": 1},
        bram={"DP16KD": 1, "PDPW16KD": 1},
        free=("PFUMX", "L6MUX21", "EHXPLLL", "TRELLIS_IO", "ODDRX1F", "GND", "VCC"),
    )
    luts_per_mux = 1.2  # a four-input LUT holds one
    easy_luts = 30_000  # above this, nextpnr takes well over half an hour

    def in_blocks(self, memory: Memory) -> bool:
        # Every ROM is block RAM, so that weights can be replaced after routing.
        return memory.read_only or super().in_blocks(memory)

    def blocks(self, memory: Memory) -> float:
        if memory.read_only:
            memory = replace(memory, width=-(-memory.width // 4) * 4)
        return min(tiling(memory, shape) for shape in SHAPES_18K)[1] * memory.copies

    def ram_luts(self, memory: Memory) -> float:
        pages = -(-memory.depth // 16)
        return memory.width * memory.copies * (1.5 * pages + (pages - 1) * self.luts_per_mux)


ECP5 = Ecp5()
