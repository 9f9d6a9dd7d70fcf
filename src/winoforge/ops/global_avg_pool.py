"""The mean of each channel. In integers, with a division that rounds down, it is

    clip(((sum << fraction_bits) + count // 2) // count + offset, low, high)

The offset keeps the zero point where it was. Without fraction bits it is 0, and nothing is clipped.
"""

from collections.abc import Sequence
from math import prod
from typing import Any, Literal, final

import numpy as np
from numpy.typing import NDArray

from winoforge.ir.bundle import Arrays
from winoforge.ir.integer import Codes, Integers, IntLayer
from winoforge.ir.node import Node
from winoforge.ops.op import Floats, KerasSite, Tensors
from winoforge.ops.pool import GlobalPool, mean_offset


@final
class GlobalAvgPool(GlobalPool):
    op: Literal["global_avg_pool"] = "global_avg_pool"

    takes_fraction_bits = True

    def in_keras(self, inputs: Sequence[Any], site: KerasSite) -> Any:
        return site.keras.layers.GlobalAveragePooling2D(keepdims=True)(inputs[0])

    @classmethod
    def run_float(cls, node: Node, arrays: Arrays, maps: Sequence[Floats]) -> NDArray[Any]:
        return np.asarray(maps[0].mean(axis=(1, 2), keepdims=True, dtype=np.float64))

    @classmethod
    def run_tensors(cls, tf: Any, node: Node, arrays: Tensors, maps: Sequence[Any]) -> Any:
        return tf.reduce_mean(maps[0], axis=(1, 2), keepdims=True)

    @classmethod
    def run_integer(cls, layer: IntLayer, arrays: Arrays, maps: Sequence[Codes]) -> Integers:
        count = prod(layer.input_shape[:2])
        sums = maps[0].sum(axis=(1, 2), keepdims=True, dtype=np.int64) << layer.fraction_bits
        means = (sums + count // 2) // count
        return np.asarray(np.clip(means + mean_offset(layer), layer.low, layer.high))
