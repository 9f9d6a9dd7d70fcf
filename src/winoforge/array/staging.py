"""Brings parts of maps from memory into the map RAM, and remembers which are still there."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from winoforge.array.views import Buffer, Plane
from winoforge.ir.geometry import ceil_div
from winoforge.runtime.array.builder import Builder
from winoforge.runtime.array.instructions import Space, Target

_READ_COST = 24  # words that are not wanted, which are cheaper to read than one more instruction


class Box(NamedTuple):
    """Evenly spaced rows of evenly spaced planes. All of it counts values."""

    buffer: Buffer
    offset: int
    planes: int
    plane_pitch: int
    rows: int
    row_pitch: int
    length: int  # of a row

    @classmethod
    def of(cls, planes: Sequence[Plane], rows: range, columns: range) -> "Box":
        first, lanes = planes[0], len(planes[0].channels)
        return cls(
            first.buffer,
            first.offset + rows.start * first.row_pitch + columns.start * first.pixel_pitch,
            len(planes),
            planes[1].offset - first.offset if len(planes) > 1 else 0,
            len(rows),
            first.row_pitch if len(rows) > 1 else 0,
            (len(columns) - 1) * first.pixel_pitch + min(first.pixel_pitch, lanes),
        )


@dataclass(frozen=True)
class Layout:
    """How a box is read: as so many planes of so many runs, each a whole number of words."""

    planes: int
    runs: int
    length: int  # values in a run
    plane_pitch: int  # on the chip
    row_pitch: int
    words: int

    @classmethod
    def of(cls, box: Box, lanes: int) -> "Layout":
        """On the chip, each value keeps its lane."""
        planes, runs, length = box.planes, box.rows, box.length
        plane_pitch, row_pitch = box.plane_pitch, box.row_pitch
        aligned = not (box.offset % lanes or plane_pitch % lanes or row_pitch % lanes)

        def apart(values: int, pitch: int) -> int:
            return (ceil_div(values, lanes) + (not aligned)) * lanes + pitch % lanes

        def close(values: int, pitch: int) -> bool:
            # Reading them apart must save room, or a small box could need more than a large one.
            return pitch <= apart(values, pitch) + min(_READ_COST * lanes, values)

        if close(length, row_pitch):
            runs, length = 1, (runs - 1) * row_pitch + length
        else:
            row_pitch = apart(length, row_pitch)
        plane = (runs - 1) * row_pitch + length
        if runs == 1 and close(length, plane_pitch):
            planes, length = 1, (planes - 1) * plane_pitch + length
        else:
            plane_pitch = apart(plane, plane_pitch)
        words = ceil_div((box.planes - 1) * plane_pitch + plane, lanes) + (not aligned)
        return cls(planes, runs, length, plane_pitch, row_pitch, words)


class Placed(NamedTuple):
    """A box in the map RAM, in values."""

    address: int
    plane_pitch: int
    row_pitch: int


class Ring:
    """Words of the map RAM in which the oldest box gives way to the newest."""

    def __init__(self, builder: Builder, words: range, head: int) -> None:
        self._builder, self._words, self.head = builder, words, head
        self._held: dict[Box, tuple[Placed, int, int]] = {}

    def bring(self, box: Box) -> Placed:
        lanes = self._builder.shape.lanes
        if box.buffer.space == Space.CHIP:
            return Placed(box.buffer.address * lanes + box.offset, box.plane_pitch, box.row_pitch)
        if box not in self._held:
            layout = Layout.of(box, lanes)
            assert layout.words <= len(self._words), "`choose_chunks` leaves room for every box"
            fits = self._words.start <= self.head <= self._words.stop - layout.words
            start = self.head if fits else self._words.start
            stop = self.head = start + layout.words
            self._held = {k: v for k, v in self._held.items() if v[2] <= start or stop <= v[1]}
            placed = Placed(
                start * lanes + box.offset % lanes, layout.plane_pitch, layout.row_pitch
            )
            self._held[box] = placed, start, stop
            self._read(box, layout, placed)
        return self._held[box][0]

    def _read(self, box: Box, layout: Layout, placed: Placed) -> None:
        lanes, buffer = self._builder.shape.lanes, box.buffer
        assert buffer.space is not None
        for plane in range(layout.planes):
            for run in range(layout.runs):
                source = box.offset + plane * box.plane_pitch + run * box.row_pitch
                target = placed.address + plane * placed.plane_pitch + run * placed.row_pitch
                # Lanes without a channel may lie behind the buffer's end.
                first, stop = (
                    source // lanes,
                    min(ceil_div(source + layout.length, lanes), buffer.words),
                )
                address = buffer.address + first
                self._builder.read(Target.MAP, buffer.space, address, stop - first, target // lanes)
