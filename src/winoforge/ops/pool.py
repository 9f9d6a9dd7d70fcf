"""What the pools have in common."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

from winoforge.ir.bundle import Arrays
from winoforge.ir.geometry import Shape
from winoforge.ir.integer import IntLayer
from winoforge.ir.node import Node
from winoforge.ops.draft import Draft
from winoforge.ops.op import (
    Example,
    KerasSite,
    Pair,
    Routing,
)
from winoforge.ops.sliding import Sliding


class GlobalPool(Routing):
    @classmethod
    def examples(cls) -> list[Example]:
        return [Example((5, 3, 4), {}), Example((2, 2, 1), {})]

    def output_shape(self, inputs: Sequence[Shape]) -> Shape:
        return (1, 1, inputs[0][2])


class Pool(Sliding, Routing):
    stride: Pair
    pad_with_zeros: bool = False  # padded cells count as zeros; otherwise they take no part

    @classmethod
    @abstractmethod
    def over_whole_map(cls) -> type[GlobalPool]: ...

    @classmethod
    def examples(cls) -> list[Example]:
        window = {"kernel": (3, 2), "stride": (2, 1)}
        return [
            Example((6, 4, 2), {"kernel": (2, 2), "stride": (2, 2)}),
            Example((5, 4, 3), {**window, "padding": "same"}),
            Example((5, 4, 1), {**window, "padding": (1, 2, 0, 1), "pad_with_zeros": True}),
        ]

    def output_shape(self, inputs: Sequence[Shape]) -> Shape:
        return (*self.output_map(inputs[0]), inputs[0][2])

    def check(self, shape: Shape) -> None:
        super().check(shape)
        if isinstance(self.padding, str) or self.pad_with_zeros:
            return
        if any(pad >= self.kernel[side // 2] for side, pad in enumerate(self.padding)):
            raise self.refusal(
                f"padding {self.padding} leaves a window with no cell of the map. Pad by less "
                "than the kernel."
            )

    def keras_padded(self, x: Any, site: KerasSite, filler: float = 0.0) -> Any:
        pads = self.pads(site.input_shape)
        return site.keras.ops.pad(x, ((0, 0), pads[:2], pads[2:], (0, 0)), constant_values=filler)

    def lowered(self, draft: Draft, stored: Arrays | None) -> list[Draft]:
        draft.change(pad_with_zeros=self.pad_with_zeros)
        return super().lowered(draft, stored)

    @classmethod
    def zero_padded(cls, draft: Draft) -> dict[str, Any] | None:
        return {"pad_with_zeros": True} if draft.node.pad_with_zeros or not draft.padded else None

    @classmethod
    def simplest(cls, node: Node) -> Node:
        """A pool over a whole map needs no line buffer."""
        if node.kernel != node.input_shape[:2] or any(node.padding):
            return node
        window = {"kernel": (1, 1), "stride": (1, 1), "pad_with_zeros": False}
        return node.model_copy(update={"op": cls.over_whole_map().key(), **window})


def mean_offset(layer: IntLayer) -> int:
    """What sets the zero point right, in a mean with fraction bits."""
    return layer.output_format.zero_point - (layer.input_format.zero_point << layer.fraction_bits)
