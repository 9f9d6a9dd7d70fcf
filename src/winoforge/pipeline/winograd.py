"""Winograd's minimal filtering in integers, so that it equals direct convolution bit for bit."""

from dataclasses import dataclass

from winoforge.ir.integer import IntLayer


@dataclass(frozen=True)
class Winograd:
    """F(tile x tile, 3x3). The kernels hold the input and output transforms."""

    tile: int  # outputs a side
    weight_transform: tuple[tuple[int, int, int], ...]  # G, each row scaled to integers
    input_growth: int  # bits that B' d B adds
    weight_growth: int  # bits that G g G' adds
    divisor_shift: int  # the power of two in the final divisor

    @property
    def size(self) -> int:
        """Inputs a side."""
        return self.tile + 2

    @property
    def elements(self) -> int:
        return self.size**2

    def operand_bits(self, layer: IntLayer) -> tuple[int, int]:
        return layer.input_format.bits + self.input_growth, layer.weight_bits + self.weight_growth


WINOGRAD = {
    # G is doubled, so the result is 4 times too large.
    "winograd2": Winograd(2, ((2, 0, 0), (1, 1, 1), (1, -1, 1), (0, 0, 2)), 2, 4, 2),
    # G's rows are scaled by 4, 6, 6, 24, 24 and 1, and the columns of A' by 24 over those. Weights
    # then grow 49 times, not 576, and the result is 576 = 64 * 9 times too large.
    "winograd4": Winograd(
        4, ((1, 0, 0), (-1, -1, -1), (-1, 1, -1), (1, 2, 4), (1, -2, 4), (0, 0, 1)), 7, 6, 6
    ),
}
