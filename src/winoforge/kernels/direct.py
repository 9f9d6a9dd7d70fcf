"""A convolution or a dense layer: window, multiply-accumulate, requantise."""

from collections.abc import Iterator
from typing import final

import numpy as np
from numpy.typing import NDArray

from winoforge.ir.integer import IntLayer
from winoforge.kernels.convolution import Convolution
from winoforge.kernels.design import Unroll
from winoforge.kernels.kernel import divisors


@final
class Direct(Convolution):
    name = "direct"
    sums_channels = True

    @classmethod
    def unrollings(cls, layer: IntLayer) -> Iterator[Unroll]:
        filters = layer.output_shape[2]
        return cls.window_unrollings(layer, divisors(filters), lambda _, outer: outer == filters)

    @property
    def repeats(self) -> int:
        return self.layer.output_shape[2] // self.unroll.filters

    @property
    def output_lanes(self) -> int:
        return self.unroll.filters * self.unroll.pixels

    def weights_by_step(self, weights: NDArray[np.int64]) -> NDArray[np.int64]:
        """Words [filter][channel][row][column], and lanes [filter][row][column][channel]."""
        return self.grouped(weights).transpose(6, 4, 0, 2, 7, 1, 3, 5)
