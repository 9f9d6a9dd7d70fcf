"""AMD's 7 series and UltraScale+."""

from winoforge.families.family import SHAPES_18K, Family, tiling
from winoforge.families.resources import Memory

# A 36 kbit block is twice as deep, or twice as wide.
_SHAPES_36K = ((512, 72), *((2 * words, bits) for words, bits in SHAPES_18K))


class Amd(Family):
    luts_per_mux = 0.6  # a six-input LUT holds up to three

    def blocks(self, memory: Memory) -> float:
        choices = [tiling(memory, shape) for shape in SHAPES_18K]
        choices += [tiling(memory, shape, halves=2) for shape in _SHAPES_36K]
        return min(choices)[1] * memory.copies / 2

    def ram_luts(self, memory: Memory) -> float:
        return memory.copies * 8 * -(-memory.width // (14 if memory.depth <= 32 else 7))


XCUP = Amd()
XC7 = Amd()
