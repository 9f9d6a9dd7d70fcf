"""Winograd's minimal filtering in integers, so that it equals direct convolution bit for bit."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Tiles:
    """F(side x side, 3x3). The engines' sources hold the input and output transforms."""

    side: int  # of an output tile
    weight_transform: tuple[tuple[int, int, int], ...]  # G, each row scaled to integers
    output_transform: tuple[tuple[int, ...], ...]  # A', its columns scaled to make up for that
    input_growth: int  # bits that B' d B adds
    weight_growth: int  # bits that G g G' adds
    divisor_shift: int  # the power of two in the final divisor
    line_adders: int  # for one line of either transform
    divider_adders: float  # for what is left of the divisor, each as wide as a sum

    @property
    def size(self) -> int:
        """The side of an input tile."""
        return self.side + 2

    @property
    def elements(self) -> int:
        return self.size**2


# G is doubled, so the result is 4 times too large.
F2 = Tiles(
    side=2,
    weight_transform=((2, 0, 0), (1, 1, 1), (1, -1, 1), (0, 0, 2)),
    output_transform=((1, 1, 1, 0), (0, 1, -1, -1)),
    input_growth=2,
    weight_growth=4,
    divisor_shift=2,
    line_adders=4,
    divider_adders=0,
)
# G's rows are scaled by 4, 6, 6, 24, 24 and 1, and the columns of A' by 24 over those. Weights then
# grow 49 times, not 576, and the result is 576 = 64 * 9 times too large.
F4 = Tiles(
    side=4,
    weight_transform=((1, 0, 0), (-1, -1, -1), (-1, 1, -1), (1, 2, 4), (1, -2, 4), (0, 0, 1)),
    output_transform=(
        (6, 4, 4, 1, 1, 0),
        (0, 4, -4, 2, -2, 0),
        (0, 4, 4, 4, 4, 0),
        (0, 4, -4, 8, -8, 24),
    ),
    input_growth=7,
    weight_growth=6,
    divisor_shift=6,
    line_adders=12,
    divider_adders=2.5,
)
