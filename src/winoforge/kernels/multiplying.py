"""What the kernels with weights have in common: a window, multipliers, and requantisers.

With pairs, a multiplier takes two terms at once (Winograd, 1968):

    x0 * w0 + x1 * w1 = (x0 + w1) * (x1 + w0) - x0 * x1 - w0 * w1

The last term is a constant. The middle one is the same for every filter, and is just what a filter
of zeros gives. So it costs one more filter, which runs first.
"""

from abc import abstractmethod
from functools import cache
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from winoforge.ir.bundle import Arrays
from winoforge.ir.integer import IntLayer
from winoforge.kernels.design import Design
from winoforge.kernels.kernel import divisors
from winoforge.kernels.logic import Logic
from winoforge.kernels.sources import Constants, Parameters
from winoforge.kernels.weights import Field, WeightPort, Words
from winoforge.kernels.window import step_sizes
from winoforge.kernels.windowed import Windowed
from winoforge.ops.weighted import bias_bits, sum_bits


class Multiplying(Windowed):
    paired: ClassVar[bool] = False
    packed: ClassVar[bool] = False  # see packed.py

    @classmethod
    def operand_bits(cls, layer: IntLayer) -> tuple[int, int]:
        """Of an input and a weight as they reach the multipliers, before any pairing."""
        return layer.input_format.bits, layer.weight_bits

    @classmethod
    def factor_bits(cls, layer: IntLayer) -> tuple[int, int]:
        """Of the two factors of one product."""
        operands = cls.operand_bits(layer)
        return (max(operands) + 1, max(operands) + 1) if cls.paired else operands

    @classmethod
    def widened_operands(cls, layer: IntLayer) -> tuple[int, int] | None:
        factors = cls.factor_bits(layer)
        return None if factors == Multiplying.operand_bits(layer) else factors

    @property
    @abstractmethod
    def step_terms(self) -> int:
        """Terms of one sum in one step."""

    @property
    @abstractmethod
    def filter_groups(self) -> int:
        """Sets of sums that make one position. The last may be part full."""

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
    def step_products(self) -> int:
        return (self.step_terms + 1) // 2 if self.paired else self.step_terms

    @property
    def group_multipliers(self) -> int:
        """For the filters that share one set of inputs."""
        middle = self.step_terms // 2 if self.unroll.own_middle else 0
        return self.unroll.filters * self.step_products + middle

    def weight_products(self, steps: NDArray[np.int64]) -> NDArray[np.int64]:
        """The sum of w0 * w1 over the pairs on the last axis, which holds a step's terms."""
        paired = self.step_terms // 2 * 2
        return np.asarray((steps[..., :paired:2] * steps[..., 1:paired:2]).sum(axis=-1))

    @property
    def sum_bits(self) -> int:
        return sum_bits(self.layer)

    @property
    def bias_bits(self) -> int:
        return bias_bits(self.layer)

    def multiply_delay(self, sum_steps: int) -> int:
        tree = (self.step_products - 1).bit_length()
        return self.paired + 1 + tree + (sum_steps > 1) + self.unroll.own_middle

    def weight_ports(self) -> list[WeightPort]:
        layer, lanes = self.layer, self.requantized_filters
        shift = Field("shifts", self.bias_bits.bit_length(), signed=False)
        fields = (Field("biases", self.bias_bits), shift)
        weight = Field("weights", self.operand_bits(layer)[1])
        return [
            WeightPort("weights", *self.weight_shape, (weight,)),
            WeightPort("requantize", layer.output_shape[2] // lanes, lanes, fields),
        ]

    def weight_words(self, arrays: Arrays) -> list[Words]:
        weights = self.weights_by_step(arrays["weights"].astype(np.int64))
        return [(weights,), (arrays["bias"], arrays["shift"])]

    def settings(self) -> dict[str, tuple[int, ...]]:
        return {"padding": (self.pad_value,), "limits": (self.layer.low, self.layer.high)}

    def count_multipliers(self, logic: Logic, groups: int, bits: int, steps: int) -> None:
        """So many sets of inputs go into sums of so many bits, each over so many steps."""
        operands = self.operand_bits(self.layer)
        factors = self.factor_bits(self.layer)
        product_bits, filters = min(sum(factors), bits), groups * self.unroll.filters
        sums = filters + groups * self.unroll.own_middle
        logic.registers += self.multipliers * product_bits + self.weight_shape[1] * operands[1]
        if self.paired:
            logic.adders(filters * (self.step_terms // 2) * 2 * factors[0])
        logic.adders((self.multipliers - sums) * min(product_bits + 2, bits))
        if steps > 1:
            logic.adders(sums * bits)
            logic.luts += sums * bits
        logic.adders(filters * bits * self.unroll.own_middle)
        logic.control(40)

    def count_trim(self, logic: Logic, subtracted_bits: int) -> None:
        logic.adders(subtracted_bits)
        logic.control(15 if subtracted_bits else 0)

    def count_requantizers(self, logic: Logic, count: int) -> None:
        wide, narrow = self.bias_bits + 1, self.layer.output_format.bits
        logic.adders(count * (wide + 2 * narrow))
        logic.mux_bits += count * (3 * wide + 5 * narrow)
        logic.luts += count * 2 * narrow * self.layer.loadable  # its limits are no constants

    def weight_parameters(self, design: Design) -> Parameters:
        layer, (weights, requantize, *_) = self.layer, self.weight_ports()
        return {
            "BITS": layer.input_format.bits,
            "LOW": layer.low,
            "HIGH": layer.high,
            "WEIGHT_BITS": weights.fields[0].bits,
            "SUM_BITS": self.sum_bits,
            "BIAS_BITS": self.bias_bits,
            "OUT_BITS": layer.output_format.bits,
            "FILTERS": self.unroll.filters,
            "OUT_DEPTH": layer.output_shape[2],
            "FILTER_GROUPS": self.filter_groups,
            "PAIRS": self.paired,
            "WEIGHTS_FILE": weights.files(design.id)[0],
            "REQUANTIZE_FILE": requantize.files(design.id)[0],
        }

    def layer_constants(self, design: Design) -> dict[str, Constants]:
        weights, requantize, *_ = self.weight_ports()
        return super().layer_constants(design) | {
            "The multipliers and their ROMs.": {
                "Filters": self.layer.output_shape[2],
                "StepFilters": self.unroll.filters,
                "FilterGroups": self.filter_groups,
                "Pairs": self.paired,
                "Packed": self.packed,
                "OwnMiddle": self.unroll.own_middle,
                "SumBits": self.sum_bits,
                "WeightBits": weights.fields[0].bits,
                "WeightWords": weights.depth,
                "WeightLanes": weights.lanes,
                "BiasBits": requantize.fields[0].bits,
                "ShiftBits": requantize.fields[1].bits + 1,  # with a sign, as every ROM entry has
                "BiasWords": requantize.depth,
                "BiasLanes": requantize.lanes,
            }
        }


@cache
def filter_factors(filters: int, leading: bool) -> list[int]:
    """Filters in a step, for each size of beat. With `leading`, a beat of zeros runs first."""
    beats = divisors(filters)
    return sorted(
        {lanes * size for lanes in beats for size in step_sizes(filters // lanes + leading)}
    )
