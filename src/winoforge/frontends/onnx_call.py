"""One ONNX node being converted."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from winoforge.frontends import moves
from winoforge.frontends.builder import Builder, Unsupported, loops_of
from winoforge.frontends.onnx_tensor import (
    Batch,
    MixesSamples,
    Positions,
    Tensor,
    channels_first,
    channels_last,
)
from winoforge.ir.geometry import Shape, as_shape


class Reordered(Unsupported):
    def __init__(self, sizes: Sequence[int]) -> None:
        super().__init__(
            "a Transpose or Reshape before it mixes channels with positions, and values cannot be "
            "reordered in a stream. That is supported only within a row, or before a dense layer."
        )
        self.sizes = list(sizes)  # of the map that the node wanted


@dataclass
class Call:
    builder: Builder
    op: str
    name: str
    operands: list[Any]  # tensors, constant arrays, and None for one left out
    options: dict[str, Any]  # a converter removes those that it honours
    batch: Batch
    opset: int
    private: list[bool]  # for each operand: it comes straight from a layer, and only to here

    @property
    def x(self) -> Tensor:
        if not isinstance(self.operands[0], Tensor):
            raise Unsupported(f"the first input of {self.op} must be the data, not a constant.")
        return self.operands[0]

    @property
    def shape(self) -> tuple[int, ...]:
        """The first operand's, as ONNX sees it: with the batch."""
        return self.batch.shape(self.x)

    def constant(self, number: int, option: str = "", default: Any = None) -> Any:
        """An input that must be known beforehand. Older opsets give it as an `option`."""
        operand = self.operands[number] if number < len(self.operands) else None
        if isinstance(operand, Tensor):
            raise Unsupported(f"input {number} of {self.op} must be a constant, not computed.")
        return self.options.pop(option, default) if operand is None else operand

    def axis(self, axis: int) -> int:
        """Which of the first operand's `sizes` an axis of ONNX's is."""
        axis = range(len(self.shape))[axis]
        if axis == self.batch.axis(self.x):
            raise MixesSamples(f"{self.op} along the batch axis")
        if self.x.moved:
            return axis
        if axis == 0:
            raise Unsupported(f"{self.op} along the batch axis is not supported.")
        return axis - 1

    def shaped(self, tensor: Tensor, shape: Shape) -> str:
        """The tensor's stream, seen as a map of that shape."""
        if self.builder.shapes[tensor.name] == shape:
            return tensor.name
        return self.builder.reshape(f"{self.name}/in", tensor.name, shape)

    def feature_map(self) -> str:
        """The first operand, which the node takes as (C, L) or (C, H, W)."""
        sizes = self.x.sizes
        if self.x.moved:
            if (self.batch.axis(self.x) or 0) > 1:
                raise MixesSamples(f"{self.op} along the batch axis")
            raise Unsupported(
                f"its input is {list(self.shape)}, but {self.op} is supported only with the batch "
                "alone on the first axis."
            )
        if len(sizes) not in (2, 3):
            raise Unsupported(f"{self.op} is supported in 1D and 2D only.")
        if not (x := self._ordered(self.x, channels_first(sizes))):
            raise Reordered(sizes)
        return self.shaped(x, as_shape((*sizes[1:], sizes[0])))

    def _ordered(self, tensor: Tensor, order: Positions) -> Tensor | None:
        """With its values moved into that order, as for a channel shuffle, if none moves far."""
        if tensor.is_in(order):
            return tensor
        places = np.empty(order.size, np.int32)
        places[order] = tensor.positions
        loops = loops_of(places)
        if not loops or loops[0][1] < max(stride for _, stride in loops):
            return None
        name = moves.reordered(self.builder, f"{self.name}/order", tensor.name, places)
        return Tensor(name, order) if name else None

    def either_map(self, tensor: Tensor) -> tuple[str, list[int]]:
        """A map with its channels first or last, and which of our axes each of its own is."""
        sizes = tensor.sizes
        ours = {1: [2], 2: [0, 2], 3: [0, 1, 2]}.get(len(sizes))
        if ours is None:
            raise Unsupported(f"{self.op} is supported on up to three axes beside the batch.")
        readings = [
            (channels_first(sizes), as_shape((*sizes[1:], sizes[0])), [2, *ours[:-1]]),
            (channels_last(sizes), as_shape(sizes), ours),
        ]
        own = self.builder.shapes[tensor.name]
        readings.sort(key=lambda reading: (not tensor.is_in(reading[0]), reading[1] != own))
        for order, shape, axes in readings:
            if ordered := self._ordered(tensor, order):
                return self.shaped(ordered, shape), axes
        raise Reordered(sizes)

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
            spread = self.batch.one_sample(np.asarray(array), tensor)
            stream = np.empty(spread.size, np.float64)
            stream[tensor.positions] = spread
            streams.append(stream)
        pixels = [stream.reshape(-1, self.builder.shapes[tensor.name][2]) for stream in streams]
        if all((values == values[0]).all() for values in pixels):
            return tensor.name, [values[0] for values in pixels]
        return self.shaped(tensor, (1, 1, tensor.positions.size)), streams
