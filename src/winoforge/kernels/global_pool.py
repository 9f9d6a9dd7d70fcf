"""The maximum or the mean of each channel, kept up as the map streams past."""

from collections.abc import Iterator, Sequence
from math import prod
from typing import final

import numpy as np

from winoforge.families.resources import Memory
from winoforge.ir.integer import IntLayer
from winoforge.kernels.design import Design
from winoforge.kernels.kernel import Schedule
from winoforge.kernels.logic import Logic
from winoforge.kernels.pooling import count_pooling, divider_latency, mean_delay, takes_maximum
from winoforge.kernels.sources import Constants, Hls, Parameters, Rtl
from winoforge.kernels.streaming import Streaming
from winoforge.kernels.timeline import Timeline
from winoforge.ops.pool import mean_offset


@final
class GlobalPool(Streaming):
    name = "global_pool"

    @classmethod
    def most_lanes(cls, layer: IntLayer) -> int:
        return layer.input_shape[2]

    @property
    def area(self) -> int:
        return prod(self.layer.input_shape[:2])

    @property
    def steps(self) -> dict[str, int]:
        return {"compute": prod(self.layer.input_shape) // self.unroll.channels}

    @property
    def latency(self) -> int:
        return super().latency + divider_latency(self.layer)

    @property
    def delay(self) -> int:
        return super().delay + mean_delay(self.layer, self.area)

    def schedule(self, design: Design, given: Sequence[Timeline]) -> Schedule:
        streamed = super().schedule(design, given)
        return Schedule(
            streamed.taken, self._during_last_pixel(streamed.made, streamed.taken.early)
        )

    def earliest(self, given: Sequence[Timeline]) -> Timeline:
        return self._during_last_pixel(super().earliest(given), 0)

    def _during_last_pixel(self, streamed: Timeline, early: float) -> Timeline:
        first = 1 / self.layer.output_shape[2]
        shares = np.unique(np.clip([first, *(1 - (1 - streamed.shares) * self.area)], first, 1))
        times = streamed.time_of(1 - (1 - shares) / self.area)
        return Timeline(shares, times, streamed.period, early)

    def count_logic(self, logic: Logic) -> None:
        count_pooling(logic, self.layer, self.output_lanes, 1, self.area)

    def buffers(self, buffer_rows: int) -> Iterator[Memory]:
        layer, lanes = self.layer, self.unroll.channels
        if layer.input_shape[2] > lanes:
            bits = layer.input_format.bits + (0 if takes_maximum(layer) else self.area.bit_length())
            yield Memory("buffers", lanes * bits, layer.input_shape[2] // lanes)

    def settings(self) -> dict[str, tuple[int, ...]]:
        layer = self.layer
        limits = (layer.low, layer.high, mean_offset(layer))
        return {"limits": limits} if layer.fraction_bits else {}

    def rtl(self, design: Design) -> Rtl:
        layer = self.layer
        sizes: Parameters = {"AREA": self.area, "DEPTH": layer.input_shape[2]}
        sizes["MAXIMUM"] = takes_maximum(layer)
        if layer.fraction_bits:
            sizes |= {"FRACTION_BITS": layer.fraction_bits, "OFFSET": mean_offset(layer)}
            sizes |= {"LOW": layer.low, "HIGH": layer.high}
        return Rtl((self.one_stage("wf_global_pool", sizes, load="load"),))

    def hls(self, design: Design) -> Hls:
        own: Constants = {"Maximum": takes_maximum(self.layer)}
        own |= {"FractionBits": self.layer.fraction_bits, "Offset": mean_offset(self.layer)}
        constants = self.layer_constants(design) | {"The operation.": own}
        return Hls("wf_global_pool.h", "global_pool<Config>", constants)
