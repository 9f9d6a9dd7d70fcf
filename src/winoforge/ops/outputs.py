"""A network's several outputs, as the one stream that leaves the hardware.

They take turns, a few rows each, so that none has to wait for a whole map of another. Integers pass
unchanged: each output keeps its own scale and zero point, and the host tells them apart again.
"""

from collections.abc import Sequence
from math import gcd, prod
from typing import Any, Literal, final

import numpy as np
from numpy.typing import NDArray

from winoforge.ir.bundle import Arrays
from winoforge.ir.geometry import Shape
from winoforge.ir.integer import Codes, Integers, IntLayer, Range
from winoforge.ir.node import Node
from winoforge.ops.draft import Draft
from winoforge.ops.op import Channels, Computed, Example, Floats, KerasSite, Tie, Width


@final
class Outputs(Computed):
    op: Literal["outputs"] = "outputs"

    joins = True
    only_last = True
    gathers_outputs = True
    in_place = True

    @classmethod
    def examples(cls) -> list[Example]:
        return [Example((3, 2, 2), {})]

    def output_shape(self, inputs: Sequence[Shape]) -> Shape:
        turns = gcd(*(shape[0] for shape in inputs))
        return (turns, 1, sum(map(prod, inputs)) // turns)

    def in_keras(self, inputs: Sequence[Any], site: KerasSite) -> Any:
        layers = site.keras.layers
        return layers.Concatenate()(
            [layers.Reshape((site.output_shape[0], 1, -1))(each) for each in inputs]
        )

    def lowered(self, draft: Draft, stored: Arrays | None) -> list[Draft]:
        turns, shapes = draft.node.output_shape[0], draft.node.input_shapes
        draft.change(input_shapes=tuple((turns, 1, prod(shape) // turns) for shape in shapes))
        return [draft]

    def width(self) -> Width:
        return "pinned"

    @classmethod
    def run_float(cls, node: Node, arrays: Arrays, maps: Sequence[Floats]) -> NDArray[Any]:
        return np.concatenate(maps, axis=3)

    @classmethod
    def run_integer(cls, layer: IntLayer, arrays: Arrays, maps: Sequence[Codes]) -> Integers:
        return np.concatenate(maps, axis=3)

    @classmethod
    def ties(cls) -> Tie:
        return "width"

    @classmethod
    def bounds(cls, node: Node, inputs: Sequence[Range]) -> Range:
        return (-np.inf, np.inf)

    @classmethod
    def passed_gains(cls, node: Node, inputs: Sequence[Channels]) -> Sequence[Channels]:
        return [np.concatenate(inputs)]
