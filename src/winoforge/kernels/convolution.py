"""A window, multipliers and requantisers, with no tiles: what `direct` and `depthwise` share.

The sums of a step leave `output_lanes` at a time, as few as keep up with the multipliers. So many
multipliers share each requantiser, and a last group of filters or channels may be part full.
"""

from abc import abstractmethod
from functools import cached_property
from math import gcd
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from winoforge.kernels.design import Design
from winoforge.kernels.kernel import divisors
from winoforge.kernels.logic import Logic
from winoforge.kernels.multiplying import Multiplying
from winoforge.kernels.sources import Constants, Hls, Rtl, stage


class Convolution(Multiplying):
    sums_channels: ClassVar[bool]

    @property
    @abstractmethod
    def step_sums(self) -> int:
        """Sums that one step adds to, for each of its pixels."""

    @property
    @abstractmethod
    def sum_steps(self) -> int:
        """Steps that make one sum."""

    @property
    def leading_filters(self) -> int:
        """Filters of zeros before the layer's own, whose sum is the pairs' middle term."""
        return self.output_lanes if self.paired and not self.unroll.own_middle else 0

    @cached_property
    def output_lanes(self) -> int:
        filters, pixels = self.layer.output_shape[2], self.unroll.pixels
        lanes = [
            *divisors(gcd(self.step_sums, filters)),
            *(filters * n for n in divisors(pixels)[1:]),
        ]
        enough = pixels * self.step_sums / self.sum_steps
        return next((count for count in lanes if count >= enough), lanes[-1])

    @property
    def parts(self) -> int:
        """Beats in which a set of sums leaves."""
        return self.unroll.pixels * self.step_sums // self.output_lanes

    @property
    def steps(self) -> dict[str, int]:
        steps = super().steps
        return steps | {"trim": steps["compute"] // self.sum_steps * self.parts}

    @property
    def requantized_filters(self) -> int:
        return min(self.output_lanes, self.layer.output_shape[2])

    @property
    def weight_shape(self) -> tuple[int, int]:
        return self.filter_groups * self.sum_steps, self.step_sums * self.step_terms

    def grouped(self, weights: NDArray[np.int64]) -> NDArray[np.int64]:
        """Each of row, column, channel and filter as two axes: its group, and its place in it."""
        unroll, (_, _, channels, filters) = self.unroll, weights.shape
        before = self.leading_filters
        after = -(before + filters) % unroll.filters
        whole = np.pad(weights, [(0, 0), (0, 0), (0, -channels % unroll.channels), (before, after)])
        factors = (unroll.rows, unroll.columns, unroll.channels, unroll.filters)
        pairs = zip(whole.shape, factors, strict=True)
        return whole.reshape([n for size, factor in pairs for n in (size // factor, factor)])

    @property
    def unevenness(self) -> float:
        if self.parts == 1 and self.filter_groups * self.step_sums == self.layer.output_shape[2]:
            return 0
        return (1 + self.leading_filters / self.step_sums) * self.sum_steps + self.parts

    @property
    def delay(self) -> int:
        leading = self.leading_filters
        last_sums = (leading + self.layer.output_shape[2] - 1) % self.step_sums + 1
        parts = self.unroll.pixels * last_sums // self.output_lanes + 1 if self.parts > 1 else 0
        return super().delay + self.multiply_delay(self.sum_steps) + parts + bool(leading) + 4

    def count_logic(self, logic: Logic) -> None:
        super().count_logic(logic)
        bits, pixels, lanes = self.sum_bits, self.unroll.pixels, self.output_lanes
        groups = self.step_sums // self.unroll.filters
        self.count_multipliers(logic, pixels * groups, bits, self.sum_steps)
        if self.parts > 1:
            logic.registers += (self.parts + 1) * lanes * bits
            logic.select(self.parts, lanes * bits)
        self.count_trim(logic, lanes * bits if self.leading_filters else 0)
        self.count_requantizers(logic, lanes)

    def rtl(self, design: Design) -> Rtl:
        parameters = self.weight_parameters(design) | self.step_parameters()
        parameters |= {
            "STEPS": self.sum_steps,
            "DEPTHWISE": not self.sums_channels,
            "OWN_MIDDLE": self.unroll.own_middle,
            "PACKED": self.packed,
            "LANES": self.output_lanes,
        }
        return self.behind_window(
            design, stage("wf_convolve", "kernel", parameters, "window", "made", load="load")
        )

    def hls(self, design: Design) -> Hls:
        own: dict[str, Constants] = {"The operation.": {"Depthwise": not self.sums_channels}}
        return Hls("wf_convolution.h", "convolution<Config>", self.layer_constants(design) | own)
