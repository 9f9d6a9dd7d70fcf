"""Dropout, which acts in training only and so needs no node."""

from collections.abc import Sequence
from typing import Any, Literal, final

from pydantic import Field

from winoforge.ir.bundle import Arrays
from winoforge.ir.geometry import Shape
from winoforge.ops.draft import Draft
from winoforge.ops.op import Example, KerasSite, Op, Width


@final
class Dropout(Op):
    op: Literal["dropout"] = "dropout"
    rate: float = Field(ge=0, lt=1)

    in_place = True

    @classmethod
    def examples(cls) -> list[Example]:
        return [Example((1, 1, 6), {"rate": 0.5})]

    def output_shape(self, inputs: Sequence[Shape]) -> Shape:
        return inputs[0]

    def in_keras(self, inputs: Sequence[Any], site: KerasSite) -> Any:
        return site.keras.layers.Dropout(self.rate, seed=site.seed)(inputs[0])

    def lowered(self, draft: Draft, stored: Arrays | None) -> list[Draft]:
        return []

    def width(self) -> Width:
        return "kept"

    def incidental(self) -> bool:
        return True
