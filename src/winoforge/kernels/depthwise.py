"""Like `direct`, with no sum across channels, and every multiple of a channel at once."""

from collections.abc import Iterator
from math import prod
from typing import final

import numpy as np
from numpy.typing import NDArray

from winoforge.ir.integer import IntLayer
from winoforge.kernels.convolution import Convolution
from winoforge.kernels.design import Unroll
from winoforge.kernels.window import channel_factors


class PerChannel(Convolution):
    sums_channels = False

    @classmethod
    def unrollings(cls, layer: IntLayer) -> Iterator[Unroll]:
        channels = layer.input_shape[2]
        multiples = layer.output_shape[2] // channels
        return cls.channelwise_unrollings(layer, channel_factors(channels), multiples)

    @property
    def step_terms(self) -> int:
        return self.unroll.rows * self.unroll.columns

    @property
    def step_sums(self) -> int:
        return self.unroll.channels * self.unroll.filters

    @property
    def multipliers(self) -> int:
        return self.unroll.pixels * self.unroll.channels * self.group_multipliers

    @property
    def filter_groups(self) -> int:
        return self.map[2] // self.unroll.channels

    @property
    def sum_steps(self) -> int:
        return prod(self.layer.kernel) // self.step_terms

    def weights_by_step(self, weights: NDArray[np.int64]) -> NDArray[np.int64]:
        """Words [channel][row][column], and lanes [channel][multiple][row][column]."""
        return self.grouped(weights).transpose(6, 4, 0, 2, 5, 7, 1, 3)


@final
class Depthwise(PerChannel):
    name = "depthwise"
