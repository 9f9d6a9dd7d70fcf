"""Lattice's ECP5."""

from dataclasses import replace

from winoforge.families.family import SHAPES_18K, Family, tiling
from winoforge.families.resources import Memory


class Ecp5(Family):
    luts_per_mux = 1.2  # a four-input LUT holds one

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
