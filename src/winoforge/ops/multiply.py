"""A product of maps, value by value. A node multiplies exactly two, of one width.

With a and b less their zero points, it gives
`clip((a * ((b * gain) >> (bits - 1)) + bias) >> shift, low, high)`. The arrays `gain`, `bias` and
`shift` hold one number each. No factor is wider than 18 bits, which every family multiplies.
"""

from collections.abc import Sequence
from math import floor, log2
from typing import Any, Literal, final

import numpy as np
from numpy.typing import NDArray

from winoforge.ir.bundle import Arrays
from winoforge.ir.integer import Codes, Integers, IntLayer, Range
from winoforge.ir.node import Node
from winoforge.ops.broadcast import Broadcasting
from winoforge.ops.draft import Draft
from winoforge.ops.functions import function_of
from winoforge.ops.op import Channels, Example, Floats, KerasSite, Tensors, Tie, refusal

GAIN_BITS = 17  # with a sign
FACTOR_BITS = 18  # of the second input, once it has its gain


@final
class Multiply(Broadcasting):
    op: Literal["multiply"] = "multiply"

    passes_offsets = False

    @classmethod
    def examples(cls) -> list[Example]:
        return [Example((3, 2, 4), {}), Example((1, 5, 1), {})]

    def in_keras(self, inputs: Sequence[Any], site: KerasSite) -> Any:
        return site.keras.layers.Multiply()(list(inputs))

    def lowered(self, draft: Draft, stored: Arrays | None) -> list[Draft]:
        return self.in_pairs(draft)

    @classmethod
    def run_float(cls, node: Node, arrays: Arrays, maps: Sequence[Floats]) -> NDArray[Any]:
        return maps[0] * maps[1]

    @classmethod
    def run_tensors(cls, tf: Any, node: Node, arrays: Tensors, maps: Sequence[Any]) -> Any:
        return maps[0] * maps[1]

    @classmethod
    def run_integer(cls, layer: IntLayer, arrays: Arrays, maps: Sequence[Codes]) -> Integers:
        a, b = (
            x.astype(np.int64) - form.zero_point
            for x, form in zip(maps, layer.input_formats, strict=True)
        )
        product = a * ((b * arrays["gain"]) >> (layer.input_format.bits - 1))
        shifted = (product + arrays["bias"]) >> arrays["shift"]
        return np.asarray(np.clip(shifted, layer.low, layer.high))

    @classmethod
    def ties(cls) -> Tie:
        return "nothing"

    @classmethod
    def bounds(cls, node: Node, inputs: Sequence[Range]) -> Range:
        if node.activation != "none":
            return function_of(node).values
        corners = [a * b if a and b else 0.0 for a in inputs[0] for b in inputs[1]]
        return min(corners), max(corners)

    @classmethod
    def passed_gains(cls, node: Node, inputs: Sequence[Channels]) -> Sequence[Channels]:
        return inputs[:1]

    @classmethod
    def without_gains(cls, inputs: Sequence[Channels]) -> Sequence[Channels]:
        return inputs[1:]

    @classmethod
    def node_macs(cls, node: Node) -> int:
        return int(np.prod(node.output_shape))

    @classmethod
    def tables(cls, layer: IntLayer, input_scales: Sequence[float], output_scale: float) -> Arrays:
        first, second = input_scales
        unshifted = first * second / output_scale * (1 << (layer.input_format.bits - 1))
        fitting = floor(log2(((1 << (GAIN_BITS - 1)) - 1) / unshifted))
        if fitting < 0:
            raise refusal(
                layer.name,
                "its products are far smaller than its inputs' ranges suggest, since the two are "
                "never large together. Give the layer fewer bits under quantize.layers.",
            )
        shift = min(fitting, bias_bits(layer) - layer.output_format.bits - 1)
        values = {
            "gain": round(unshifted * 2**shift),
            "bias": (layer.output_format.zero_point << shift) + (1 << shift) // 2,
            "shift": shift,
        }
        return {key: np.array([value], np.int64) for key, value in values.items()}


def product_bits(layer: IntLayer) -> int:
    return layer.input_format.bits + FACTOR_BITS


def bias_bits(layer: IntLayer) -> int:
    return product_bits(layer) + 1
