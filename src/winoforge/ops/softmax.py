"""A final softmax. Scores are taken before it, in training too, so it needs no node."""

from collections.abc import Sequence
from typing import Any, Literal, final

from winoforge.ir.bundle import Arrays
from winoforge.ir.geometry import Shape
from winoforge.ops.draft import Draft
from winoforge.ops.op import Example, KerasSite, Op, Width


@final
class Softmax(Op):
    op: Literal["softmax"] = "softmax"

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

    def width(self) -> Width:
        return "kept"
