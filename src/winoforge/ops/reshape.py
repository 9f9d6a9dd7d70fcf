"""Another shape for the same values, in the same height-width-channel order. It needs no node."""

from collections.abc import Sequence
from math import prod
from typing import Any, Literal, final

import numpy as np

from winoforge.ir.bundle import Arrays
from winoforge.ir.geometry import Shape
from winoforge.ops.draft import Draft
from winoforge.ops.op import Channels, Example, KerasSite, Op, Width


@final
class Reshape(Op):
    op: Literal["reshape"] = "reshape"
    shape: Shape | None = None  # none means flatten

    in_place = True
    reshapes = True

    @classmethod
    def examples(cls) -> list[Example]:
        return [Example((2, 3, 4), {}), Example((2, 3, 4), {"shape": (4, 1, 6)})]

    @property
    def flattens(self) -> bool:
        return self.shape is None or self.shape[:2] == (1, 1)

    def output_shape(self, inputs: Sequence[Shape]) -> Shape:
        shape = self.shape or (1, 1, prod(inputs[0]))
        if prod(shape) != prod(inputs[0]):
            raise self.refusal(
                f"cannot reshape {inputs[0]} to {shape}. Both must hold the same number of values."
            )
        return shape

    def in_keras(self, inputs: Sequence[Any], site: KerasSite) -> Any:
        return site.keras.layers.Reshape(site.output_shape)(inputs[0])

    def lowered(self, draft: Draft, stored: Arrays | None) -> list[Draft]:
        return []

    def width(self) -> Width:
        return "derived" if self.flattens else "pinned"

    def incidental(self) -> bool:
        return self.flattens

    def resizable(self) -> Op:
        return self.model_copy(update={"shape": None}) if self.flattens else self

    def inherited_channels(
        self, inputs: Sequence[Channels], before: Sequence[Shape], after: Sequence[Shape]
    ) -> Channels | None:
        if self.shape and not self.flattens:
            return np.arange(self.shape[2])
        height, width, channels = before[0]
        if (height, width) != after[0][:2]:
            return None
        return (np.arange(height * width)[:, None] * channels + inputs[0]).ravel()
