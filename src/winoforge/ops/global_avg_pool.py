"""The mean of each channel. In integers it is `(sum + count // 2) // count`, rounding down."""

from collections.abc import Sequence
from math import prod
from typing import Any, Literal, final

import numpy as np
from numpy.typing import NDArray

from winoforge.ir.bundle import Arrays
from winoforge.ir.integer import Codes, Integers, IntLayer
from winoforge.ir.node import Node
from winoforge.ops.op import Floats, KerasSite, Tensors
from winoforge.ops.pool import GlobalPool


@final
class GlobalAvgPool(GlobalPool):
    op: Literal["global_avg_pool"] = "global_avg_pool"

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
        return np.asarray(
            (maps[0].sum(axis=(1, 2), keepdims=True, dtype=np.int64) + count // 2) // count
        )
