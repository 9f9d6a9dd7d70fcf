"""One call of a Keras layer being converted, and how Keras's axes relate to our stream."""

from dataclasses import dataclass, replace
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from winoforge.frontends.builder import Builder, Unsupported
from winoforge.frontends.keras_file import SavedLayer
from winoforge.ir.geometry import as_shape


@dataclass(frozen=True)
class Tensor:
    """Our stream always has its channels last, whichever axis Keras takes for them."""

    name: str
    rank: int  # axes beside the batch
    first: bool = False  # to Keras, the channels come before the map's axes
    planes: int = 0  # of a vector that was flattened from such a map: its channels

    @property
    def axes(self) -> list[int]:
        """Which of ours each of Keras's is: height (0), width (1) or channels (2)."""
        sides = [0, 1][: self.rank - 1]
        return [2, *sides] if self.first else [*sides, 2]

    def sizes(self, builder: Builder) -> tuple[int, ...]:
        return tuple(builder.shapes[self.name][axis] for axis in self.axes)

    def positions(self, builder: Builder) -> NDArray[Any]:
        """Where in the stream each value lies, in Keras's order."""
        shape = builder.shapes[self.name]
        channels = self.planes or (shape[2] if self.first else 1)
        return np.arange(prod(shape)).reshape(-1, channels).T.ravel()


@dataclass
class Call:
    builder: Builder
    layer: SavedLayer
    kind: str
    options: dict[str, Any]  # a converter removes those that it honours
    arrays: list[NDArray[Any]]
    operands: list[Any]
    piece: int = 0  # which of the layer's outputs is wanted

    @property
    def name(self) -> str:
        return self.layer.name

    @property
    def x(self) -> Tensor:
        match self.operands:
            case [Tensor() as tensor]:
                return tensor
        raise Unsupported("it must be called on a single tensor.")

    @property
    def tensors(self) -> list[Tensor]:
        """All with the same axes. As in broadcasting, one with fewer gains them in front."""
        if not all(isinstance(item, Tensor) for item in self.operands):
            raise Unsupported("it must be called on tensors, not on constants.")
        rank, first = (max(getattr(x, key) for x in self.operands) for key in ("rank", "first"))
        if any(x.rank < rank and (x.rank > 1 or first) for x in self.operands):
            raise Unsupported("its inputs must have the same number of axes.")
        return [self.laid_out(replace(x, rank=rank), first) for x in self.operands]

    def result(self, name: str) -> Tensor:
        """A layer's output, with the axes of the input."""
        return replace(self.x, name=name)

    def add(self, op: str, **fields: Any) -> Tensor:
        return self.result(self.builder.add(op, self.name, self.x.name, **fields))

    def pair(self, key: str) -> tuple[int, int]:
        """A 1D layer's size applies to the height."""
        sizes = [*self.options.pop(key), 1]
        return (sizes[0], sizes[1])

    def axis(self, axis: int, x: Tensor) -> int:
        if (own := range(x.rank + 1)[axis]) == 0:
            raise Unsupported("axis=0 is the batch, and each sample is computed by itself.")
        return x.axes[own - 1]

    def require_channel_axis(self) -> None:
        axis = self.options.pop("axis", -1)
        if axis in (1, [1]) and self.x.rank > 1 and self.can_lay_out(self.x, True):
            self.operands = [self.laid_out(self.x, True)]
        if [self.axis(each, self.x) for each in np.ravel(axis).tolist()] != [2]:
            raise Unsupported(f"axis={axis!r} is not supported: it must be that of the channels.")

    def can_lay_out(self, x: Tensor, first: bool) -> bool:
        """With one channel or one pixel, the values come in the same order either way."""
        if x.first == first or x.rank == 1:
            return True
        sizes = x.sizes(self.builder)
        return sizes[0] in (1, prod(sizes))

    def laid_out(self, x: Tensor, first: bool) -> Tensor:
        """The same tensor to Keras, whose first or last axis is now taken for the channels."""
        if x.first == first or x.rank == 1:
            return x
        if not self.can_lay_out(x, first):
            here, there = ("first", "last") if first else ("last", "first")
            raise Unsupported(
                f"it takes its channels {here}, but the layers before it give them {there}, and "
                "values cannot be reordered in a stream. Give them all one data_format."
            )
        sizes = x.sizes(self.builder)
        shape = as_shape((*sizes[1:], sizes[0]) if first else sizes)
        return Tensor(self.builder.reshape(f"{self.name}/in", x.name, shape), x.rank, first)
