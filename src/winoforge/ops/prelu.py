"""A rectifier with trained slopes below zero. It becomes `x + (1 - slope) * relu(-x)`.

That is two 1x1 depthwise nodes and an add, so two products a value, for slopes of any size and
sign. Values above zero pass the products by, and are not rounded again.
"""

from collections.abc import Sequence
from math import prod
from typing import Any, Literal, final

import numpy as np

from winoforge.ir.bundle import Arrays
from winoforge.ir.geometry import Shape
from winoforge.ir.names import unused_name
from winoforge.ops.add import Add
from winoforge.ops.depthwise import as_affine
from winoforge.ops.draft import Draft
from winoforge.ops.op import Channels, Example, KerasSite, Op, Pair, Width

_FIRST_SLOPE = 0.25  # as in He et al., 2015


@final
class Prelu(Op):
    """Its array `slope` is [rows][columns][channels]."""

    op: Literal["prelu"] = "prelu"
    positions: Pair = (1, 1)  # rows and columns with slopes of their own; 1 where all share

    in_place = True

    @classmethod
    def examples(cls) -> list[Example]:
        return [Example((3, 4, 5), {}), Example((3, 2, 2), {"positions": (3, 1)})]

    def output_shape(self, inputs: Sequence[Shape]) -> Shape:
        height, width, _ = inputs[0]
        if self.positions[0] not in (1, height) or self.positions[1] not in (1, width):
            raise self.refusal(
                f"positions is {list(self.positions)}, but its input is {height}x{width}. Each "
                "must be the input's size, or 1 to share the slopes along that side."
            )
        return inputs[0]

    def array_shapes(self, channels: int) -> dict[str, tuple[int, ...]]:
        return {"slope": (*self.positions, channels)}

    def in_keras(self, inputs: Sequence[Any], site: KerasSite) -> Any:
        shared = [axis for axis, size in enumerate(self.positions, start=1) if size == 1]
        first = site.keras.initializers.Constant(_FIRST_SLOPE)
        return site.keras.layers.PReLU(first, shared_axes=shared, name=site.name)(inputs[0])

    def lowered(self, draft: Draft, stored: Arrays | None) -> list[Draft]:
        source, shape = draft.node.inputs[0], draft.node.output_shape
        # Where slopes differ by position, every value counts as a channel.
        spread = shape if self.positions == (1, 1) else (1, 1, prod(shape))
        below = _product(draft, "below", source, shape, None if stored is None else -1.0)
        below.change(activation="relu")
        below.reshaped = draft.reshaped
        gains = None
        if stored is not None:
            gains = 1 - stored["slope"]
            gains = (gains if spread == shape else np.broadcast_to(gains, shape)).ravel()
        lift = _product(draft, "lift", below.node.name, spread, gains)
        lift.reshaped = self.positions != (1, 1)
        draft.change(op=Add.key(), inputs=(source, lift.node.name), input_shapes=(shape, shape))
        return [below, lift, draft]

    def width(self) -> Width:
        return "kept"

    def incidental(self) -> bool:
        return True

    def inherited_arrays(self, arrays: Arrays, inputs: Channels, outputs: Channels) -> Arrays:
        return {"slope": arrays["slope"][..., outputs]}


def _product(whole: Draft, part: str, source: str, shape: Shape, gains: Any) -> Draft:
    """A node that multiplies each channel by its gain. `gains` is None if there are no arrays."""
    name = unused_name(f"{whole.node.name}/{part}", whole.taken)
    whole.taken.add(name)
    draft = Draft(whole.node, whole.taken)
    draft.change(name=name, inputs=(source,), input_shapes=(shape,), output_shape=shape)
    zeros = np.zeros(shape[2])
    return as_affine(draft, None if gains is None else zeros + gains, zeros)
