"""A sum of maps. A node adds exactly two: `clip(a + b + offset, low, high)`, all at one scale."""

from collections.abc import Sequence
from typing import Any, Literal, final

import numpy as np
from numpy.typing import NDArray

from winoforge.ir.bundle import Arrays
from winoforge.ir.integer import Codes, Integers, IntLayer, Range
from winoforge.ir.node import Node
from winoforge.ops.broadcast import Broadcasting
from winoforge.ops.draft import Draft
from winoforge.ops.functions import function_of
from winoforge.ops.op import Channels, Example, Floats, KerasSite, Tensors, Tie


@final
class Add(Broadcasting):
    op: Literal["add"] = "add"

    @classmethod
    def examples(cls) -> list[Example]:
        return [Example((3, 2, 4), {})]

    def in_keras(self, inputs: Sequence[Any], site: KerasSite) -> Any:
        return site.keras.layers.Add()(list(inputs))

    def lowered(self, draft: Draft, stored: Arrays | None) -> list[Draft]:
        return self.in_pairs(draft)

    @classmethod
    def run_float(cls, node: Node, arrays: Arrays, maps: Sequence[Floats]) -> NDArray[Any]:
        return maps[0] + maps[1]

    @classmethod
    def run_tensors(cls, tf: Any, node: Node, arrays: Tensors, maps: Sequence[Any]) -> Any:
        return maps[0] + maps[1]

    @classmethod
    def run_integer(cls, layer: IntLayer, arrays: Arrays, maps: Sequence[Codes]) -> Integers:
        return np.clip(maps[0].astype(np.int64) + maps[1] + offset(layer), layer.low, layer.high)

    @classmethod
    def ties(cls) -> Tie:
        return "scale"

    @classmethod
    def bounds(cls, node: Node, inputs: Sequence[Range]) -> Range:
        if node.activation != "none":
            return function_of(node).values
        return sum(low for low, _ in inputs), sum(high for _, high in inputs)

    @classmethod
    def passed_gains(cls, node: Node, inputs: Sequence[Channels]) -> Sequence[Channels]:
        return inputs


def offset(layer: IntLayer) -> int:
    """What sets the zero points right."""
    return layer.output_format.zero_point - sum(form.zero_point for form in layer.input_formats)
