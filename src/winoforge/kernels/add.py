"""The sum of two streams."""

from typing import final

from winoforge.kernels.design import Design
from winoforge.kernels.sources import Hls, Parameters, Rtl
from winoforge.kernels.streaming import Streaming
from winoforge.ops.add import offset


@final
class Add(Streaming):
    name = "add"

    def settings(self) -> dict[str, tuple[int, ...]]:
        return {"limits": (self.layer.low, self.layer.high, offset(self.layer))}

    def rtl(self, design: Design) -> Rtl:
        layer = self.layer
        limits: Parameters = {"OFFSET": offset(layer), "LOW": layer.low, "HIGH": layer.high}
        return Rtl((self.one_stage("wf_add", limits, load="load"),))

    def hls(self, design: Design) -> Hls:
        own = {"The operation.": {"Offset": offset(self.layer)}}
        return Hls("wf_add.h", "add<Config>", self.layer_constants(design) | own)
