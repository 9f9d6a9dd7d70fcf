"""A convolution of each channel by itself. Its `kernel` array is [kh][kw][cin][multiplier]."""

from collections.abc import Sequence
from math import gcd
from typing import Any, Literal, final

import numpy as np
from numpy.typing import NDArray
from pydantic import PositiveInt

from winoforge.ir.bundle import Arrays
from winoforge.ir.geometry import Shape
from winoforge.ir.integer import Codes, Integers, IntLayer
from winoforge.ir.node import Node
from winoforge.ir.windows import patches
from winoforge.ops.draft import Draft
from winoforge.ops.op import (
    Channels,
    Example,
    Floats,
    KerasSite,
    Tensors,
    Width,
    dilated_tensor,
    padded_tensor,
)
from winoforge.ops.sliding import Dilating
from winoforge.ops.weighted import Weighted, centred, requantize


@final
class Depthwise(Dilating, Weighted):
    op: Literal["depthwise"] = "depthwise"
    multiplier: PositiveInt = 1

    @classmethod
    def examples(cls) -> list[Example]:
        return [
            Example((6, 6, 4), {"kernel": (3, 3), "padding": "same"}),
            Example((5, 7, 3), {"kernel": (2, 3), "stride": (1, 2), "multiplier": 2}),
            Example((6, 6, 2), {"kernel": (3, 2), "dilation": (2, 2), "padding": "same"}),
        ]

    def output_shape(self, inputs: Sequence[Shape]) -> Shape:
        return (*self.output_map(inputs[0]), self.outputs(inputs[0][2]))

    def kernel_shape(self, channels: int) -> tuple[int, ...]:
        return (*self.kernel, channels, self.multiplier)

    def outputs(self, channels: int) -> int:
        return channels * self.multiplier

    def in_keras(self, inputs: Sequence[Any], site: KerasSite) -> Any:
        options = self.keras_options(site, "depthwise_initializer")
        options["depth_multiplier"] = self.multiplier
        # TensorFlow's depthwise convolution takes only equal strides.
        layer, equal = site.keras.layers.DepthwiseConv2D, self.stride[0] == self.stride[1]
        return self.slid_in_keras(layer, inputs[0], site, options, equal)

    def lowered(self, draft: Draft, stored: Arrays | None) -> list[Draft]:
        return [self.with_arrays(each, stored) for each in super().lowered(draft, stored)]

    def width(self) -> Width:
        return "derived" if self.multiplier > 1 else "kept"

    def inherited_channels(
        self, inputs: Sequence[Channels], before: Sequence[Shape], after: Sequence[Shape]
    ) -> Channels | None:
        return (inputs[0][:, None] * self.multiplier + np.arange(self.multiplier)).ravel()

    def inherited_kernels(
        self, kernel: NDArray[Any], inputs: Channels, outputs: Channels
    ) -> tuple[NDArray[Any], NDArray[Any], tuple[int, ...]]:
        whole = kernel[:, :, inputs]
        return whole, centred(whole, self.kernel), (0, 1)

    @classmethod
    def groups(cls, node: Node) -> int:
        return node.input_shape[2]

    @classmethod
    def by_filter(cls, values: NDArray[Any], weights: NDArray[Any]) -> NDArray[Any]:
        return values.reshape(weights.shape[2:])

    @classmethod
    def reduced(cls, node: Node, values: NDArray[Any], operation: np.ufunc) -> NDArray[Any]:
        return values.ravel()

    @classmethod
    def run_float(cls, node: Node, arrays: Arrays, maps: Sequence[Floats]) -> NDArray[Any]:
        return np.asarray(_sums(node, maps[0], arrays["weights"], 0, np.float32) + arrays["bias"])

    @classmethod
    def run_tensors(cls, tf: Any, node: Node, arrays: Tensors, maps: Sequence[Any]) -> Any:
        # TensorFlow takes only one stride for both axes.
        x, both = padded_tensor(tf, node, maps[0]), gcd(*node.stride)
        weights = dilated_tensor(tf, node, arrays["weights"])
        sums = tf.nn.depthwise_conv2d(x, weights, (1, both, both, 1), "VALID")
        return sums[:, :: node.stride[0] // both, :: node.stride[1] // both] + arrays["bias"]

    @classmethod
    def run_integer(cls, layer: IntLayer, arrays: Arrays, maps: Sequence[Codes]) -> Integers:
        weights, zero = arrays["weights"].astype(np.int64), layer.input_format.zero_point
        return requantize(layer, arrays, _sums(layer, maps[0], weights, zero, np.int64))


def as_affine(draft: Draft, scale: NDArray[Any] | None, offset: NDArray[Any] | None) -> Draft:
    """`x * scale + offset` for each channel, as a 1x1 kernel. None where there are no arrays."""
    draft.change(op=Depthwise.key())
    if scale is not None and offset is not None:
        draft.arrays = {"weights": scale.reshape(1, 1, -1, 1), "bias": offset}
    return draft


def _sums(
    node: Node, x: NDArray[Any], weights: NDArray[Any], zero: int, kind: type[np.number[Any]]
) -> NDArray[Any]:
    windows = patches(x, node, zero)
    sums: NDArray[Any] = np.zeros((*windows.shape[:3], *weights.shape[2:]), kind)
    for row, column in np.ndindex(node.kernel):
        sums += windows[:, :, :, row, column, :, None] * weights[row, column]
    return sums.reshape(len(x), *node.output_shape)
