"""A layer whose producer has already done its work. The stream passes through."""

from collections.abc import Callable, Sequence
from math import prod
from typing import final

from winoforge.ir.integer import Codes
from winoforge.kernels.design import Design
from winoforge.kernels.kernel import Schedule
from winoforge.kernels.logic import Logic
from winoforge.kernels.sources import Hls, Rtl
from winoforge.kernels.streaming import Streaming
from winoforge.kernels.timeline import Timeline


@final
class Fused(Streaming):
    name = "fused"

    @property
    def input_values(self) -> tuple[int, ...]:
        return (prod(self.layer.output_shape),)

    def schedule(self, design: Design, given: Sequence[Timeline]) -> Schedule:
        return Schedule(given[0], given[0])

    def earliest(self, given: Sequence[Timeline]) -> Timeline:
        return given[0]

    def logic(self) -> Logic:
        return Logic()

    def rtl(self, design: Design) -> Rtl:
        return Rtl(())

    def hls(self, design: Design) -> Hls:
        function = "concat<Config, wf::Inputs<Config::kInputLanes>>"
        return Hls("wf_concat.h", function, self.layer_constants(design), output_first=True)

    def port_output(self, inputs: list[Codes], reference: Callable[[list[Codes]], Codes]) -> Codes:
        return inputs[0]
