"""A part of a map: Python's `start:stop:step` on each axis. A split is a crop for each piece."""

from collections.abc import Sequence
from typing import Any, Literal, final

import numpy as np
from numpy.typing import NDArray

from winoforge.ir.bundle import Arrays
from winoforge.ir.geometry import Shape, as_shape
from winoforge.ir.integer import Codes, Integers, IntLayer
from winoforge.ir.node import Node
from winoforge.ops.draft import Draft
from winoforge.ops.op import Channels, Example, Floats, KerasSite, Routing, Tensors, Width

# Start, stop and perhaps a step. Below zero they count from the end, and None is the end itself.
Cut = tuple[int | None, int | None] | tuple[int | None, int | None, int]
WHOLE: Cut = (None, None)


@final
class Crop(Routing):
    op: Literal["crop"] = "crop"
    rows: Cut = WHOLE
    columns: Cut = WHOLE
    channels: Cut = WHOLE

    selects = True

    @classmethod
    def examples(cls) -> list[Example]:
        return [
            Example((5, 6, 4), {"rows": (1, -2), "columns": (2, None)}),
            Example((2, 3, 8), {"channels": (2, 6)}),
            Example((7, 5, 6), {"rows": (1, 7, 3), "columns": (0, 5, 2), "channels": (1, 6, 2)}),
        ]

    def output_shape(self, inputs: Sequence[Shape]) -> Shape:
        return as_shape([len(kept) for kept in self._kept(inputs[0])])

    def _kept(self, shape: Shape) -> list[range]:
        kept = []
        for axis, size in zip(("rows", "columns", "channels"), shape, strict=True):
            cut = getattr(self, axis)
            if min(cut[2:], default=1) < 1:
                raise self.refusal(f"the step of its {axis} is {cut[2]}, but must be 1 or more.")
            kept.append(range(size)[slice(*cut)])
            if not kept[-1]:
                raise self.refusal(f"{list(cut)} keeps none of its input's {size} {axis}.")
        return kept

    def in_keras(self, inputs: Sequence[Any], site: KerasSite) -> Any:
        cuts = (slice(k.start, k.stop, k.step) for k in self._kept(site.input_shape))
        return inputs[0][(slice(None), *cuts)]

    def lowered(self, draft: Draft, stored: Arrays | None) -> list[Draft]:
        kept = self._kept(draft.node.input_shape)
        draft.change(
            origin=tuple(each.start for each in kept),
            spacing=tuple(each.step if len(each) > 1 else 1 for each in kept),
        )
        return [draft]

    def width(self) -> Width:
        return "kept" if self.channels == WHOLE else "pinned"

    def inherited_channels(
        self, inputs: Sequence[Channels], before: Sequence[Shape], after: Sequence[Shape]
    ) -> Channels | None:
        return inputs[0] if self.channels == WHOLE else np.arange(len(self._kept(after[0])[2]))

    @classmethod
    def run_float(cls, node: Node, arrays: Arrays, maps: Sequence[Floats]) -> NDArray[Any]:
        return maps[0][(slice(None), *slices(node))]

    @classmethod
    def run_tensors(cls, tf: Any, node: Node, arrays: Tensors, maps: Sequence[Any]) -> Any:
        return maps[0][(slice(None), *slices(node))]

    @classmethod
    def run_integer(cls, layer: IntLayer, arrays: Arrays, maps: Sequence[Codes]) -> Integers:
        return maps[0][(slice(None), *slices(layer))]

    @classmethod
    def passed_gains(cls, node: Node, inputs: Sequence[Channels]) -> Sequence[Channels]:
        return [inputs[0][slices(node)[2]]]


def slices(node: Node) -> list[slice]:
    """Of the rows, columns and channels. Each stops just behind the last that it keeps."""
    axes = zip(node.origin, node.output_shape, node.spacing, strict=True)
    return [slice(start, start + (count - 1) * step + 1, step) for start, count, step in axes]
