"""Joins maps of one shape by taking a row from each in turn."""

from collections.abc import Sequence
from typing import Any, Literal, final

import numpy as np
from numpy.typing import NDArray

from winoforge.ir.bundle import Arrays
from winoforge.ir.geometry import Shape
from winoforge.ir.integer import Codes, Integers, IntLayer
from winoforge.ir.node import Node
from winoforge.ops.op import Example, Floats, KerasSite, Routing, Tensors


@final
class Interleave(Routing):
    op: Literal["interleave"] = "interleave"

    joins = True
    selects = True

    @classmethod
    def examples(cls) -> list[Example]:
        return [Example((3, 2, 4), {})]

    def output_shape(self, inputs: Sequence[Shape]) -> Shape:
        if len(set(inputs)) > 1:
            raise self.refusal(f"its inputs must have the same shape, but they are {inputs}.")
        height, width, channels = inputs[0]
        return height * len(inputs), width, channels

    def in_keras(self, inputs: Sequence[Any], site: KerasSite) -> Any:
        layers = site.keras.layers
        return layers.Reshape(site.output_shape)(layers.Concatenate(axis=2)(list(inputs)))

    @classmethod
    def run_float(cls, node: Node, arrays: Arrays, maps: Sequence[Floats]) -> NDArray[Any]:
        return np.concatenate(maps, axis=2).reshape(-1, *node.output_shape)

    @classmethod
    def run_tensors(cls, tf: Any, node: Node, arrays: Tensors, maps: Sequence[Any]) -> Any:
        return tf.reshape(tf.concat(maps, axis=2), (-1, *node.output_shape))

    @classmethod
    def run_integer(cls, layer: IntLayer, arrays: Arrays, maps: Sequence[Codes]) -> Integers:
        return np.concatenate(maps, axis=2).reshape(-1, *layer.output_shape)
