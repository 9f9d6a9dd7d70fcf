"""A matrix product along the channels. Its `kernel` array is [cin][units]."""

from collections.abc import Sequence
from typing import Any, Literal, final

from pydantic import PositiveInt

from winoforge.ir.bundle import Arrays
from winoforge.ir.geometry import Shape
from winoforge.ir.node import Node
from winoforge.ops.conv import Conv
from winoforge.ops.draft import Draft
from winoforge.ops.matrix import Matrix
from winoforge.ops.op import Example, KerasSite


@final
class Dense(Matrix):
    op: Literal["dense"] = "dense"
    units: PositiveInt

    width_option = "units"

    @classmethod
    def examples(cls) -> list[Example]:
        return [Example((1, 1, 12), {"units": 5}), Example((3, 2, 4), {"units": 2, "bias": False})]

    def output_shape(self, inputs: Sequence[Shape]) -> Shape:
        return (*inputs[0][:2], self.units)

    def kernel_shape(self, channels: int) -> tuple[int, ...]:
        return (channels, self.units)

    def outputs(self, channels: int) -> int:
        return self.units

    def in_keras(self, inputs: Sequence[Any], site: KerasSite) -> Any:
        options = self.keras_options(site, "kernel_initializer")
        return site.keras.layers.Dense(self.units, **options)(inputs[0])

    def lowered(self, draft: Draft, stored: Arrays | None) -> list[Draft]:
        return [self.with_arrays(draft, stored)]

    @classmethod
    def simplest(cls, node: Node) -> Node:
        """On more than one pixel it is a 1x1 convolution."""
        if node.input_shape[:2] == (1, 1) and not any(node.padding):
            return node
        return node.model_copy(update={"op": Conv.key()})
