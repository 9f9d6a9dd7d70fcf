"""Lays a product's blocks out as the array reads them, runs them, and adds up what comes back."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import product as combinations
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import NDArray

from winoforge.runtime.array.device import Device, Work
from winoforge.runtime.library.planning import Plan
from winoforge.runtime.library.tiling import Tiling, program_of

Limb = NDArray[np.int16]
Sums = NDArray[Any]  # of signed integers


def sum_type(fields: int) -> str:
    return {1: "i2", 2: "i4"}.get(fields, "i8")


def multiply(device: Device, plan: Plan, left: Limb, right: Limb) -> Sums:
    """From [member][row][k] and [member][column][k] to [member][row][shift][column].

    The sums wrap at the tiling's fields. Rows of `left` that end early go on with zeros.
    """
    whole, block, tiling = plan.product, plan.block, plan.tiling
    sizes, steps = (len(left), *whole[:4]), (plan.images, *block[:4])
    cuts = [
        [slice(start, start + step) for start in range(0, size, step)]
        for size, step in zip(sizes, steps)  # noqa: B905
    ]
    program = program_of(tiling)

    def work() -> Iterator[Work]:
        for members, rows, shifts, columns, depth in combinations(*cuts):
            start = shifts.start * whole.step + depth.start
            own = left[members, rows, start : start + block.span]
            yield Work(program, _image(tiling, own, right[members, columns, depth]))

    sums = np.zeros(sizes[:4], sum_type(tiling.fields))
    for results, place in zip(device.run(work()), combinations(*cuts)):  # noqa: B905
        part = sums[place[:4]]
        part += _sums(tiling, results)[tuple(map(slice, part.shape))]
    return sums


def _image(tiling: Tiling, left: Limb, right: Limb) -> Limb:
    members, lanes = len(left), tiling.shape.lanes
    image = np.empty((members, tiling.image_words, lanes), np.int16)

    chunk, tile = tiling.chunk_words * lanes, tiling.tile_shifts * tiling.step
    span = (tiling.shift_tiles - 1) * tile + (tiling.depth_words + tiling.row_words) * lanes - chunk
    left = _padded(left, tiling.row_tiles * tiling.tile_rows, span)
    member, row, value = left.strides
    chunks = members, tiling.row_tiles, tiling.shift_tiles, tiling.segments * tiling.chunks
    counts = *chunks, tiling.tile_rows, tiling.row_words * lanes
    strides = member, row * tiling.tile_rows, value * tile, value * chunk, row, value
    image[:, : tiling.left_words].reshape(counts)[...] = as_strided(left, counts, strides)

    right = _padded(right, tiling.groups * lanes, tiling.depth_words * lanes)
    for first in range(0, right.shape[1], tiling.shape.filters):
        columns = right[:, first : first + tiling.shape.filters]
        words = columns.reshape(members, -1, tiling.depth_words, lanes).swapaxes(1, 2)
        start = tiling.left_words + first * tiling.depth_words
        image[:, start : start + words[0].size // lanes].reshape(words.shape)[...] = words
    return image.reshape(members, -1)


def _padded(values: Limb, rows: int, length: int) -> Limb:
    if values.shape[1:] == (rows, length):
        return values
    padded = np.zeros((len(values), rows, length), np.int16)
    padded[:, : values.shape[1], : values.shape[2]] = values
    return padded


def _sums(tiling: Tiling, results: NDArray[Any]) -> Sums:
    """[member][row][shift][column], with those that only fill a tile."""
    tiles = len(results), tiling.row_tiles, tiling.shift_tiles, tiling.segments, tiling.groups
    words = results.astype(np.int16, copy=False).reshape(
        *tiles, tiling.tile_rows, tiling.tile_shifts, tiling.fields, tiling.shape.lanes
    )
    sums = words[..., -1, :].astype(sum_type(tiling.fields))
    for field in reversed(range(tiling.fields - 1)):
        sums <<= 16
        sums |= words.view(np.uint16)[..., field, :]
    added = sums.sum(axis=3, dtype=sums.dtype) if tiling.segments > 1 else sums[:, :, :, 0]
    rows, shifts = tiling.row_tiles * tiling.tile_rows, tiling.shift_tiles * tiling.tile_shifts
    ordered: Sums = added.transpose(0, 1, 4, 2, 5, 3, 6).reshape(len(results), rows, shifts, -1)
    return ordered
