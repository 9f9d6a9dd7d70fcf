"""A convolution or a dense layer, by a multiplication for each tap or for each pair of taps."""

from collections.abc import Iterator
from functools import cached_property
from itertools import product
from math import prod
from typing import final

import numpy as np
from numpy.typing import NDArray

from winoforge.ir.bundle import Arrays
from winoforge.ir.geometry import ceil_div
from winoforge.ir.integer import IntLayer
from winoforge.kernels.convolution import Convolution
from winoforge.kernels.design import Unroll
from winoforge.kernels.multiplying import filter_factors
from winoforge.kernels.weights import Words
from winoforge.kernels.window import channel_factors, pixel_groups, tap_steps

_MOST_GROUPS_WITH_OWN_MIDDLE = 4  # with more, filters of zeros cost less


class Summing(Convolution):
    sums_channels = True

    @classmethod
    def accepts(cls, layer: IntLayer) -> bool:
        return not cls.paired or prod(layer.kernel) * layer.input_shape[2] > 1

    @classmethod
    def unrollings(cls, layer: IntLayer) -> Iterator[Unroll]:
        filters, width = layer.output_shape[2], cls.most_pixels(layer)
        outers = [(count, False) for count in filter_factors(filters, cls.paired)]
        if cls.paired:
            large = range(-(-filters // _MOST_GROUPS_WITH_OWN_MIDDLE), filters + 1)
            outers += [(count, True) for count in filter_factors(filters, False) if count in large]
        taps = tap_steps(layer)
        for (rows, columns), inner in product(taps, channel_factors(layer.input_shape[2])):
            if cls.paired and rows * columns * inner < 2:
                continue
            for outer, own in outers:
                for pixels in pixel_groups(width, outer == filters and own == cls.paired):
                    yield Unroll(inner, outer, rows, columns, pixels, own_middle=own)

    @classmethod
    def most_pixels(cls, layer: IntLayer) -> int:
        return layer.output_shape[1]

    @property
    def step_terms(self) -> int:
        return self.unroll.rows * self.unroll.columns * self.unroll.channels

    @property
    def step_sums(self) -> int:
        return self.unroll.filters

    @property
    def multipliers(self) -> int:
        return self.unroll.pixels * self.group_multipliers

    @property
    def filter_groups(self) -> int:
        return ceil_div(self.leading_filters + self.layer.output_shape[2], self.unroll.filters)

    @property
    def repeats(self) -> int:
        return self.filter_groups

    @property
    def sum_steps(self) -> int:
        return prod(self.layer.kernel) * self.map[2] // self.step_terms

    @property
    def sum_bits(self) -> int:
        """With pairs it also holds the sum of every w0 * w1."""
        products = 2 * self.layer.weight_bits + (self.sum_steps * self.step_terms - 1).bit_length()
        return max(super().sum_bits, products if self.paired else 0)

    @property
    def bias_bits(self) -> int:
        return max(super().bias_bits, self.sum_bits) + self.paired

    def weights_by_step(self, weights: NDArray[np.int64]) -> NDArray[np.int64]:
        """Words [filter][channel][row][column], and lanes [filter][row][column][channel]."""
        return self.grouped(weights).transpose(6, 4, 0, 2, 7, 1, 3, 5)

    def weight_words(self, arrays: Arrays) -> list[Words]:
        (weights,), (bias, shift) = super().weight_words(arrays)
        if self.paired:
            steps = weights.reshape(self.filter_groups, -1, self.unroll.filters, self.step_terms)
            surplus = self.weight_products(steps).sum(axis=1).ravel()
            bias = bias - surplus[self.leading_filters :][: len(bias)]
        return [(weights,), (bias, shift)]


class PerPixel(Summing):
    """For a 1x1 kernel the window's rows are single steps' pixels, so no row of the map is kept."""

    @classmethod
    def accepts(cls, layer: IntLayer) -> bool:
        plain = layer.kernel == layer.stride == (1, 1) and not any(layer.padding)
        return plain and prod(layer.input_shape[:2]) > 1 and super().accepts(layer)

    @classmethod
    def most_pixels(cls, layer: IntLayer) -> int:
        return prod(layer.output_shape[:2])

    @cached_property
    def map(self) -> tuple[int, int, int]:
        height, width, channels = super().map
        return height * width // self.unroll.pixels, self.unroll.pixels, channels

    @property
    def positions(self) -> tuple[int, int]:
        return self.map[:2]


@final
class Direct(Summing):
    name = "direct"


@final
class Pairs(Summing):
    name = "pairs"
    paired = True


@final
class Pointwise(PerPixel):
    name = "pointwise"


@final
class PointwisePairs(PerPixel):
    name = "pointwise_pairs"
    paired = True
