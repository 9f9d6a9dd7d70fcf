"""Like `direct`, with no sum across channels, and every multiple of a channel at once."""

from collections.abc import Iterator
from typing import final

import numpy as np
from numpy.typing import NDArray

from winoforge.ir.integer import IntLayer
from winoforge.kernels.convolution import Convolution
from winoforge.kernels.design import Unroll


@final
class Depthwise(Convolution):
    name = "depthwise"
    sums_channels = False

    @classmethod
    def unrollings(cls, layer: IntLayer) -> Iterator[Unroll]:
        channels = layer.input_shape[2]
        multiples = [layer.output_shape[2] // channels]
        return cls.window_unrollings(layer, multiples, lambda inner, _: inner == channels)

    @property
    def output_lanes(self) -> int:
        return self.unroll.channels * self.unroll.filters * self.unroll.pixels

    def weights_by_step(self, weights: NDArray[np.int64]) -> NDArray[np.int64]:
        """Words [channel][row][column], and lanes [channel][multiple][row][column]."""
        return self.grouped(weights).transpose(6, 4, 0, 2, 5, 7, 1, 3)
