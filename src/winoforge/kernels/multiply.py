"""The product of two streams, by two multipliers a lane: one of them sets the scale right."""

from typing import final

from winoforge.ir.bundle import Arrays
from winoforge.ir.integer import IntLayer
from winoforge.kernels.design import Design
from winoforge.kernels.logic import Logic
from winoforge.kernels.sources import Hls, Parameters, Rtl
from winoforge.kernels.streaming import Streaming
from winoforge.kernels.weights import Field, WeightPort, Words
from winoforge.ops.multiply import FACTOR_BITS, GAIN_BITS, bias_bits, product_bits


@final
class Multiply(Streaming):
    name = "multiply"

    @classmethod
    def accepts(cls, layer: IntLayer) -> bool:
        return len({form.bits for form in layer.input_formats}) == 1

    @property
    def multipliers(self) -> int:
        return 2 * self.unroll.channels

    @property
    def delay(self) -> int:
        return 8

    @property
    def latency(self) -> int:
        return super().latency + 2

    @property
    def shift_bits(self) -> int:
        return bias_bits(self.layer).bit_length()

    def count_logic(self, logic: Logic) -> None:
        layer, lanes = self.layer, self.unroll.channels
        given, wide, made = (
            layer.input_format.bits + 1,
            bias_bits(layer) + 1,
            layer.output_format.bits,
        )
        logic.adders(lanes * (2 * given + wide + 2 * made))
        logic.registers += lanes * (given + FACTOR_BITS + product_bits(layer))
        logic.mux_bits += lanes * (3 * wide + 5 * made)

    def weight_ports(self) -> list[WeightPort]:
        shift = Field("shifts", self.shift_bits, signed=False)
        return [
            WeightPort("gain", 1, 1, (Field("gains", GAIN_BITS),)),
            WeightPort("requantize", 1, 1, (Field("biases", bias_bits(self.layer)), shift)),
        ]

    def weight_words(self, arrays: Arrays) -> list[Words]:
        return [(arrays["gain"],), (arrays["bias"], arrays["shift"])]

    def settings(self) -> dict[str, tuple[int, ...]]:
        zeros = (form.zero_point for form in self.layer.input_formats)
        return {"limits": (self.layer.low, self.layer.high, *zeros)}

    def rtl(self, design: Design) -> Rtl:
        layer, (gain, requantize) = self.layer, self.weight_ports()
        parameters: Parameters = {
            "FIRST_ZERO": layer.input_formats[0].zero_point,
            "SECOND_ZERO": layer.input_formats[1].zero_point,
            "GAIN_BITS": GAIN_BITS,
            "BIAS_BITS": bias_bits(layer),
            "OUT_BITS": layer.output_format.bits,
            "LOW": layer.low,
            "HIGH": layer.high,
            "GAIN_FILE": gain.files(design.id)[0],
            "REQUANTIZE_FILE": requantize.files(design.id)[0],
        }
        return Rtl((self.one_stage("wf_multiply", parameters, load="load"),))

    def hls(self, design: Design) -> Hls:
        own = {
            "FirstZero": self.layer.input_formats[0].zero_point,
            "SecondZero": self.layer.input_formats[1].zero_point,
            "GainBits": GAIN_BITS,
            "BiasBits": bias_bits(self.layer),
            "ShiftBits": self.shift_bits + 1,  # with a sign, as every ROM entry has
        }
        constants = self.layer_constants(design) | {"The operation.": own}
        return Hls("wf_multiply.h", "multiply_maps<Config>", constants)
