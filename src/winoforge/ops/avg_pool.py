"""The mean of each window. In integers it is `(sum + count // 2) // count`, rounding down."""

from collections.abc import Sequence
from typing import Any, Literal, final

import numpy as np
from numpy.typing import NDArray

from winoforge.ir.bundle import Arrays
from winoforge.ir.integer import Codes, Integers, IntLayer
from winoforge.ir.node import Node
from winoforge.ir.windows import patches
from winoforge.ops.global_avg_pool import GlobalAvgPool
from winoforge.ops.op import (
    Floats,
    KerasSite,
    Tensors,
    padded_tensor,
)
from winoforge.ops.pool import GlobalPool, Pool


@final
class AvgPool(Pool):
    op: Literal["avg_pool"] = "avg_pool"

    @classmethod
    def over_whole_map(cls) -> type[GlobalPool]:
        return GlobalAvgPool

    def in_keras(self, inputs: Sequence[Any], site: KerasSite) -> Any:
        x, pool = inputs[0], site.keras.layers.AveragePooling2D
        if isinstance(self.padding, str) and not self.pad_with_zeros:
            return pool(self.kernel, self.stride, self.padding)(x)
        valid = pool(self.kernel, self.stride)
        pooled = valid(self.keras_padded(x, site))
        if self.pad_with_zeros:
            return pooled
        return pooled / valid(self.keras_padded(site.keras.ops.ones_like(x), site))

    @classmethod
    def run_float(cls, node: Node, arrays: Arrays, maps: Sequence[Floats]) -> NDArray[Any]:
        sums = patches(maps[0], node, 0).sum(axis=(3, 4), dtype=np.float64)
        return np.asarray(sums / _cell_counts(node))

    @classmethod
    def run_tensors(cls, tf: Any, node: Node, arrays: Tensors, maps: Sequence[Any]) -> Any:
        means = tf.nn.avg_pool2d(
            padded_tensor(tf, node, maps[0]), node.kernel, node.stride, "VALID"
        )
        return means * (np.prod(node.kernel) / _cell_counts(node)).astype(np.float32)

    @classmethod
    def run_integer(cls, layer: IntLayer, arrays: Arrays, maps: Sequence[Codes]) -> Integers:
        zero = layer.input_format.zero_point if layer.pad_with_zeros else 0
        windows, counts = patches(maps[0], layer, zero), _cell_counts(layer)
        sums = np.zeros((len(windows), *layer.output_shape), np.int64)
        for row, column in np.ndindex(layer.kernel):
            sums += windows[:, :, :, row, column]
        return (sums + counts // 2) // counts


def _cell_counts(node: Node) -> NDArray[np.int64]:
    """The cells inside the map, or with `pad_with_zeros` all, as [output row][output column][1]."""
    inside = np.ones((1, *node.input_shape[:2], 1), np.int64)
    counts: NDArray[np.int64] = patches(inside, node, int(node.pad_with_zeros)).sum(axis=(0, 3, 4))
    return counts
