"""The ways in which passes can compute a stage's convolution, and the weights that each takes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from winoforge.array.stage import Pair, Stage, Window
from winoforge.array.views import Plane
from winoforge.ir.geometry import ceil_div
from winoforge.runtime.array.instructions import Mode
from winoforge.runtime.array.shape import TILE_SLOTS, TILE_TAPS, ArrayShape

TILE = (2, 4)


@dataclass(frozen=True)
class Method:
    name: str
    mode: Mode
    piece: Pair  # the kernel is cut into pieces of this size, with a pass for each
    # Where pixels have few channels, a word holds several taps of a row. This many hold them all.
    row_words: int = 0

    def pieces(self, window: Window) -> Iterator[tuple[Pair, Window]]:
        """Each piece's first tap, and its own window."""
        starts = (range(0, window.kernel[axis], self.piece[axis]) for axis in range(2))
        for tap in product(*starts):
            y, x = (window.origin[axis] + tap[axis] * window.dilation[axis] for axis in range(2))
            rows, columns = (min(self.piece[a], window.kernel[a] - tap[a]) for a in range(2))
            yield (tap[0], tap[1]), replace(window, kernel=(rows, columns), origin=(y, x))

    @property
    def taps(self) -> Pair:
        return self.piece[0], self.row_words or self.piece[1]

    def banked(self, size: Pair) -> Pair:
        """The rows and columns that so many sums take in a bank."""
        if self.mode != Mode.TILES:
            return size
        return ceil_div(size[0], TILE[0]) * TILE[0], ceil_div(size[1], TILE[1]) * TILE[1]

    def cycles(self, size: Pair, filters: int) -> int:
        """Of one piece on one plane. Loading the weights can take longer than using them."""
        if self.mode == Mode.TILES:
            return TILE_SLOTS * max(prod(self.banked(size)) // prod(TILE), filters)
        return prod(self.taps) * max(prod(size), filters)

    def weight_words(self, filters: int) -> int:
        """Of one piece on one plane."""
        if self.mode == Mode.TILES:
            return TILE_TAPS * filters
        return prod(self.taps) * (1 if self.mode == Mode.DIAGONAL else filters)

    def weights(
        self, stage: Stage, tap: Pair, planes: Sequence[Plane], filters: range
    ) -> NDArray[Any]:
        """Those of one pass, in the order in which it takes them. `filters` is whole groups."""
        assert stage.weights is not None
        channels = np.array([plane.channels for plane in planes])
        lanes, each = channels.shape[1], stage.filters // stage.groups
        piece = stage.weights[tap[0] : tap[0] + self.piece[0], tap[1] : tap[1] + self.piece[1]]
        if self.mode == Mode.DIAGONAL:
            return np.asarray(piece[:, :, channels[0], 0] * (channels[0] >= 0))

        wanted = np.arange(filters.start, filters.stop)[:, None]
        reads = channels[:, None] // (stage.source.shape[2] // stage.groups) == wanted // each
        # [y][x][plane][filter][lane]
        taken: NDArray[Any] = piece[:, :, channels[:, None], wanted % each] * reads
        if self.row_words:
            row = np.moveaxis(taken[:, :, 0, :, : stage.source.shape[2]], 1, 2)
            row = row.reshape(*row.shape[:2], -1)
            row = np.pad(row, ((0, 0), (0, 0), (0, self.row_words * lanes - row.shape[2])))
            return row.reshape(*row.shape[:2], -1, lanes).swapaxes(1, 2)
        if self.mode == Mode.TILES:
            missing = [(0, 3 - taps) for taps in taken.shape[:2]]
            return np.pad(taken, (*missing, (0, 0), (0, 0), (0, 0))).transpose(2, 3, 0, 1, 4)
        return taken.transpose(2, 0, 1, 3, 4)


def methods(stage: Stage, shape: ArrayShape) -> Iterator[Method]:
    window, source = stage.window, stage.source
    by_channel = stage.groups == stage.filters == source.shape[2] and source.is_regular()
    name, mode = ("diagonal", Mode.DIAGONAL) if by_channel else ("pairs", Mode.DIRECT)
    yield Method(name, mode, window.kernel)
    if window.kernel != (1, 1):  # for a window that is too wide to be on the chip at once
        yield Method(name, mode, (1, 1))
    if by_channel or window.dilation != (1, 1):
        return
    if shape.tiles and window.stride == (1, 1):
        yield Method("tiles", Mode.TILES, (3, 3))
    if source.packed and source.planes[0].pixel_pitch < shape.lanes:
        words = ceil_div(window.kernel[1] * source.shape[2], shape.lanes)
        yield Method(name, mode, window.kernel, words)


def filter_blocks(stage: Stage, groups: int, lanes: int) -> list[tuple[range, list[list[Plane]]]]:
    """The filters that are in the array together, each with the runs of planes that they read."""
    each, depth = stage.filters // stage.groups, stage.source.shape[2] // stage.groups
    planes, padded = stage.source.planes, ceil_div(stage.filters, lanes) * lanes
    by_group: dict[int, set[int]] = {}
    for index, plane in enumerate(planes):
        for channel in plane.channels:
            by_group.setdefault(channel // depth, set()).add(index)
    blocks, runs = [], {}
    for first in range(0, padded, groups * lanes):
        filters = range(first, min(first + groups * lanes, padded))
        own = range(first // each, ceil_div(min(filters.stop, stage.filters), each))
        if own not in runs:
            read = set().union(*(by_group[group] for group in own))
            runs[own] = _runs([planes[index] for index in sorted(read)])
        blocks.append((filters, runs[own]))
    return blocks


def _runs(planes: Sequence[Plane]) -> list[list[Plane]]:
    """One pass can walk over planes that are alike and evenly spaced."""
    runs: list[list[Plane]] = []
    for plane in planes:
        run = runs[-1] if runs else []
        alike = run and all(
            getattr(plane, key) == getattr(run[0], key)
            for key in ("buffer", "row_pitch", "pixel_pitch")
        )
        step = plane.offset - run[-1].offset if alike else 0
        if step > 0 and (len(run) == 1 or step == run[1].offset - run[0].offset):
            run.append(plane)
        else:
            runs.append([plane])
    return runs
