"""Bilinear upsampling. A node stretches one axis, and the rows go first.

Output j lies between the inputs `newer[j] - 1` and `newer[j]`, and takes `share[j]` of the older.
In integers, with f = `fraction_bits`, it is
`(older * share + newer * (2**f - share) + 2**f // 2) >> f`.
"""

from collections.abc import Sequence
from math import gcd
from typing import Any, Literal, final

import numpy as np
from numpy.typing import NDArray

from winoforge.ir.bundle import Arrays
from winoforge.ir.geometry import Shape
from winoforge.ir.integer import Codes, Integers, IntLayer
from winoforge.ir.node import Node
from winoforge.ops.draft import Draft
from winoforge.ops.op import Example, Floats, KerasSite, Pair, Routing, Tensors

# Where the outputs lie among the inputs: with their cells' edges, their outermost centres, or just
# their first centres together.
Grid = Literal["half_pixel", "align_corners", "asymmetric"]
Counts = NDArray[np.int64]

_MOST_FRACTION_BITS = 12


@final
class Bilinear(Routing):
    op: Literal["bilinear"] = "bilinear"
    factor: Pair | None = None
    size: Pair | None = None  # of the output, in place of a factor
    grid: Grid = "half_pixel"

    @classmethod
    def examples(cls) -> list[Example]:
        return [
            Example((3, 4, 6), {"factor": (2, 2)}),
            Example((3, 2, 2), {"factor": (3, 1), "grid": "align_corners"}),
            Example((2, 5, 1), {"size": (2, 8), "grid": "asymmetric"}),
        ]

    def output_shape(self, inputs: Sequence[Shape]) -> Shape:
        height, width, channels = inputs[0]
        if self.factor and not self.size:
            return height * self.factor[0], width * self.factor[1], channels
        if self.factor or not self.size:
            raise self.refusal("give it either a `factor` or a `size`.")
        if self.size[0] < height or self.size[1] < width:
            raise self.refusal(
                f"it would shrink {height}x{width} to {self.size[0]}x{self.size[1]}, but only "
                "upsampling is supported. Use a pool."
            )
        return (*self.size, channels)

    def in_keras(self, inputs: Sequence[Any], site: KerasSite) -> Any:
        x, ops = inputs[0], site.keras.ops
        for axis in (0, 1):
            newer, parts, whole = _places(
                site.input_shape[axis], site.output_shape[axis], self.grid
            )
            a, b = (ops.take(x, at, axis + 1) for at in (np.maximum(newer - 1, 0), newer))
            x = b + (a - b) * _along(axis, parts / whole).astype(np.float32)[None]
        return x

    def lowered(self, draft: Draft, stored: Arrays | None) -> list[Draft]:
        node, given, made = draft.node, draft.node.input_shape, draft.node.output_shape
        draft.change(grid=self.grid)
        if given[0] == made[0] or given[1] == made[1]:
            return [draft]
        taller = (made[0], *given[1:])
        rows = draft.part("rows", node.op, node.inputs, [given], taller)
        rows.change(grid=self.grid)
        draft.change(inputs=(rows.node.name,), input_shapes=(taller,))
        return [rows, draft]

    @classmethod
    def run_float(cls, node: Node, arrays: Arrays, maps: Sequence[Floats]) -> NDArray[Any]:
        (_, parts, whole), (older, newer) = places(node), _neighbours(node, maps[0])
        return np.asarray(newer + (older - newer) * _along(axis_of(node), parts / whole))

    @classmethod
    def run_tensors(cls, tf: Any, node: Node, arrays: Tensors, maps: Sequence[Any]) -> Any:
        (at, parts, whole), axis = places(node), axis_of(node)
        older, newer = (tf.gather(maps[0], i, axis=axis + 1) for i in (np.maximum(at - 1, 0), at))
        return newer + (older - newer) * _along(axis, parts / whole).astype(np.float32)

    @classmethod
    def run_integer(cls, layer: IntLayer, arrays: Arrays, maps: Sequence[Codes]) -> Integers:
        older, newer = _neighbours(layer, maps[0].astype(np.int64))
        bits, share = fraction_bits(layer), _along(axis_of(layer), shares(layer))
        return np.asarray(newer + (((older - newer) * share + (1 << bits) // 2) >> bits))


def axis_of(node: Node) -> int:
    return int(node.input_shape[0] == node.output_shape[0])


def places(node: Node) -> tuple[Counts, Counts, int]:
    """For each output its newer input, and the older one's share as parts of a whole."""
    axis = axis_of(node)
    return _places(node.input_shape[axis], node.output_shape[axis], node.grid)


def fraction_bits(layer: IntLayer) -> int:
    """Enough for every share to be exact, if they can be."""
    whole, most = places(layer)[2], min(layer.input_format.bits + 1, _MOST_FRACTION_BITS)
    return min(max(whole.bit_length() - 1, 1), most) if whole.bit_count() == 1 else most


def shares(layer: IntLayer) -> Counts:
    (_, parts, whole), one = places(layer), 1 << fraction_bits(layer)
    return np.minimum((2 * parts * one + whole) // (2 * whole), one - 1)


def _places(given: int, made: int, grid: str) -> tuple[Counts, Counts, int]:
    step, first, whole = {
        "half_pixel": (2 * given, given - made, 2 * made),
        "align_corners": (given - 1, 0, max(made - 1, 1)),
        "asymmetric": (given, 0, made),
    }[grid]
    place = np.clip(np.arange(made) * step + first, 0, (given - 1) * whole)
    parts = -place % whole
    common = gcd(int(np.gcd.reduce(parts)), whole)
    return (place + parts) // whole, parts // common, whole // common


def _neighbours(node: Node, x: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    newer, axis = places(node)[0], axis_of(node) + 1
    return x.take(np.maximum(newer - 1, 0), axis), x.take(newer, axis)


def _along(axis: int, values: NDArray[Any]) -> NDArray[Any]:
    """Shaped to multiply a map."""
    return values.reshape((-1, 1, 1) if axis == 0 else (1, -1, 1))
