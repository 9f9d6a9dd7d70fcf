"""`x * scale + offset`. It folds into a neighbour, or becomes a 1x1 depthwise layer."""

from collections.abc import Sequence
from typing import Any, Literal, final

import numpy as np

from winoforge.ir.bundle import Arrays
from winoforge.ir.geometry import Shape
from winoforge.ops.depthwise import as_affine
from winoforge.ops.draft import Draft
from winoforge.ops.op import Example, KerasSite, Op, Width


@final
class Rescale(Op):
    op: Literal["rescale"] = "rescale"
    scale: tuple[float, ...]  # one value, or one for each channel
    offset: tuple[float, ...] = (0.0,)

    @classmethod
    def examples(cls) -> list[Example]:
        return [Example((2, 3, 2), {"scale": (2.0, -0.5), "offset": (0.25,)})]

    def output_shape(self, inputs: Sequence[Shape]) -> Shape:
        return inputs[0]

    def check(self, shape: Shape) -> None:
        if not {len(self.scale), len(self.offset)} <= {1, shape[2]}:
            raise self.refusal(
                f"scale and offset each take one value, or {shape[2]}: one a channel."
            )

    def in_keras(self, inputs: Sequence[Any], site: KerasSite) -> Any:
        return site.keras.layers.Rescaling(list(self.scale), list(self.offset))(inputs[0])

    def lowered(self, draft: Draft, stored: Arrays | None) -> list[Draft]:
        draft.folds = ("affine into producer", "affine into readers")
        draft.shifts = any(self.offset)
        draft.uniform = len(self.scale) == len(self.offset) == 1
        if stored is None:
            return [as_affine(draft, None, None)]
        channels = draft.node.output_shape[2]
        return [as_affine(draft, np.resize(self.scale, channels), np.resize(self.offset, channels))]

    def width(self) -> Width:
        return "pinned" if max(len(self.scale), len(self.offset)) > 1 else "kept"
