"""All that the array's logic depends on."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

# These are fixed in rtl_src/array/wf_array_pkg.sv.
INSTRUCTION_BYTES = 64
BURST = 16  # words; a burst never crosses a multiple of this
SLOTS = 64  # each holds one weight for every multiplier
TILE_SLOTS = 24  # the elements of a tile, which is 2 rows by 4 columns of outputs
TILE_TAPS = 9
VALUE_BITS = 16  # in a drain, whatever the fields have
MOST_GROUPS = 8
MOST_POOLED = 1 << 20  # cells in one mean


@dataclass(frozen=True)
class ArrayShape:
    """The array multiplies one word by `filters` words of weights in each cycle.

    A word is `lanes` values of `field_bits` each, the first at the lowest address. It is the
    width of the memory port and of every memory on the chip, and the unit of addresses.
    """

    lanes: int  # 4, 8, 16 or 32
    groups: int  # of `lanes` filters each
    field_bits: int  # 8 or 16
    tiles: bool  # it has Winograd's tiles, which need fields of 8 bits
    map_words: int  # of the map RAM, a power of two
    sum_rows: int  # pixels in each of the two banks of sums, a power of two up to 1,024
    weight_words: int  # of the FIFO before the slots

    @property
    def filters(self) -> int:
        return self.lanes * self.groups

    @property
    def multipliers(self) -> int:
        """A pair of products takes one. Two more rows give the terms that pairs subtract."""
        return (self.filters + 2) * self.lanes // 2

    @property
    def word_bytes(self) -> int:
        return self.lanes * self.field_bits // 8

    @property
    def instruction_words(self) -> int:
        return INSTRUCTION_BYTES // self.word_bytes

    @property
    def sum_bits(self) -> int:
        return 36 if self.field_bits == 8 else 54

    @property
    def sum_fields(self) -> int:
        """The fields that a sum or a bias fills."""
        return -(-self.sum_bits // self.field_bits)

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(f"<i{self.field_bits // 8}")
