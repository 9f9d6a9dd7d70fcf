"""From layers as they were defined to the nodes that the hardware builds."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from winoforge.errors import WinoforgeError
from winoforge.ir.bundle import Arrays
from winoforge.ir.geometry import Shape
from winoforge.ir.grid import Stored
from winoforge.ir.node import INPUT, Node
from winoforge.network.fold import fold
from winoforge.network.graph import Network, TrainedNetwork
from winoforge.ops.draft import Draft
from winoforge.ops.table import op_of
from winoforge.ops.weighted import weighted_op
from winoforge.runtime.outputs import Output


@dataclass(frozen=True)
class Lowered:
    input_shape: Shape
    nodes: tuple[Node, ...]  # each after its inputs; the last one gives the scores
    arrays: dict[str, Arrays]  # by node name: float32 `weights` and `bias`, or nothing
    outputs: tuple[Output, ...] = ()


def lower_structure(network: Network) -> tuple[Node, ...]:
    """The nodes that `lower` gives for any weights."""
    return tuple(_simplest(draft.node) for draft in fold(_drafts(network, None)))


def lower(trained: TrainedNetwork) -> Lowered:
    drafts = fold(_drafts(trained.network, trained.weights))
    return Lowered(
        trained.network.input_shape,
        tuple(_simplest(draft.node) for draft in drafts),
        {
            draft.node.name: {key: np.asarray(a, np.float32) for key, a in draft.arrays.items()}
            for draft in drafts
        },
        trained.network.described_outputs(),
    )


def _drafts(network: Network, weights: Mapping[str, Arrays] | None) -> list[Draft]:
    shapes = network.shapes()
    names = set(shapes)
    producers = {INPUT: INPUT}  # the node whose stream holds each layer's output
    reshaped: set[str] = set()
    drafts: list[Draft] = []
    for layer in network.layers:
        first = layer.inputs[0]
        node = Node(
            name=layer.name,
            op=layer.key(),
            inputs=tuple(producers[name] for name in layer.inputs),
            input_shapes=tuple(shapes[name] for name in layer.inputs),
            output_shape=shapes[layer.name],
        )
        stored = None if weights is None else weights.get(layer.name, {})
        own = layer.lowered(Draft(node, names, reshaped=first in reshaped), stored)
        for draft in own:
            if layer.name in network.stored_weights and weighted_op(draft.node):
                draft.change(stored=Stored(weights=network.stored_weights[layer.name]))
        drafts += own
        producers[layer.name] = layer.name if own else producers[first]
        if not own and (layer.reshapes or first in reshaped):
            reshaped.add(layer.name)
    if not drafts:
        raise WinoforgeError("the network computes nothing. Add a convolution or a dense layer.")
    return drafts


def _simplest(node: Node) -> Node:
    return op_of(node).simplest(node)
