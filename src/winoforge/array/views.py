"""Where a map's values lie. Joining, cropping and most reshaping only change this description."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from winoforge.ir.geometry import Shape, ceil_div
from winoforge.runtime.array.instructions import Space


@dataclass(eq=False)
class Buffer:
    """Words that one layer writes. `placement` gives them their space and address."""

    words: int
    space: Space | None = None
    address: int = 0


@dataclass(frozen=True)
class Plane:
    """A word for each pixel, at any alignment. The offset and the pitches count values."""

    buffer: Buffer
    offset: int
    row_pitch: int
    pixel_pitch: int
    channels: tuple[int, ...]  # the map's channel in each lane, or -1


@dataclass(frozen=True)
class View:
    shape: Shape
    planes: tuple[Plane, ...]
    packed: bool = False  # the first plane's buffer holds the values in order, with no gap

    @property
    def lanes(self) -> int:
        return len(self.planes[0].channels)

    def is_regular(self) -> bool:
        """Whether plane i holds the channels from i * lanes on, in order."""
        return [plane.channels for plane in self.planes] == _in_order(self.shape[2], self.lanes)

    def is_flat(self) -> bool:
        """Whether each row follows the one before, as its pixels follow each other."""
        height, width, _ = self.shape
        return height == 1 or all(p.row_pitch == width * p.pixel_pitch for p in self.planes)

    def places(self) -> NDArray[np.int64]:
        """The address of each value within its space, [row][column][channel]."""
        found = np.empty(self.shape, np.int64)
        row, column, _ = np.indices((*self.shape[:2], 1), sparse=True)
        for plane in self.planes:
            channels = np.array(plane.channels)
            (lanes,) = np.nonzero(channels >= 0)
            first = plane.buffer.address * self.lanes + plane.offset + lanes
            found[..., channels[lanes]] = first + row * plane.row_pitch + column * plane.pixel_pitch
        return found


# A map whose values are wider than a field has two views, of `Part.LOW` and of `Part.HIGH`.
Map = tuple[View, ...]


def planar(shape: Shape, lanes: int) -> View:
    """A new buffer, as a drain writes it: one whole plane after another."""
    height, width, channels = shape
    buffer = Buffer(height * width * ceil_div(channels, lanes))
    planes = (
        Plane(buffer, index * height * width * lanes, width * lanes, lanes, own)
        for index, own in enumerate(_in_order(channels, lanes))
    )
    return View(shape, tuple(planes), packed=channels == lanes or height * width == 1)


def packed(buffer: Buffer, shape: Shape, lanes: int) -> View:
    """Values in the order of a stream, as the host gives an image."""
    _, width, channels = shape
    planes = (
        Plane(buffer, index * lanes, width * channels, channels, own)
        for index, own in enumerate(_in_order(channels, lanes))
    )
    return View(shape, tuple(planes), packed=True)


def joined(views: Sequence[View]) -> View:
    planes, count = [], 0
    for view in views:
        planes += [_renumbered(plane, count) for plane in view.planes]
        count += view.shape[2]
    return View((*views[0].shape[:2], count), tuple(planes))


def woven(views: Sequence[View]) -> View:
    """Views of one shape, taking a channel from each in turn."""
    if len(views) == 1:
        return views[0]
    planes = (
        replace(
            plane, channels=tuple(c * len(views) + turn if c >= 0 else c for c in plane.channels)
        )
        for turn, view in enumerate(views)
        for plane in view.planes
    )
    return View((*views[0].shape[:2], views[0].shape[2] * len(views)), tuple(planes))


def cropped(view: View, origin: Shape, spacing: Shape, shape: Shape) -> View:
    kept = {origin[2] + index * spacing[2]: index for index in range(shape[2])}
    planes = (
        Plane(
            plane.buffer,
            plane.offset + origin[0] * plane.row_pitch + origin[1] * plane.pixel_pitch,
            plane.row_pitch * spacing[0],
            plane.pixel_pitch * spacing[1],
            tuple(kept.get(channel, -1) for channel in plane.channels),
        )
        for plane in view.planes
    )
    return View(shape, tuple(plane for plane in planes if max(plane.channels) >= 0))


def merged(view: View, shape: Shape) -> View:
    """A flat view in which each pixel is one or more whole pixels of this one."""
    pixels = shape[2] // view.shape[2]
    planes = (
        replace(
            _renumbered(plane, index * view.shape[2]),
            offset=plane.offset + index * plane.pixel_pitch,
            row_pitch=plane.pixel_pitch * pixels * shape[1],
            pixel_pitch=plane.pixel_pitch * pixels,
        )
        for plane in view.planes
        for index in range(pixels)
    )
    return View(shape, tuple(planes))


def _renumbered(plane: Plane, first: int) -> Plane:
    return replace(plane, channels=tuple(c + first if c >= 0 else c for c in plane.channels))


def _in_order(channels: int, lanes: int) -> list[tuple[int, ...]]:
    return [
        tuple(channel if channel < channels else -1 for channel in range(first, first + lanes))
        for first in range(0, channels, lanes)
    ]
