"""Where a quantised file rounds a tensor. It folds into its producer, or is a 1x1 depthwise node.

Without a grid it changes no value, and is always a node. That parts the number formats of the
tensors before and after it, and takes in any rescaling that follows.
"""

from collections.abc import Sequence
from typing import Any, Literal, final

import numpy as np

from winoforge.ir.bundle import Arrays
from winoforge.ir.geometry import Shape
from winoforge.ir.grid import Grid, Stored
from winoforge.ops.depthwise import as_affine
from winoforge.ops.draft import Draft
from winoforge.ops.op import Example, KerasSite, Op, Width


@final
class Requantize(Op):
    op: Literal["requantize"] = "requantize"
    grid: Grid | None = None

    in_place = True

    @classmethod
    def examples(cls) -> list[Example]:
        grid = {"step": 0.003, "least": -100, "most": 155, "bits": 8, "rounding": "none"}
        return [Example((2, 3, 4), {}), Example((3, 2, 2), {"grid": grid})]

    def output_shape(self, inputs: Sequence[Shape]) -> Shape:
        return inputs[0]

    def check(self, shape: Shape) -> None:
        if self.grid and not 0 < self.grid.most - self.grid.least < 1 << self.grid.bits:
            raise self.refusal("its grid must have at least two values, and fit in its bits.")

    def in_keras(self, inputs: Sequence[Any], site: KerasSite) -> Any:
        x, grid, ops = inputs[0], self.grid, site.keras.ops
        if grid is None:
            return site.keras.layers.Identity()(x)
        x = ops.clip(x, *grid.range)
        if not grid.rounds:
            return x
        if grid.rounding == "sign":
            rounded = ops.where(x >= 0, grid.step, -grid.step)
        else:
            whole = ops.floor if grid.rounding == "down" else ops.round
            rounded = whole(x / grid.step) * grid.step
        return x + ops.stop_gradient(rounded - x)

    def lowered(self, draft: Draft, stored: Arrays | None) -> list[Draft]:
        draft.change(stored=Stored(grid=self.grid))
        draft.folds = ("grid into producer",) if self.grid else ()
        ones = None if stored is None else np.ones(draft.node.output_shape[2])
        return [as_affine(draft, ones, None if ones is None else 0 * ones)]

    def width(self) -> Width:
        return "kept"

    def incidental(self) -> bool:
        return True
