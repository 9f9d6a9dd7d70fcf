"""Plain convolution, a multiplication for each tap: what `direct` and `depthwise` share."""

from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from winoforge.kernels.design import Design
from winoforge.kernels.logic import Logic
from winoforge.kernels.multiplying import Multiplying
from winoforge.kernels.sources import Constants, Hls, Rtl, stage
from winoforge.ops.table import op_of
from winoforge.ops.weighted import sum_bits


class Convolution(Multiplying):
    sums_channels: ClassVar[bool]

    @property
    def multipliers(self) -> int:
        unroll = self.unroll
        return unroll.rows * unroll.columns * unroll.channels * unroll.filters * unroll.pixels

    @property
    def weight_shape(self) -> tuple[int, int]:
        layer, lanes = self.layer, self.multipliers // self.unroll.pixels
        return layer.output_shape[2] * op_of(layer).terms(layer) // lanes, lanes

    @property
    def requantized_filters(self) -> int:
        return self.output_lanes // self.unroll.pixels

    def grouped(self, weights: NDArray[np.int64]) -> NDArray[np.int64]:
        """Each of row, column, channel and filter as two axes: its group, and its place in it."""
        unroll = self.unroll
        factors = (unroll.rows, unroll.columns, unroll.channels, unroll.filters)
        pairs = zip(weights.shape, factors, strict=True)
        return weights.reshape([n for size, factor in pairs for n in (size // factor, factor)])

    def count_logic(self, logic: Logic) -> None:
        super().count_logic(logic)
        self.count_multipliers(logic, self.output_lanes, sum_bits(self.layer))
        self.count_requantizers(logic, self.output_lanes)

    def rtl(self, design: Design) -> Rtl:
        layer = self.layer
        groups = layer.input_shape[2] // self.unroll.channels if self.sums_channels else 1
        parameters = self.weight_parameters(design) | self.step_parameters(groups)
        parameters["DEPTHWISE"] = not self.sums_channels
        parameters["FILTER_GROUPS"] = layer.output_shape[2] // self.requantized_filters
        kernel = stage("wf_convolve", "kernel", parameters, "window", "made")
        return self.behind_window(design, kernel)

    def hls(self, design: Design) -> Hls:
        own: dict[str, Constants] = {"The operation.": {"Depthwise": not self.sums_channels}}
        return Hls("wf_convolution.h", "convolution<Config>", self.layer_constants(design) | own)
