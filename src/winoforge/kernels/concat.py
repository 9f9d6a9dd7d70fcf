"""Takes a pixel's channels from each input in turn."""

from math import gcd, prod
from typing import final

from winoforge.ir.integer import IntLayer
from winoforge.kernels.design import Design
from winoforge.kernels.sources import Hls, Rtl
from winoforge.kernels.streaming import Streaming


@final
class Concat(Streaming):
    name = "concat"

    @classmethod
    def most_lanes(cls, layer: IntLayer) -> int:
        return gcd(*(shape[2] for shape in layer.input_shapes))

    @property
    def gathers(self) -> float:
        return 1 / prod(self.layer.input_shape[:2])

    def rtl(self, design: Design) -> Rtl:
        beats = tuple(shape[2] // self.unroll.channels for shape in self.layer.input_shapes)
        return Rtl((self.one_stage("wf_concat", {"INPUTS": len(beats), "BEATS": beats}),))

    def hls(self, design: Design) -> Hls:
        channels = ", ".join(str(shape[2]) for shape in self.layer.input_shapes)
        function = f"concat<Config, wf::Inputs<{channels}>>"
        return Hls("wf_concat.h", function, self.layer_constants(design), output_first=True)
