"""What the kernels with weights have in common: a window, multipliers, and requantisers."""

from abc import abstractmethod

import numpy as np
from numpy.typing import NDArray

from winoforge.ir.bundle import Arrays
from winoforge.kernels.design import Design
from winoforge.kernels.logic import Logic
from winoforge.kernels.sources import Constants, Parameters
from winoforge.kernels.weights import Field, WeightPort, Words
from winoforge.kernels.windowed import Windowed
from winoforge.ops.weighted import accumulator_bits, bias_bits, sum_bits


class Multiplying(Windowed):
    @property
    @abstractmethod
    def weight_shape(self) -> tuple[int, int]:
        """Of the port `weights`: its words, and the weights in each."""

    @property
    @abstractmethod
    def requantized_filters(self) -> int:
        """In one step."""

    @abstractmethod
    def weights_by_step(self, weights: NDArray[np.int64]) -> NDArray[np.int64]:
        """Words are ordered by the loops' groups, and the lanes of a word by their members."""

    @property
    def operand_bits(self) -> tuple[int, int]:
        """The input, then the weight."""
        layer = self.layer
        return self.widened_operands(layer) or (layer.input_format.bits, layer.weight_bits)

    def weight_ports(self) -> list[WeightPort]:
        layer, lanes = self.layer, self.requantized_filters
        shift = Field("shifts", (accumulator_bits(layer) - 1).bit_length(), signed=False)
        fields = (Field("biases", bias_bits(layer)), shift)
        return [
            WeightPort("weights", *self.weight_shape, (Field("weights", self.operand_bits[1]),)),
            WeightPort("requantize", layer.output_shape[2] // lanes, lanes, fields),
        ]

    def weight_words(self, arrays: Arrays) -> list[Words]:
        weights = self.weights_by_step(arrays["weights"].astype(np.int64))
        return [(weights,), (arrays["bias"], arrays["shift"])]

    def count_multipliers(self, logic: Logic, sums: int, bits: int) -> None:
        """The products go into so many sums of so many bits."""
        product_bits = sum(self.operand_bits)
        logic.registers += self.multipliers * (product_bits + self.operand_bits[1])
        logic.adders((self.multipliers - sums) * (product_bits + 2) + sums * bits)
        logic.mux_bits += sums * bits
        logic.control(40)

    def count_requantizers(self, logic: Logic, count: int) -> None:
        wide, narrow = accumulator_bits(self.layer), self.layer.output_format.bits
        logic.adders(count * (wide + 2 * narrow))
        logic.mux_bits += count * (3 * wide + 5 * narrow)

    def weight_parameters(self, design: Design) -> Parameters:
        layer, (weights, requantize) = self.layer, self.weight_ports()
        return {
            "BITS": layer.input_format.bits,
            "LOW": layer.low,
            "HIGH": layer.high,
            "WEIGHT_BITS": self.operand_bits[1],
            "SUM_BITS": sum_bits(layer),
            "BIAS_BITS": bias_bits(layer),
            "OUT_BITS": layer.output_format.bits,
            "FILTERS": self.unroll.filters,
            "WEIGHTS_FILE": weights.files(design.id)[0],
            "REQUANTIZE_FILE": requantize.files(design.id)[0],
        }

    def layer_constants(self, design: Design) -> dict[str, Constants]:
        weights, requantize = self.weight_ports()
        return super().layer_constants(design) | {
            "The multipliers and their ROMs.": {
                "Filters": self.layer.output_shape[2],
                "StepFilters": self.unroll.filters,
                "SumBits": sum_bits(self.layer),
                "WeightBits": weights.fields[0].bits,
                "WeightWords": weights.depth,
                "WeightLanes": weights.lanes,
                "BiasBits": requantize.fields[0].bits,
                "ShiftBits": requantize.fields[1].bits + 1,  # with a sign, as every ROM entry has
                "BiasWords": requantize.depth,
                "BiasLanes": requantize.lanes,
            }
        }
