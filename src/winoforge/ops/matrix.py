"""The arithmetic of ops in which every filter sums over all input channels."""

from collections.abc import Sequence
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from winoforge.ir.bundle import Arrays
from winoforge.ir.integer import Codes, Integers, IntLayer
from winoforge.ir.node import Node
from winoforge.ir.windows import patches
from winoforge.ops.op import Channels, Floats, Tensors, Width, dilated_tensor, padded_tensor
from winoforge.ops.weighted import Weighted, requantize

_PATCH_VALUES = 1 << 22  # windows are copied out for a float product this many values at a time
_BLOCK_VALUES = 1 << 17  # in the windows of one integer product, which then stay in the CPU's cache


class Matrix(Weighted):
    def width(self) -> Width:
        return "own"

    def inherited_kernels(
        self, kernel: NDArray[Any], inputs: Channels, outputs: Channels
    ) -> tuple[NDArray[Any], NDArray[Any], tuple[int, ...]]:
        whole = kernel[..., outputs]
        return whole, whole[..., inputs, :], tuple(range(whole.ndim - 1))

    @classmethod
    def groups(cls, node: Node) -> int:
        return 1

    @classmethod
    def by_filter(cls, values: NDArray[Any], weights: NDArray[Any]) -> NDArray[Any]:
        return values

    @classmethod
    def reduced(cls, node: Node, values: NDArray[Any], operation: np.ufunc) -> NDArray[Any]:
        return np.asarray(operation.reduce(values, axis=0))

    @classmethod
    def run_float(cls, node: Node, arrays: Arrays, maps: Sequence[Floats]) -> NDArray[Any]:
        x, terms = maps[0], cls.terms(node)
        matrix = arrays["weights"].reshape(terms, -1)
        sums = np.empty((len(x), *node.output_shape), np.float32)
        images = max(_PATCH_VALUES // (terms * prod(node.output_shape[:2])), 1)
        for start in range(0, len(x), images):
            rows = patches(x[start : start + images], node, 0).reshape(-1, terms)
            sums[start : start + images] = (rows @ matrix).reshape(-1, *node.output_shape)
        return np.asarray(sums + arrays["bias"])

    @classmethod
    def run_tensors(cls, tf: Any, node: Node, arrays: Tensors, maps: Sequence[Any]) -> Any:
        # If it is given the padding in numbers, TensorFlow takes a slow way to the gradients.
        centred = tuple(pad for side in node.span for pad in ((side - 1) // 2, side // 2))
        same = node.stride == (1, 1) and node.padding == centred
        x = maps[0] if same else padded_tensor(tf, node, maps[0])
        weights = dilated_tensor(tf, node, arrays["weights"])
        sums = tf.nn.conv2d(x, weights, node.stride, "SAME" if same else "VALID")
        return tf.nn.bias_add(sums, arrays["bias"])

    @classmethod
    def run_integer(cls, layer: IntLayer, arrays: Arrays, maps: Sequence[Codes]) -> Integers:
        x, terms = maps[0], cls.terms(layer)
        weights = arrays["weights"].reshape(terms, -1)
        kind = _exact_type(layer, weights)
        matrix = weights.astype(kind)
        output = np.empty((len(x), *layer.output_shape), np.int16)
        height, width, _ = layer.output_shape
        rows = max(_BLOCK_VALUES // (width * terms), 1)
        images = max(rows // height, 1)
        for first in range(0, len(x), images):
            part = slice(first, first + images)
            windows = patches(x[part].astype(kind), layer, layer.input_format.zero_point)
            for top in range(0, height, rows):
                block = windows[:, top : top + rows]
                sums = (block.reshape(-1, terms) @ matrix).astype(np.int64)
                codes = requantize(layer, arrays, sums)
                output[part, top : top + rows] = codes.reshape(*block.shape[:3], -1)
        return output


def _exact_type(layer: IntLayer, weights: Integers) -> type[np.number[Any]]:
    """The quickest type in which every partial sum, taken in any order, is a whole number."""
    bound = int(np.abs(weights, dtype=np.int32).sum(axis=0).max()) * -layer.input_format.low
    if bound <= 1 << 24:
        return np.float32
    return np.float64 if bound <= 1 << 53 else np.int64
