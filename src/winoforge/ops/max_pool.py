"""The largest value of each window."""

from collections.abc import Sequence
from typing import Any, Literal, final

import numpy as np
from numpy.typing import NDArray

from winoforge.ir.bundle import Arrays
from winoforge.ir.integer import Codes, Integers, IntLayer
from winoforge.ir.node import Node
from winoforge.ir.windows import patches
from winoforge.ops.global_max_pool import GlobalMaxPool
from winoforge.ops.op import (
    Floats,
    KerasSite,
    Tensors,
    padded_tensor,
)
from winoforge.ops.pool import GlobalPool, Pool


@final
class MaxPool(Pool):
    op: Literal["max_pool"] = "max_pool"

    selects = True

    @classmethod
    def over_whole_map(cls) -> type[GlobalPool]:
        return GlobalMaxPool

    def in_keras(self, inputs: Sequence[Any], site: KerasSite) -> Any:
        pool = site.keras.layers.MaxPooling2D
        if isinstance(self.padding, str) and not self.pad_with_zeros:
            return pool(self.kernel, self.stride, self.padding)(inputs[0])
        filler = 0.0 if self.pad_with_zeros else float(np.finfo(np.float32).min)
        return pool(self.kernel, self.stride)(self.keras_padded(inputs[0], site, filler))

    @classmethod
    def run_float(cls, node: Node, arrays: Arrays, maps: Sequence[Floats]) -> NDArray[Any]:
        windows = patches(maps[0], node, 0 if node.pad_with_zeros else -np.inf)
        return np.asarray(windows.max(axis=(3, 4)))

    @classmethod
    def run_tensors(cls, tf: Any, node: Node, arrays: Tensors, maps: Sequence[Any]) -> Any:
        x = padded_tensor(tf, node, maps[0], 0.0 if node.pad_with_zeros else tf.float32.min)
        return tf.nn.max_pool2d(x, node.kernel, node.stride, "VALID")

    @classmethod
    def run_integer(cls, layer: IntLayer, arrays: Arrays, maps: Sequence[Codes]) -> Integers:
        form = layer.input_format
        windows = patches(maps[0], layer, form.zero_point if layer.pad_with_zeros else form.low)
        result = windows[:, :, :, 0, 0].copy()
        for row, column in np.ndindex(layer.kernel):
            np.maximum(result, windows[:, :, :, row, column], out=result)
        return result
