"""A window, then a maximum or a rounded mean."""

from collections.abc import Iterator
from math import prod
from typing import final

from winoforge.ir.integer import IntLayer
from winoforge.kernels.design import Design, Unroll
from winoforge.kernels.kernel import divisors
from winoforge.kernels.logic import Logic
from winoforge.kernels.pooling import count_pooling, divider_latency, mean_delay, takes_maximum
from winoforge.kernels.sources import Constants, Hls, Rtl, stage
from winoforge.kernels.windowed import Windowed


@final
class Pool(Windowed):
    name = "pool"

    @classmethod
    def unrollings(cls, layer: IntLayer) -> Iterator[Unroll]:
        return cls.channelwise_unrollings(layer, divisors(layer.input_shape[2]), 1)

    @property
    def output_lanes(self) -> int:
        return self.unroll.channels * self.unroll.pixels

    @property
    def pad_value(self) -> int:
        if self.layer.pad_with_zeros:
            return super().pad_value
        return self.layer.input_format.low if takes_maximum(self.layer) else 0

    @property
    def count_varies(self) -> bool:
        return any(self.layer.padding) and not self.layer.pad_with_zeros

    @property
    def latency(self) -> int:
        return super().latency + divider_latency(self.layer)

    @property
    def delay(self) -> int:
        taps, cells = prod(self.window.taps), prod(self.layer.kernel)
        reducing = (taps - 1).bit_length() + (cells > taps)
        return (
            super().delay + reducing + mean_delay(self.layer, 3 if self.count_varies else cells) + 1
        )

    def count_logic(self, logic: Logic) -> None:
        super().count_logic(logic)
        cells = prod(self.layer.kernel)
        count_pooling(logic, self.layer, self.output_lanes, prod(self.window.taps), cells)

    def settings(self) -> dict[str, tuple[int, ...]]:
        return {"padding": (self.pad_value,)} if self.layer.pad_with_zeros else {}

    def rtl(self, design: Design) -> Rtl:
        parameters = self.step_parameters() | {
            "STEPS": prod(self.layer.kernel) // prod(self.window.taps)
        }
        parameters |= {"MAXIMUM": takes_maximum(self.layer), "FIXED_COUNT": not self.count_varies}
        kernel = stage("wf_pool", "kernel", parameters, "window", "made", in_on_map="on_map")
        return self.behind_window(design, kernel)

    def hls(self, design: Design) -> Hls:
        own: Constants = {"Maximum": takes_maximum(self.layer), "CountVaries": self.count_varies}
        return Hls(
            "wf_pool.h", "pool<Config>", self.layer_constants(design) | {"The operation.": own}
        )
