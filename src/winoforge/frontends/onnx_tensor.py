"""How the axes of an ONNX tensor relate to our stream, and where its batch has got to.

A tensor carries, in ONNX's own shape for one sample, each element's position in the stream.
Transposes and reshapes only rearrange those positions. A dense layer then reorders its weights to
suit. A convolution needs height-width-channel order, and has values moved only within a row.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import lru_cache
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from winoforge.frontends.builder import Unsupported

Positions = NDArray[np.int32]


class MixesSamples(Unsupported):
    def __init__(self, what: str) -> None:
        super().__init__(f"{what} mixes the samples of a batch, but each is computed by itself.")


@dataclass(frozen=True)
class Moved:
    """A batch that is not simply the first axis: it is elsewhere, merged, or of one and gone."""

    shape: tuple[int, ...]  # ONNX's own, for the whole batch
    stride: int  # in row-major order, the values from one sample to the next
    axis: int | None  # that holds the batch; None if it is of one, or is split over several


@dataclass(frozen=True)
class Tensor:
    name: str
    positions: Positions  # without the batch axis or, if that has moved, as for a batch of one
    moved: Moved | None = None

    @property
    def sizes(self) -> tuple[int, ...]:
        return self.positions.shape

    def is_in(self, order: Positions) -> bool:
        return np.array_equal(self.positions, order)


@lru_cache(maxsize=4)
def _counting(values: int) -> Positions:
    return np.arange(values, dtype=np.int32)


def channels_last(sizes: Sequence[int]) -> Positions:
    return _counting(prod(sizes)).reshape(sizes)


def channels_first(sizes: Sequence[int]) -> Positions:
    return np.moveaxis(channels_last((*sizes[1:], sizes[0])), -1, 0)


@dataclass(frozen=True)
class Batch:
    """Follows a batch of this size through the operators that rearrange axes."""

    size: int

    def shape(self, x: Tensor) -> tuple[int, ...]:
        return x.moved.shape if x.moved else (self.size, *x.sizes)

    def axis(self, x: Tensor) -> int | None:
        """The axis that holds the batch. A batch of one has nothing to keep apart, and so none."""
        if self.size == 1:
            return None
        if x.moved and x.moved.axis is None:
            raise MixesSamples(f"the shape {list(x.moved.shape)} before it")
        return x.moved.axis if x.moved else 0

    def within(self, x: Tensor) -> int:
        """Along the axis that holds the batch, the steps from one sample to the next."""
        axis = self.axis(x)
        return 1 if axis is None else self._stride(x) // prod(self.shape(x)[axis + 1 :])

    def reshaped(self, x: Tensor, shape: Sequence[int]) -> Tensor:
        if min(shape, default=1) < 1 or prod(shape) != self.size * x.positions.size:
            raise Unsupported(f"the shape {list(shape)} does not hold {list(self.shape(x))}.")
        return self._placed(x.name, x.positions, tuple(shape), self._stride(x))

    def transposed(self, x: Tensor, order: Sequence[int]) -> Tensor:
        shape, axis = self.shape(x), self.axis(x)
        positions = (x.positions if x.moved else x.positions[None]).transpose(order)
        order = [each % len(shape) for each in order]
        after = tuple(shape[each] for each in order)
        if axis is None:
            return self._placed(x.name, positions, after, 1)
        stride = self.within(x) * prod(after[order.index(axis) + 1 :])
        return self._placed(x.name, positions, after, stride)

    def like(self, result: Tensor, x: Tensor, dropped: Collection[int] = ()) -> Tensor:
        """`result` has the axes of `x`, less those dropped, and its batch in the same one."""
        if x.moved is None:
            return result
        if result.sizes == x.sizes:
            return Tensor(result.name, result.positions, x.moved)
        shape, stride, axis = list(result.sizes), 1, self.axis(x)
        if axis is not None:
            axis -= sum(each < axis for each in dropped)
            shape[axis] *= self.size
            stride = self.within(x) * prod(shape[axis + 1 :])
        return self._placed(result.name, result.positions, tuple(shape), stride)

    def one_sample(self, constant: NDArray[Any], x: Tensor) -> NDArray[Any]:
        """What each sample meets of a constant that broadcasts against `x`, in its `sizes`."""
        if constant.size == 1:
            return np.broadcast_to(constant.reshape(()), x.sizes)
        try:
            spread = np.broadcast_to(constant, self.shape(x))
        except ValueError as error:
            raise Unsupported(
                f"its constant {list(constant.shape)} must not be larger than the tensor "
                f"{list(self.shape(x))} on any axis."
            ) from error
        axis = self.axis(x)
        if axis is None:
            return spread.reshape(x.sizes)
        if spread.strides[axis] == 0:
            return spread.take(range(spread.shape[axis] // self.size), axis).reshape(x.sizes)
        samples = spread.reshape(-1, self.size, self._stride(x))
        if (samples != samples[:, :1]).any():
            raise Unsupported("its constant differs from one sample of the batch to the next.")
        return samples[:, 0].reshape(x.sizes)

    def check_output(self, x: Tensor) -> None:
        """Samples must follow one another, or have an axis to themselves."""
        if self._stride(x) == x.positions.size:
            return
        axis = self.axis(x)
        if axis is not None and self.shape(x)[axis] != self.size:
            raise MixesSamples(f"the shape {list(self.shape(x))}")

    def _stride(self, x: Tensor) -> int:
        return x.moved.stride if x.moved else x.positions.size

    def _placed(
        self, name: str, positions: Positions, shape: tuple[int, ...], stride: int
    ) -> Tensor:
        if (
            len(shape) > 1
            and shape[0] == self.size
            and (self.size == 1 or stride == positions.size)
        ):
            return Tensor(name, positions.reshape(shape[1:]))
        if self.size == 1:
            return Tensor(name, positions.reshape(shape), Moved(shape, 1, None))
        for axis, size in enumerate(shape):
            within, rest = divmod(stride, prod(shape[axis + 1 :]))
            if not rest and size % (within * self.size) == 0:
                sizes = (*shape[:axis], size // self.size, *shape[axis + 1 :])
                return Tensor(name, positions.reshape(sizes), Moved(shape, stride, axis))
        return Tensor(name, positions.ravel(), Moved(shape, stride, None))
