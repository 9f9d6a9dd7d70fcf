"""The RAMs of a buffer in the C++ engine, as `Banks` in hls_src/wf_buffer.h lays them out."""

from math import gcd
from typing import NamedTuple

from winoforge.families.resources import Memory
from winoforge.ir.geometry import ceil_div

_SETTLE = 3  # trips from a write until the reader may see it


class Box(NamedTuple):
    rows: int
    columns: int
    channels: int


def bands_for(writes: int, reads: int) -> int:
    """The bands of rows that a ring holds, given each side's steps for one."""
    slower = max(writes, reads)
    return 2 if slower > 100 * _SETTLE else ceil_div(writes + _SETTLE + reads, slower)


def banks(bits: int, ring: Box, written: Box, read: Box) -> Memory:
    """`written` is what a beat fills, and `read` what a step gives."""
    word, channels = gcd(written.channels, read.channels), max(written.channels, read.channels)
    rows = max(written.rows, read.rows)
    columns = ceil_div(read.columns, written.columns) * written.columns
    depth = ring.rows // rows * ceil_div(ring.columns, columns) * (ring.channels // channels)
    return Memory("buffers", word * bits, depth, rows * columns * channels // word)
