"""Steps that only move values, put together from crops, joins and pads. None needs a multiplier.

A stream can be seen as a map of any shape that holds it. So a layer that acts on one axis of a map
can act on any axis of a transposition.
"""

from collections.abc import Sequence
from math import gcd, prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from winoforge.frontends.builder import Builder, Unsupported, loops_of
from winoforge.ir.geometry import Shape

MOST_PIECES = 16  # of one swap, each of which is a layer


def viewed(builder: Builder, name: str, source: str, shape: Shape) -> str:
    return source if builder.shapes[source] == shape else builder.reshape(name, source, shape)


def as_pixels(builder: Builder, source: str, channels: int) -> Shape:
    """A shape for the stream with that many channels, and with its own rows where it can be."""
    pixels = prod(builder.shapes[source]) // channels
    height = gcd(pixels, builder.shapes[source][0])
    return (height, pixels // height, channels)


def padded(builder: Builder, name: str, source: str, cells: Sequence[Sequence[int]]) -> str:
    """With zeros before and after the height, the width and the channels. Below zero, it cuts."""
    cuts = {
        axis: slice(max(-before, 0), min(after, 0) or None)
        for axis, (before, after) in enumerate(cells)
    }
    rows, columns, (before, after) = ([max(count, 0) for count in sides] for sides in cells)
    grows = any((*rows, *columns, before, after))
    source = builder.crop(f"{name}/crop" if grows else name, source, cuts)
    if before or after:  # each pixel is seen as a row, whose columns are a few channels each
        height, width, channels = builder.shapes[source]
        few = gcd(channels, before, after)
        source = builder.reshape(f"{name}/in", source, (height * width, channels // few, few))
        own = f"{name}/channels" if any((*rows, *columns)) else name
        source = builder.add("zero_pad", own, source, padding=(0, 0, before // few, after // few))
        source = builder.reshape(f"{name}/out", source, (height, width, before + channels + after))
    if any((*rows, *columns)):
        source = builder.add("zero_pad", name, source, padding=(*rows, *columns))
    return source


def blocks_moved(
    builder: Builder, name: str, source: str, side: int, to_space: bool, planes: bool = False
) -> str:
    """Depth to space, which spreads a pixel's channels over a square block, or its inverse.

    A pixel's channels run by row, by column and by channel of the block or, with `planes`, by
    channel first.
    """
    height, width, channels = builder.shapes[source]
    places = np.arange(height * width * channels, dtype=np.int32)
    if not 0 < side <= MOST_PIECES or (
        channels % side**2 if to_space else height % side + width % side
    ):
        raise Unsupported(
            f"blocks of {side} by {side} must fit its input {builder.shapes[source]} exactly, and "
            f"have sides of at most {MOST_PIECES}."
        )
    if not to_space:
        shape = (height // side, width // side, channels * side**2)
        places = places.reshape(shape[0], side, shape[1], side, -1).swapaxes(1, 2)
    else:
        shape = (height * side, width * side, channels // side**2)
        if planes:
            places = np.moveaxis(places.reshape(height, width, -1, side, side), 2, 4)
        places = places.reshape(height, width, side, side, -1).swapaxes(1, 2)
    if not (moved := reordered(builder, name, source, places)):
        raise Unsupported(f"blocks of {side} by {side} would take too many layers to move.")
    return viewed(builder, f"{name}/out", moved, shape)


def reordered(builder: Builder, name: str, source: str, places: NDArray[Any]) -> str | None:
    """A stream of the values at those places. None unless a few swaps of axes give it."""
    if (loops := loops_of(places)) is None:
        return None
    if (source, loops) not in builder.reordered:
        axes, result = sorted(loops, key=lambda loop: -loop[1]), source
        for place, axis in enumerate(loops):
            counts, found = [count for count, _ in axes], axes.index(axis)
            outer, inner = prod(counts[place:found]), counts[found]
            if min(outer, inner) > MOST_PIECES:
                return None
            if found > place:
                result = _swapped(builder, name, result, outer, inner, prod(counts[found + 1 :]))
                axes.insert(place, axes.pop(found))
        builder.reordered[source, loops] = result
    return builder.reordered[source, loops]


def _swapped(builder: Builder, name: str, source: str, outer: int, inner: int, run: int) -> str:
    """From [...][outer][inner][run] to [...][inner][outer][run], by cutting the shorter axis."""
    count, length = sorted((outer, inner))
    by_outer = outer <= inner
    size = length * run if by_outer else run
    whole = viewed(builder, f"{name}/in", source, as_pixels(builder, source, count * size))
    pieces = []
    for number in range(count):
        part = f"{name}/{number + 1}"
        piece = builder.crop(part, whole, {2: slice(number * size, (number + 1) * size)})
        rows = (prod(builder.shapes[piece]) // (length * run), length, run)
        shape = as_pixels(builder, piece, run) if by_outer else rows
        pieces.append(viewed(builder, f"{part}/out", piece, shape))
    return builder.add("concat" if by_outer else "interleave", name, *pieces)
