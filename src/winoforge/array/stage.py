"""All that the array does is one kind of step: a convolution, and what a drain makes of it."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from winoforge.array.views import Buffer, View
from winoforge.runtime.array.instructions import Setup

Pair = tuple[int, int]  # along the rows, then along the columns


@dataclass(frozen=True)
class Window:
    kernel: Pair = (1, 1)
    stride: Pair = (1, 1)  # may be 0, which repeats a pixel
    dilation: Pair = (1, 1)
    origin: Pair = (0, 0)  # of the first window, which padding makes negative

    def span(self, axis: int, count: int) -> int:
        """The cells that so many windows cover."""
        return (count - 1) * self.stride[axis] + (self.kernel[axis] - 1) * self.dilation[axis] + 1


@dataclass(frozen=True)
class Destination:
    """Where the results go. All of it counts words."""

    buffers: tuple[Buffer, ...]  # as the views of a `Map`
    plane_step: int
    row_step: int
    column_step: int = 1
    offset: int = 0


@dataclass
class Stage:
    """A copy, a pool or an add by itself is a convolution of each channel with a weight of 1."""

    layers: list[str]  # the one that it is counted under, then those fused into it
    source: View
    size: Pair  # of the map of sums
    filters: int
    setup: Setup
    window: Window = Window()
    groups: int = 1
    weights: NDArray[Any] | None = None  # [kh][kw][cin][filters / groups]; None before training
    limbs: int = 1  # the fields that a weight needs; each has passes of its own
    pad: int = 0
    bias: NDArray[np.int64] | None = None
    shift: NDArray[np.int64] | None = None
    side: View | None = None
    table: NDArray[Any] | None = None  # as its words
    pool: Window = Window()
    pooled: Pair | None = None  # the size after the pool
    # How far along the drain's steps it is used. Only a later one can still be fused.
    reached: int = 0
    parts: int = 1  # 2 if its values are wider than a field
    destination: Destination = field(init=False)

    @property
    def result_size(self) -> Pair:
        return self.pooled or self.size

    def rescale(self, bias: int, shift: int = 0) -> None:
        """Adds to the bias of every filter, and sets the shift."""
        self.bias = np.full(self.filters, bias) + (0 if self.bias is None else self.bias)
        self.shift, self.setup = np.full(self.filters, shift), replace(self.setup, parameters=True)

    def buffers(self) -> set[Buffer]:
        planes = self.source.planes + (self.side.planes if self.side else ())
        return {*self.destination.buffers, *(plane.buffer for plane in planes)}
