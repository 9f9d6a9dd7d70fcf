"""A final softmax along the channels. It needs no node: where it is wanted, the host applies it."""

from collections.abc import Sequence
from typing import Any, Literal, final

from winoforge.ir.bundle import Arrays
from winoforge.ir.geometry import Shape
from winoforge.ops.draft import Draft
from winoforge.ops.op import Example, KerasSite, Op, Width


@final
class Softmax(Op):
    op: Literal["softmax"] = "softmax"
    logarithm: bool = False  # of the result

    only_last = True
    in_place = True

    @classmethod
    def examples(cls) -> list[Example]:
        return [Example((1, 1, 6), {})]

    def output_shape(self, inputs: Sequence[Shape]) -> Shape:
        return inputs[0]

    def in_keras(self, inputs: Sequence[Any], site: KerasSite) -> Any:
        return site.keras.layers.Identity()(inputs[0])

    def lowered(self, draft: Draft, stored: Arrays | None) -> list[Draft]:
        return []

    def left_to_host(self, shape: Shape) -> dict[str, Any]:
        return {"softmax": shape[2], "logarithm": self.logarithm}

    def width(self) -> Width:
        return "kept"
