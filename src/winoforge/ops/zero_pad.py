"""Zeros around a map. They fold into the windows that read them, or become a 1x1 max pool."""

from collections.abc import Sequence
from typing import Any, Literal, final

from pydantic import NonNegativeInt

from winoforge.ir.bundle import Arrays
from winoforge.ir.geometry import Shape
from winoforge.ops.draft import Draft
from winoforge.ops.max_pool import MaxPool
from winoforge.ops.op import Example, KerasSite, Op, Width


@final
class ZeroPad(Op):
    op: Literal["zero_pad"] = "zero_pad"
    padding: tuple[NonNegativeInt, NonNegativeInt, NonNegativeInt, NonNegativeInt]

    @classmethod
    def examples(cls) -> list[Example]:
        return [Example((2, 3, 2), {"padding": (1, 0, 2, 1)})]

    def output_shape(self, inputs: Sequence[Shape]) -> Shape:
        (height, width, channels), (top, bottom, left, right) = inputs[0], self.padding
        return (top + height + bottom, left + width + right, channels)

    def in_keras(self, inputs: Sequence[Any], site: KerasSite) -> Any:
        return site.keras.layers.ZeroPadding2D((self.padding[:2], self.padding[2:]))(inputs[0])

    def lowered(self, draft: Draft, stored: Arrays | None) -> list[Draft]:
        draft.folds = ("padding into readers",)
        draft.change(op=MaxPool.key(), padding=self.padding, pad_with_zeros=True)
        return [draft]

    def width(self) -> Width:
        return "kept"
