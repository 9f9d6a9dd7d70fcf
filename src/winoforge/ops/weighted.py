"""What the ops that multiply by trained weights have in common.

In integers they compute `clip((sum(x * weights) + bias) >> shift, low, high)`, where padded cells
hold the input's zero point. A node's arrays are `weights` [kh][kw][cin][outputs for each], `bias`
[cout] and, in integers, `shift` [cout]. The bias carries both zero points and the half that makes
the shift round, so rescaling needs no multiplier.
"""

from abc import abstractmethod
from collections.abc import Sequence
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from winoforge.ir.bundle import Arrays
from winoforge.ir.geometry import Shape
from winoforge.ir.integer import Integers, IntLayer, Range
from winoforge.ir.node import Node
from winoforge.ops.draft import Draft
from winoforge.ops.functions import function_of
from winoforge.ops.op import Channels, Computed, KerasSite, Tie
from winoforge.ops.table import op_of


class Weighted(Computed):
    """A layer's arrays are `kernel`, and `bias` [cout] if it has one."""

    bias: bool = True

    takes_rectifier = True

    @abstractmethod
    def kernel_shape(self, channels: int) -> tuple[int, ...]: ...

    @abstractmethod
    def outputs(self, channels: int) -> int:
        """Output channels, for so many input channels."""

    @abstractmethod
    def inherited_kernels(
        self, kernel: NDArray[Any], inputs: Channels, outputs: Channels
    ) -> tuple[NDArray[Any], NDArray[Any], tuple[int, ...]]:
        """The kept filters whole, the part of each that is kept, and the axes that they sum."""

    @classmethod
    @abstractmethod
    def groups(cls, node: Node) -> int:
        """The node is this many independent matrix products, each on its own input channels."""

    @classmethod
    @abstractmethod
    def by_filter(cls, values: NDArray[Any], weights: NDArray[Any]) -> NDArray[Any]:
        """A value for each output channel, shaped to multiply `weights`."""

    @classmethod
    @abstractmethod
    def reduced(cls, node: Node, values: NDArray[Any], operation: np.ufunc) -> NDArray[Any]:
        """From [cin][outputs for each] to a value for each output, over the channels it sums."""

    def array_shapes(self, channels: int) -> dict[str, tuple[int, ...]]:
        bias = {"bias": (self.outputs(channels),)} if self.bias else {}
        return {"kernel": self.kernel_shape(channels), **bias}

    def macs(self, input_shape: Shape, output_shape: Shape) -> int:
        return prod(self.kernel_shape(input_shape[2])) * prod(output_shape[:2])

    def keras_options(self, site: KerasSite, initializer: str) -> dict[str, Any]:
        # From He's weights, narrow networks often stall.
        glorot = site.keras.initializers.GlorotUniform(site.seed)
        return {"name": site.name, "use_bias": self.bias, initializer: glorot}

    def with_arrays(self, draft: Draft, stored: Arrays | None) -> Draft:
        if stored is not None:
            kernel, channels = stored["kernel"], draft.node.output_shape[2]
            draft.arrays = {
                "weights": kernel.reshape(*draft.node.kernel, *kernel.shape[-2:]),
                "bias": stored["bias"] if self.bias else np.zeros(channels, np.float32),
            }
        return draft

    def inherited_arrays(self, arrays: Arrays, inputs: Channels, outputs: Channels) -> Arrays:
        whole, part, summed = self.inherited_kernels(arrays["kernel"], inputs, outputs)
        if part.shape != whole.shape:
            # Each filter keeps its length, or the signal would fade a little more in every layer.
            lengths = [np.sqrt(np.square(kernel).sum(axis=summed)) for kernel in (whole, part)]
            part = part * (lengths[0] / np.where(lengths[1] > 0, lengths[1], 1))
        bias = {"bias": arrays["bias"][outputs]} if "bias" in arrays else {}
        return {"kernel": part.astype(np.float32), **bias}

    @classmethod
    def terms(cls, node: Node) -> int:
        return prod(node.kernel) * node.input_shape[2] // cls.groups(node)

    @classmethod
    def zero_filled(cls, layer: IntLayer) -> IntLayer | None:
        """A plain convolution that gives the same results, if this one has groups or a dilation."""
        return None

    @classmethod
    def ties(cls) -> Tie:
        return "nothing"

    @classmethod
    def bounds(cls, node: Node, inputs: Sequence[Range]) -> Range:
        return function_of(node).values

    @classmethod
    def passed_gains(cls, node: Node, inputs: Sequence[Channels]) -> Sequence[Channels]:
        return []  # its weights can undo any gain

    @classmethod
    def zero_padded(cls, draft: Draft) -> dict[str, Any] | None:
        return {}


def weighted_op(node: Node) -> type[Weighted] | None:
    kind = op_of(node)
    return kind if issubclass(kind, Weighted) else None


def weighted_nodes(nodes: Sequence[Node]) -> list[tuple[Node, type[Weighted]]]:
    return [(node, kind) for node in nodes if (kind := weighted_op(node))]


def sum_bits(layer: IntLayer) -> int:
    """Holds any sum of products: its size is at most terms * 2**(x bits + w bits - 2)."""
    terms = op_of(layer).terms(layer)
    return layer.input_format.bits + layer.weight_bits + (terms - 1).bit_length()


def bias_bits(layer: IntLayer) -> int:
    return max(sum_bits(layer), layer.output_format.bits) + 1


def accumulator_bits(layer: IntLayer) -> int:
    """Holds any sum plus any bias. A shift is at least 0 and less than this."""
    return bias_bits(layer) + 1


def requantize(layer: IntLayer, arrays: Arrays, sums: NDArray[np.int64]) -> Integers:
    sums += arrays["bias"]
    sums >>= arrays["shift"]
    return np.clip(sums, layer.low, layer.high, out=sums)


def centred(kernel: NDArray[Any], size: tuple[int, int]) -> NDArray[Any]:
    """The middle taps of a kernel [kh][kw][...]."""
    top, left = (kernel.shape[0] - size[0]) // 2, (kernel.shape[1] - size[1]) // 2
    return kernel[top : top + size[0], left : left + size[1]]
