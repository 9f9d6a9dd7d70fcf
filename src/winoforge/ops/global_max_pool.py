"""The largest value of each channel."""

from collections.abc import Sequence
from typing import Any, Literal, final

import numpy as np
from numpy.typing import NDArray

from winoforge.ir.bundle import Arrays
from winoforge.ir.integer import Codes, Integers, IntLayer
from winoforge.ir.node import Node
from winoforge.ops.op import Floats, KerasSite, Tensors
from winoforge.ops.pool import GlobalPool


@final
class GlobalMaxPool(GlobalPool):
    op: Literal["global_max_pool"] = "global_max_pool"

    selects = True

    def in_keras(self, inputs: Sequence[Any], site: KerasSite) -> Any:
        return site.keras.layers.GlobalMaxPooling2D(keepdims=True)(inputs[0])

    @classmethod
    def run_float(cls, node: Node, arrays: Arrays, maps: Sequence[Floats]) -> NDArray[Any]:
        return np.asarray(maps[0].max(axis=(1, 2), keepdims=True))

    @classmethod
    def run_tensors(cls, tf: Any, node: Node, arrays: Tensors, maps: Sequence[Any]) -> Any:
        return tf.reduce_max(maps[0], axis=(1, 2), keepdims=True)

    @classmethod
    def run_integer(cls, layer: IntLayer, arrays: Arrays, maps: Sequence[Codes]) -> Integers:
        return np.asarray(maps[0].max(axis=(1, 2), keepdims=True))
