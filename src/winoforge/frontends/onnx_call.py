"""One ONNX node being converted, and how ONNX's axes relate to our streams.

No value is ever moved. A tensor carries, in ONNX's own shape, each element's position in the
stream. Transposes and reshapes only rearrange those positions. A dense layer then reorders its
weights to suit, and a convolution checks that they are in height-width-channel order.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from winoforge.frontends.builder import Builder, Unsupported
from winoforge.ir.geometry import Shape, as_shape


@dataclass(frozen=True)
class Tensor:
    name: str
    positions: NDArray[np.int32]  # without the batch axis

    @property
    def sizes(self) -> tuple[int, ...]:
        return self.positions.shape

    def is_in(self, order: NDArray[np.int32]) -> bool:
        return np.array_equal(self.positions, order)


@lru_cache(maxsize=4)
def _counting(values: int) -> NDArray[np.int32]:
    return np.arange(values, dtype=np.int32)


def channels_last(sizes: Sequence[int]) -> NDArray[np.int32]:
    return _counting(prod(sizes)).reshape(sizes)


def channels_first(sizes: Sequence[int]) -> NDArray[np.int32]:
    return np.moveaxis(channels_last((*sizes[1:], sizes[0])), -1, 0)


@dataclass
class Call:
    builder: Builder
    op: str
    name: str
    operands: list[Any]  # tensors, constant arrays, and None for one left out
    options: dict[str, Any]  # a converter removes those that it honours
    batch: int
    opset: int
    private: list[bool]  # for each operand: it comes straight from a layer, and only to here

    @property
    def x(self) -> Tensor:
        if not isinstance(self.operands[0], Tensor):
            raise Unsupported(f"the first input of {self.op} must be the data, not a constant.")
        return self.operands[0]

    def constant(self, number: int, option: str = "", default: Any = None) -> Any:
        """An input that must be known beforehand. Older opsets give it as an `option`."""
        operand = self.operands[number] if number < len(self.operands) else None
        if isinstance(operand, Tensor):
            raise Unsupported(f"input {number} of {self.op} must be a constant, not computed.")
        return self.options.pop(option, default) if operand is None else operand

    def axis(self, axis: int, rank: int) -> int:
        """Counted without the batch, of a tensor with `rank` axes beside it."""
        if axis % (rank + 1) == 0:
            raise Unsupported(f"{self.op} along the batch axis is not supported.")
        return int(axis % (rank + 1) - 1)

    def shaped(self, tensor: Tensor, shape: Shape) -> str:
        """The tensor's stream, seen as a map of that shape."""
        if self.builder.shapes[tensor.name] == shape:
            return tensor.name
        return self.builder.reshape(f"{self.name}/in", tensor.name, shape)

    def feature_map(self) -> str:
        """The first operand, which the node takes as (C, L) or (C, H, W)."""
        sizes = self.x.sizes
        if len(sizes) not in (2, 3):
            raise Unsupported(f"{self.op} is supported in 1D and 2D only.")
        if not self.x.is_in(channels_first(sizes)):
            raise Unsupported(_REORDERED)
        return self.shaped(self.x, as_shape((*sizes[1:], sizes[0])))

    def either_map(self, tensor: Tensor) -> tuple[str, list[int]]:
        """A map with its channels first or last, and which of our axes each of its own is."""
        sizes = tensor.sizes
        ours = {1: [2], 2: [0, 2], 3: [0, 1, 2]}.get(len(sizes))
        if ours is None:
            raise Unsupported(f"{self.op} is supported on up to three axes beside the batch.")
        readings = [
            (as_shape(last), axes)
            for order, last, axes in (
                (channels_first(sizes), (*sizes[1:], sizes[0]), [2, *ours[:-1]]),
                (channels_last(sizes), sizes, ours),
            )
            if tensor.is_in(order)
        ]
        if not readings:
            raise Unsupported(_REORDERED)
        shape, axes = min(readings, key=lambda r: r[0] != self.builder.shapes[tensor.name])
        return self.shaped(tensor, shape), axes

    def map_result(self, name: str, axes: Sequence[int] | None = None) -> Tensor:
        """A layer's output with its axes in that order: by default, channels first."""
        axes = axes or [2, 0, 1][: len(self.x.sizes)]
        shape = self.builder.shapes[name]
        positions = channels_last([shape[axis] for axis in sorted(axes)])
        return Tensor(name, positions.transpose([sorted(axes).index(axis) for axis in axes]))

    def elementwise(self, op: str, **fields: Any) -> Tensor:
        return Tensor(self.builder.add(op, self.name, self.x.name, **fields), self.x.positions)

    def by_channel(self, tensor: Tensor, arrays: Sequence[Any]) -> tuple[str, list[NDArray[Any]]]:
        """Constants that broadcast against the tensor, as one value for each of our channels.

        If they vary over the map too, it is flattened, so that every value is a channel.
        """
        streams = []
        for array in arrays:
            spread = np.broadcast_to(array, (1, *tensor.sizes))[0]
            stream = np.empty(spread.size, np.float64)
            stream[tensor.positions] = spread
            streams.append(stream)
        pixels = [stream.reshape(-1, self.builder.shapes[tensor.name][2]) for stream in streams]
        if all((values == values[0]).all() for values in pixels):
            return tensor.name, [values[0] for values in pixels]
        return self.shaped(tensor, (1, 1, tensor.positions.size)), streams


_REORDERED = (
    "a Transpose or Reshape before it mixes channels with positions, and values cannot be "
    "reordered in a stream. That is supported only in front of a dense layer."
)
