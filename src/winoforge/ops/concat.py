"""Joins maps along their channels."""

from collections.abc import Sequence
from typing import Any, Literal, final

import numpy as np
from numpy.typing import NDArray

from winoforge.ir.bundle import Arrays
from winoforge.ir.geometry import Shape
from winoforge.ir.integer import Codes, Integers, IntLayer
from winoforge.ir.node import Node
from winoforge.ops.op import Channels, Example, Floats, KerasSite, Routing, Tensors, Width


@final
class Concat(Routing):
    op: Literal["concat"] = "concat"

    joins = True
    selects = True

    @classmethod
    def examples(cls) -> list[Example]:
        return [Example((3, 2, 2), {})]

    def output_shape(self, inputs: Sequence[Shape]) -> Shape:
        if len({shape[:2] for shape in inputs}) > 1:
            raise self.refusal(
                f"its inputs must have the same height and width, but they are {inputs}."
            )
        return (*inputs[0][:2], sum(shape[2] for shape in inputs))

    def in_keras(self, inputs: Sequence[Any], site: KerasSite) -> Any:
        return site.keras.layers.Concatenate()(list(inputs))

    def width(self) -> Width:
        return "derived"

    def inherited_channels(
        self, inputs: Sequence[Channels], before: Sequence[Shape], after: Sequence[Shape]
    ) -> Channels | None:
        starts = np.cumsum([0, *(shape[2] for shape in before)])
        return np.concatenate([start + kept for start, kept in zip(starts, inputs, strict=False)])

    @classmethod
    def run_float(cls, node: Node, arrays: Arrays, maps: Sequence[Floats]) -> NDArray[Any]:
        return np.concatenate(maps, axis=3)

    @classmethod
    def run_tensors(cls, tf: Any, node: Node, arrays: Tensors, maps: Sequence[Any]) -> Any:
        return tf.concat(maps, axis=3)

    @classmethod
    def run_integer(cls, layer: IntLayer, arrays: Arrays, maps: Sequence[Codes]) -> Integers:
        return np.concatenate(maps, axis=3)

    @classmethod
    def passed_gains(cls, node: Node, inputs: Sequence[Channels]) -> Sequence[Channels]:
        return [np.concatenate(inputs)]
