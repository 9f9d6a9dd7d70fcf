"""AMD's 7 series and UltraScale+."""

from dataclasses import replace

from winoforge.families.family import SHAPES_18K, Cells, Family, tiling
from winoforge.families.resources import Memory

# A 36 kbit block is twice as deep, or twice as wide.
_SHAPES_36K = ((512, 72), *((2 * words, bits) for words, bits in SHAPES_18K))


class Amd(Family):
    takes_cpp = True
    block_kbit = 36
    yosys_script = "openflow/amd.ys.j2"
    cells = Cells(
        dsp={"DSP48E1": 1, "DSP48E2": 1},
        lut={
            **{f"LUT{inputs}": 1 for inputs in range(1, 7)},
            **{"INV": 1, "LUT6_2": 1, "SRL16E": 1, "SRLC16E": 1, "SRLC32E": 1},
            # Distributed memory, from AMD's UG474 and UG574.
            **{"RAM32X1S": 1, "RAM64X1S": 1, "RAM128X1S": 2, "RAM256X1S": 4, "RAM512X1S": 8},
            **{"RAM32X1D": 2, "RAM64X1D": 2, "RAM128X1D": 4, "RAM256X1D": 8},
            **{"RAM32M": 4, "RAM64M": 4, "RAM32M16": 8, "RAM64M8": 8},
            **{"RAM32X16DR8": 8, "RAM64X8SW": 8},
        },
        ff={
            **{f"FD{kind}E{edge}": 1 for kind in "RSCP" for edge in ("", "_1")},
            **{"LDCE": 1, "LDPE": 1},
        },
        bram={"RAMB18E1": 0.5, "RAMB18E2": 0.5, "RAMB36E1": 1, "RAMB36E2": 1},
        free=("CARRY4", "CARRY8", "MUXF7", "MUXF8", "MUXF9", "BUFG", "GND", "VCC"),
    )
    luts_per_mux = 0.6  # a six-input LUT holds up to three
    luts_per_control = 0.55

    def blocks(self, memory: Memory) -> float:
        choices = [tiling(memory, shape) for shape in SHAPES_18K]
        choices += [tiling(memory, shape, halves=2) for shape in _SHAPES_36K]
        return min(choices)[1] * memory.copies / 2

    def ram_luts(self, memory: Memory) -> float:
        return memory.copies * 8 * -(-memory.width // (14 if memory.depth <= 32 else 7))


class UltraScalePlus(Amd):
    title = "AMD UltraScale+"
    multiplier_bits = (27, 18)
    ultra_shape = (4096, 72)


class Series7(Amd):
    title = "AMD 7 series"
    multiplier_bits = (25, 18)

    def blocks(self, memory: Memory) -> float:
        # Before UltraScale, Vivado rounds the depth up to a power of two (AMD's AR 61995).
        return super().blocks(replace(memory, depth=1 << (memory.depth - 1).bit_length()))


XCUP = UltraScalePlus()
XC7 = Series7()
