"""A convolution whose channels and filters are in groups, each filter seeing only its own group.

A layer's `kernel` array is [kh][kw][cin / groups][cout], as in Keras. A node's `weights` are
[kh][kw][cin][cout / groups], like a depthwise layer's.
"""

from collections.abc import Sequence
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
from winoforge.ops.gaps import without_gaps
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
from winoforge.ops.weighted import Weighted, requantize


@final
class GroupedConv(Dilating, Weighted):
    op: Literal["grouped_conv"] = "grouped_conv"
    filters: PositiveInt
    group_count: PositiveInt

    @classmethod
    def examples(cls) -> list[Example]:
        window = {"kernel": (2, 2), "stride": (2, 1), "dilation": (1, 2)}
        return [
            Example(
                (5, 4, 4), {"filters": 6, "group_count": 2, "kernel": (3, 3), "padding": "same"}
            ),
            Example((4, 5, 12), {"filters": 6, "group_count": 3, **window}),
        ]

    def output_shape(self, inputs: Sequence[Shape]) -> Shape:
        if inputs[0][2] % self.group_count or self.filters % self.group_count:
            raise self.refusal(
                f"its {self.group_count} groups must divide both its {inputs[0][2]} input channels "
                f"and its {self.filters} filters."
            )
        return (*self.output_map(inputs[0]), self.filters)

    def kernel_shape(self, channels: int) -> tuple[int, ...]:
        return (*self.kernel, channels // self.group_count, self.filters)

    def outputs(self, channels: int) -> int:
        return self.filters

    def in_keras(self, inputs: Sequence[Any], site: KerasSite) -> Any:
        options = self.keras_options(site, "kernel_initializer")
        layer = site.keras.layers.Conv2D
        own = {"filters": self.filters, "groups": self.group_count}
        return self.slid_in_keras(layer, inputs[0], site, options | own)

    def lowered(self, draft: Draft, stored: Arrays | None) -> list[Draft]:
        super().lowered(draft, stored)
        draft.change(groups=self.group_count)
        if self.with_arrays(draft, stored).arrays:
            by_group = np.split(draft.arrays["weights"], self.group_count, axis=3)
            draft.arrays["weights"] = np.concatenate(by_group, axis=2)
        return [draft]

    def width(self) -> Width:
        return "pinned"

    def inherited_channels(
        self, inputs: Sequence[Channels], before: Sequence[Shape], after: Sequence[Shape]
    ) -> Channels | None:
        return np.arange(self.filters)

    @classmethod
    def zero_filled(cls, layer: IntLayer) -> IntLayer | None:
        return without_gaps(layer)

    def inherited_kernels(
        self, kernel: NDArray[Any], inputs: Channels, outputs: Channels
    ) -> tuple[NDArray[Any], NDArray[Any], tuple[int, ...]]:
        return kernel, kernel, (0, 1, 2)

    @classmethod
    def groups(cls, node: Node) -> int:
        return node.groups

    @classmethod
    def by_filter(cls, values: NDArray[Any], weights: NDArray[Any]) -> NDArray[Any]:
        by_group = values.reshape(-1, weights.shape[3])
        return by_group.repeat(weights.shape[2] // len(by_group), axis=0)

    @classmethod
    def reduced(cls, node: Node, values: NDArray[Any], operation: np.ufunc) -> NDArray[Any]:
        by_group = values.reshape(node.groups, -1, values.shape[1])
        return np.ravel(operation.reduce(by_group, axis=1))

    @classmethod
    def run_float(cls, node: Node, arrays: Arrays, maps: Sequence[Floats]) -> NDArray[Any]:
        return np.asarray(_sums(node, maps[0], arrays["weights"], 0) + arrays["bias"])

    @classmethod
    def run_tensors(cls, tf: Any, node: Node, arrays: Tensors, maps: Sequence[Any]) -> Any:
        # On a CPU, TensorFlow's own grouped convolution has no gradients.
        inputs = tf.split(padded_tensor(tf, node, maps[0]), node.groups, axis=3)
        kernels = tf.split(dilated_tensor(tf, node, arrays["weights"]), node.groups, axis=2)
        pairs = zip(inputs, kernels, strict=True)
        sums = [tf.nn.conv2d(x, kernel, node.stride, "VALID") for x, kernel in pairs]
        return tf.concat(sums, axis=3) + arrays["bias"]

    @classmethod
    def run_integer(cls, layer: IntLayer, arrays: Arrays, maps: Sequence[Codes]) -> Integers:
        weights, zero = arrays["weights"].astype(np.float64), layer.input_format.zero_point
        return requantize(layer, arrays, _sums(layer, maps[0], weights, zero))


def _sums(node: Node, x: NDArray[Any], weights: NDArray[Any], zero: int) -> NDArray[Any]:
    """For codes, one tap's sums are exact in float64, in which NumPy multiplies far faster."""
    windows, exact = patches(x, node, zero), x.dtype.kind == "i"
    by_group = weights.reshape(*node.kernel, node.groups, -1, weights.shape[3])
    sums: Any = 0
    for row, column in np.ndindex(node.kernel):
        cells = windows[:, :, :, row, column].reshape(-1, *by_group.shape[2:4]).swapaxes(0, 1)
        products = cells.astype(weights.dtype) @ by_group[row, column]
        sums = sums + (products.astype(np.int64) if exact else products)
    return np.asarray(sums.swapaxes(0, 1).reshape(len(x), *node.output_shape))
