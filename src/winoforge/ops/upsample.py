"""Nearest-neighbour upsampling: each pixel becomes a block of `factor` copies."""

from collections.abc import Sequence
from typing import Any, Literal, final

from numpy.typing import NDArray

from winoforge.ir.bundle import Arrays
from winoforge.ir.geometry import Shape
from winoforge.ir.integer import Codes, Integers, IntLayer
from winoforge.ir.node import Node
from winoforge.ops.op import Example, Floats, KerasSite, Pair, Routing, Tensors


@final
class Upsample(Routing):
    op: Literal["upsample"] = "upsample"
    factor: Pair

    selects = True

    @classmethod
    def examples(cls) -> list[Example]:
        return [
            Example((3, 4, 6), {"factor": (2, 2)}),
            Example((2, 3, 1), {"factor": (3, 1)}),
            Example((4, 1, 2), {"factor": (1, 3)}),
        ]

    def output_shape(self, inputs: Sequence[Shape]) -> Shape:
        height, width, channels = inputs[0]
        return (height * self.factor[0], width * self.factor[1], channels)

    def in_keras(self, inputs: Sequence[Any], site: KerasSite) -> Any:
        return site.keras.layers.UpSampling2D(self.factor)(inputs[0])

    @classmethod
    def run_float(cls, node: Node, arrays: Arrays, maps: Sequence[Floats]) -> NDArray[Any]:
        return _repeated(node, maps[0])

    @classmethod
    def run_tensors(cls, tf: Any, node: Node, arrays: Tensors, maps: Sequence[Any]) -> Any:
        return tf.image.resize(maps[0], node.output_shape[:2], "nearest")

    @classmethod
    def run_integer(cls, layer: IntLayer, arrays: Arrays, maps: Sequence[Codes]) -> Integers:
        return _repeated(layer, maps[0])


def factors(node: Node) -> tuple[int, int]:
    given, made = node.input_shape, node.output_shape
    return made[0] // given[0], made[1] // given[1]


def _repeated(node: Node, x: NDArray[Any]) -> NDArray[Any]:
    rows, columns = factors(node)
    return x.repeat(rows, axis=1).repeat(columns, axis=2)
