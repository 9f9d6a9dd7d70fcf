"""The float meaning of nodes, in TensorFlow."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from winoforge.ir.grid import Grid
from winoforge.ir.node import INPUT, Node
from winoforge.ir.walk import AnyNode, walk
from winoforge.network.lower import Lowered
from winoforge.ops.functions import activate
from winoforge.ops.op import Tensors
from winoforge.ops.table import op_of

_NUDGE = 1e-4  # either way, over which a function's slope is measured
_BUILT_IN = {"none": tf.identity, "relu": tf.nn.relu, "relu6": tf.nn.relu6}


def float_tensors(network: Lowered, x: Any) -> dict[str, Any]:
    def compute(node: Node, inputs: list[Any]) -> Any:
        stored = network.arrays[node.name]
        arrays = {key: tf.constant(array, tf.float32) for key, array in stored.items()}
        return run_node(node, arrays, shaped(node, inputs))

    nodes, _ = ends_of(network.nodes)
    return {INPUT: x} | {node.name: output for node, _, output in walk(nodes, x, compute)}


def ends_of(nodes: Sequence[AnyNode]) -> tuple[Sequence[AnyNode], tuple[str, ...]]:
    """The nodes that compute, and the tensors that are outputs."""
    last = nodes[-1]
    return (nodes[:-1], last.inputs) if op_of(last).gathers_outputs else (nodes, (last.name,))


def shaped(node: Node, inputs: Sequence[Any]) -> list[Any]:
    return [tf.reshape(x, (-1, *shape)) for x, shape in zip(inputs, node.input_shapes, strict=True)]


def run_node(node: Node, arrays: Tensors, maps: Sequence[Any]) -> Any:
    pairs = zip(maps, node.inputs, strict=True)
    maps = [_on_grid(node.stored.input_grid, x) if name == INPUT else x for x, name in pairs]
    sums = op_of(node).run_tensors(tf, node, arrays, maps)
    return _on_grid(node.stored.grid, _activated(node, sums))


def _on_grid(grid: Grid | None, x: Any) -> Any:
    """A quantised file's own rounding. Only the float network has it, so it needs no gradient."""
    if grid is None:
        return x
    made = tf.numpy_function(lambda x: grid.apply(x).astype(np.float32), [x], tf.float32, False)
    return tf.ensure_shape(made, x.shape)


def _activated(node: Node, sums: Any) -> Any:
    if node.activation in _BUILT_IN:
        return _BUILT_IN[node.activation](sums)

    def values_and_slopes(x: Any) -> list[Any]:
        below, at, above = (activate(node, x + np.float64(d)) for d in (-_NUDGE, 0, _NUDGE))
        return [each.astype(np.float32) for each in (at, (above - below) / (2 * _NUDGE))]

    def with_gradient(x: Any) -> Any:
        both = tf.numpy_function(values_and_slopes, [x], [tf.float32] * 2, stateful=False)
        values, slopes = (tf.ensure_shape(each, x.shape) for each in both)
        return values, lambda slope: slope * slopes

    return tf.custom_gradient(with_gradient)(sums)
