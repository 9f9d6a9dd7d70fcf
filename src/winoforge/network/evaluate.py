"""A lowered network in float32, by NumPy alone."""

from collections.abc import Sequence
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from winoforge.ir.bundle import Arrays
from winoforge.ir.node import Node
from winoforge.ir.windows import cell_counts, patches
from winoforge.network.graph import INPUT
from winoforge.network.lower import Lowered

Floats = NDArray[np.float32]

_PATCH_VALUES = 1 << 22  # windows are copied out for a matrix product this many values at a time


def run_float(lowered: Lowered, x: NDArray[Any]) -> Floats:
    """Scores [n][outputs] for normalised samples, before any final softmax."""
    last_reader = {name: node.name for node in lowered.nodes for name in node.inputs}
    tensors = {INPUT: x}
    for node in lowered.nodes:
        inputs = [tensors[name] for name in node.inputs]
        tensors = {name: t for name, t in tensors.items() if last_reader[name] != node.name}
        tensors[node.name] = run_node(node, lowered.arrays.get(node.name, {}), inputs)
    last = lowered.nodes[-1]
    return tensors[last.name].reshape(len(x), prod(last.output_shape))


def run_node(node: Node, arrays: Arrays, inputs: Sequence[NDArray[Any]]) -> Floats:
    """Gives [n][H][W][C]. Each input may have any shape that holds its values in stream order."""
    maps = [
        np.asarray(x, np.float32).reshape(len(x), *shape)
        for x, shape in zip(inputs, node.input_shapes, strict=True)
    ]
    return activate(node, _before_activation(node, arrays, maps)).astype(np.float32, copy=False)


def activate(node: Node, x: NDArray[Any]) -> NDArray[Any]:
    match node.activation:
        case "relu":
            x = np.maximum(x, 0)
        case "relu6":
            x = np.clip(x, 0, 6)
        case "leaky_relu":
            x = np.where(x < 0, x * node.slope, x)
        case "sigmoid":
            x = 0.5 + 0.5 * np.tanh(0.5 * x)  # unlike exp, this cannot overflow
        case "tanh":
            x = np.tanh(x)
    return x


def _before_activation(node: Node, arrays: Arrays, maps: list[Floats]) -> NDArray[Any]:
    x = maps[0]
    result: NDArray[Any]
    match node.op:
        case "conv" | "dense":
            result = _convolve(node, x, arrays["weights"]) + arrays["bias"]
        case "depthwise":
            windows, weights = patches(x, node, 0), arrays["weights"]
            sums = np.zeros((*windows.shape[:3], *weights.shape[2:]), np.float32)
            for row, column in np.ndindex(node.kernel):
                sums += windows[:, :, :, row, column, :, None] * weights[row, column]
            result = sums.reshape(len(x), *node.output_shape) + arrays["bias"]
        case "max_pool":
            result = patches(x, node, 0 if node.pad_with_zeros else -np.inf).max(axis=(3, 4))
        case "avg_pool":
            result = patches(x, node, 0).sum(axis=(3, 4), dtype=np.float64) / cell_counts(node)
        case "global_max_pool":
            result = x.max(axis=(1, 2), keepdims=True)
        case "global_avg_pool":
            result = x.mean(axis=(1, 2), keepdims=True, dtype=np.float64)
        case "add":
            result = x + maps[1]
        case "concat":
            result = np.concatenate(maps, axis=3)
        case "lookup":
            result = x
    return result


def _convolve(node: Node, x: Floats, weights: Floats) -> Floats:
    matrix = weights.reshape(node.terms, -1)
    sums = np.empty((len(x), *node.output_shape), np.float32)
    images = max(_PATCH_VALUES // (node.terms * prod(node.output_shape[:2])), 1)
    for start in range(0, len(x), images):
        rows = patches(x[start : start + images], node, 0).reshape(-1, node.terms)
        sums[start : start + images] = (rows @ matrix).reshape(-1, *node.output_shape)
    return sums
