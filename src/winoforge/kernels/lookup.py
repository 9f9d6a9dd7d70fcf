"""An activation function from a table, interpolated where the input is wider than its index."""

from typing import final

from winoforge.ir.bundle import Arrays
from winoforge.kernels.design import Design
from winoforge.kernels.sources import Hls, Instance, Parameters, Rtl
from winoforge.kernels.streaming import Streaming
from winoforge.kernels.weights import Field, WeightPort, Words
from winoforge.ops.activation import fraction_bits


@final
class Lookup(Streaming):
    name = "lookup"

    @property
    def multipliers(self) -> int:
        return self.unroll.channels if fraction_bits(self.layer) else 0

    @property
    def index_bits(self) -> int:
        return self.layer.input_format.bits - fraction_bits(self.layer)

    def weight_ports(self) -> list[WeightPort]:
        bits = self.layer.output_format.bits
        slopes = (Field("slopes", bits + 1),) if fraction_bits(self.layer) else ()
        fields = (Field("bases", bits), *slopes)
        return [WeightPort("table", 1 << self.index_bits, 1, fields, self.unroll.channels)]

    def weight_words(self, arrays: Arrays) -> list[Words]:
        return [(arrays["base"], arrays["slope"]) if self.multipliers else (arrays["base"],)]

    def settings(self) -> dict[str, tuple[int, ...]]:
        return {"limits": (self.layer.low, self.layer.high)}

    def rtl(self, design: Design) -> Rtl:
        layer, (port,), index = self.layer, self.weight_ports(), self.index_bits
        tables = [
            Instance(
                "wf_weights",
                f"table_{lane}",
                {"WIDTH": port.width, "DEPTH": port.depth, "FILE": file},
                {
                    "clk": "clk",
                    "en": "given_tready",
                    "address": f"addresses[{lane * index}+:{index}]",
                    "data": f"entries[{lane * port.width}+:{port.width}]",
                    "load": "load",
                },
            )
            for lane, file in enumerate(port.files(design.id))
        ]
        parameters: Parameters = {
            "FRACTION_BITS": fraction_bits(layer),
            "OUT_BITS": layer.output_format.bits,
            "LOW": layer.low,
            "HIGH": layer.high,
        }
        kernel = self.one_stage(
            "wf_lookup", parameters, addresses="addresses", entries="entries", load="load"
        )
        wires = {"addresses": port.readers * index, "entries": port.readers * port.width}
        return Rtl((*tables, kernel), wires=wires)

    def hls(self, design: Design) -> Hls:
        function = "interpolate<Config>" if self.multipliers else "lookup<Config>"
        own = {"The operation.": {"FractionBits": fraction_bits(self.layer)}}
        return Hls("wf_lookup.h", function, self.layer_constants(design) | own)
