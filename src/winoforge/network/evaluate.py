"""A lowered network in float32, by NumPy alone."""

from collections.abc import Sequence
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from winoforge.ir.bundle import Arrays
from winoforge.ir.node import INPUT, Node
from winoforge.ir.walk import outputs_of
from winoforge.network.lower import Lowered
from winoforge.ops.functions import activate
from winoforge.ops.op import Floats
from winoforge.ops.table import op_of


def run_float(lowered: Lowered, x: NDArray[Any]) -> Floats:
    """Scores [n][outputs] for normalised samples, before any final softmax."""
    outputs = outputs_of(
        lowered.nodes, x, lambda node, inputs: run_node(node, lowered.arrays[node.name], inputs)
    )
    return np.hstack([output.reshape(len(x), prod(output.shape[1:])) for output in outputs])


def run_node(node: Node, arrays: Arrays, inputs: Sequence[NDArray[Any]]) -> Floats:
    """Gives [n][H][W][C]. Each input may have any shape that holds its values in stream order."""
    maps = [
        np.asarray(x, np.float32).reshape(len(x), *shape)
        for x, shape in zip(inputs, node.input_shapes, strict=True)
    ]
    if given := node.stored.input_grid:
        maps = [
            given.apply(x).astype(np.float32) if name == INPUT else x
            for x, name in zip(maps, node.inputs, strict=True)
        ]
    result = activate(node, op_of(node).run_float(node, arrays, maps))
    if node.stored.grid:
        result = node.stored.grid.apply(result)
    return result.astype(np.float32, copy=False)
