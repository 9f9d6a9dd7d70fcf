"""A layer's trained values, in the order in which its stages step through them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from winoforge.ir.bundle import Arrays
from winoforge.pipeline.design import Design
from winoforge.pipeline.rom_layout import RomShape, rom_shapes
from winoforge.pipeline.stages import Stages
from winoforge.pipeline.winograd import WINOGRAD

Integers = NDArray[np.int64]


@dataclass(frozen=True)
class Rom:
    shape: RomShape
    fields: tuple[Integers, ...]  # each [depth][lanes]

    def hex_words(self) -> list[str]:
        """Each field in two's complement."""
        bits = np.concatenate(
            [
                np.unpackbits(
                    values.astype("<i8")[..., None].view(np.uint8), -1, width, bitorder="little"
                )
                for values, width in zip(self.fields, self.shape.field_bits, strict=True)
            ],
            axis=-1,
        )
        words = np.packbits(bits.reshape(self.shape.depth, -1), axis=1, bitorder="little")
        digits = (self.shape.width + 3) // 4
        return [word[::-1].tobytes().hex()[-digits:] for word in words]


def roms(design: Design, arrays: Arrays) -> dict[str, Rom]:
    """By the names of `rom_shapes`. See `_weights_by_step` for the order of the weights."""
    stages = Stages.of(design)
    contents = {}
    for name, shape in rom_shapes(stages).items():
        if name == "weights":
            fields = [_weights_by_step(stages, arrays["weights"].astype(np.int64))]
        else:
            keys = ("bias", "shift") if name == "requantize" else ("base", "slope")
            fields = [arrays[key].astype(np.int64) for key in keys[: len(shape.field_bits)]]
        contents[name] = Rom(shape, tuple(f.reshape(shape.depth, shape.lanes) for f in fields))
    return contents


def _weights_by_step(stages: Stages, weights: Integers) -> Integers:
    """Words are ordered by the loops' groups, and lanes within a word by their members.

    algorithm   words                                lanes
    direct      [filter][channel][row][column]       [filter][row][column][channel]
    depthwise   [channel][row][column]               [channel][multiple][row][column]
    Winograd    [filter][element][channel]           [element][filter][channel]
    """
    unroll = stages.unroll
    height, width, channels, filters = weights.shape
    inner = (
        channels // unroll.channels,
        unroll.channels,
        filters // unroll.filters,
        unroll.filters,
    )
    if stages.algorithm in WINOGRAD:
        transform = np.array(stages.winograd.weight_transform)
        tiles = np.einsum("ia,abcf,jb->ijcf", transform, weights, transform, optimize=True)
        by_group: Integers = tiles.reshape(-1, unroll.elements, *inner)
        return by_group.transpose(4, 0, 2, 1, 5, 3)
    taps = (height // unroll.rows, unroll.rows, width // unroll.columns, unroll.columns)
    grouped = weights.reshape(*taps, *inner)
    if stages.algorithm == "depthwise":
        return grouped.transpose(6, 4, 0, 2, 5, 7, 1, 3)
    return grouped.transpose(6, 4, 0, 2, 7, 1, 3, 5)
