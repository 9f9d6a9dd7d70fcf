"""From layers as they were defined to the nodes that the hardware builds."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from winoforge.errors import WinoforgeError
from winoforge.ir.bundle import Arrays
from winoforge.ir.geometry import Shape, resolve_padding
from winoforge.ir.names import unused_name
from winoforge.ir.node import Node
from winoforge.network import graph
from winoforge.network.fold import Draft, fold
from winoforge.network.graph import INPUT, Layer, Network, TrainedNetwork


@dataclass(frozen=True)
class Lowered:
    input_shape: Shape
    nodes: tuple[Node, ...]  # each after its inputs; the last one gives the scores
    arrays: dict[str, Arrays]  # by node name: float32 `weights` and `bias`, or nothing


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
    )


def _drafts(network: Network, weights: Mapping[str, Arrays] | None) -> list[Draft]:
    shapes = network.shapes()
    names = set(shapes)
    producers = {INPUT: INPUT}  # the node whose stream holds each layer's output
    reshaped: set[str] = set()
    drafts: list[Draft] = []
    for layer in network.layers:
        first = layer.inputs[0]
        if isinstance(layer, graph.Reshape | graph.Dropout | graph.Softmax):
            producers[layer.name] = producers[first]
            if isinstance(layer, graph.Reshape) or first in reshaped:
                reshaped.add(layer.name)
            continue
        producers[layer.name] = layer.name
        node = Node(
            name=layer.name,
            op="lookup",
            inputs=tuple(producers[name] for name in layer.inputs),
            input_shapes=tuple(shapes[name] for name in layer.inputs),
            output_shape=shapes[layer.name],
        )
        if layer.op == "add":
            drafts.extend(_pairwise_adds(node, names))
            continue
        draft = Draft(node, reshaped=first in reshaped)
        _describe(draft, layer)
        if weights is not None:
            draft.arrays = _arrays(layer, weights.get(layer.name, {}), node.output_shape[2])
        drafts.append(draft)
    if not drafts:
        raise WinoforgeError("the network computes nothing. Add a convolution or a dense layer.")
    return drafts


def _pairwise_adds(node: Node, names: set[str]) -> Iterator[Draft]:
    total = node.inputs[0]
    for number, addend in enumerate(node.inputs[1:], start=1):
        last = number == len(node.inputs) - 1
        name = node.name if last else unused_name(f"{node.name}/part{number}", names)
        names.add(name)
        draft = Draft(node)
        draft.change(
            name=name, op="add", inputs=(total, addend), input_shapes=node.input_shapes[:2]
        )
        yield draft
        total = name


def _describe(draft: Draft, layer: Layer) -> None:
    match layer:
        case graph.Conv() | graph.Depthwise() | graph.Pool():
            shape = draft.node.input_shape
            draft.padded = layer.padding != "valid"
            draft.change(
                op=layer.op,
                kernel=layer.kernel,
                stride=layer.stride,
                padding=resolve_padding(layer.padding, shape, layer.kernel, layer.stride),
                pad_with_zeros=isinstance(layer, graph.Pool) and layer.pad_with_zeros,
            )
        case graph.BatchNorm():
            draft.origin = layer.op
            draft.change(op="depthwise")
        case graph.Rescale():
            draft.origin = layer.op
            draft.shifts = any(layer.offset)
            draft.uniform = len(layer.scale) == len(layer.offset) == 1
            draft.change(op="depthwise")
        case graph.ZeroPad():
            draft.origin = layer.op
            draft.change(op="max_pool", padding=layer.padding, pad_with_zeros=True)
        case graph.Activation():
            draft.change(activation=layer.function, slope=layer.slope)
        case _:
            draft.change(op=layer.op)


def _arrays(layer: Layer, stored: Arrays, channels: int) -> Arrays:
    scale: Any
    match layer:
        case graph.Conv() | graph.Depthwise() | graph.Dense():
            kernel = stored["kernel"]
            return {
                "weights": kernel[None, None] if isinstance(layer, graph.Dense) else kernel,
                "bias": stored["bias"] if layer.bias else np.zeros(channels, np.float32),
            }
        case graph.BatchNorm():
            deviation = np.sqrt(stored["variance"].astype(np.float64) + layer.epsilon)
            scale = (stored["gamma"] if layer.scale else 1.0) / deviation
            offset = (stored["beta"] if layer.center else 0.0) - stored["mean"] * scale
        case graph.Rescale():
            scale, offset = np.resize(layer.scale, channels), np.resize(layer.offset, channels)
        case _:
            return {}
    return {"weights": scale.reshape(1, 1, channels, 1), "bias": offset}


def _simplest(node: Node) -> Node:
    """Settles what depends on sizes. A pool over a whole map needs no line buffer."""
    whole_map = node.kernel == node.input_shape[:2] and not any(node.padding)
    if node.op == "dense" and not whole_map:
        return node.model_copy(update={"op": "conv"})
    if node.op in ("max_pool", "avg_pool") and whole_map:
        window = {"kernel": (1, 1), "stride": (1, 1), "pad_with_zeros": False}
        return node.model_copy(update={"op": f"global_{node.op}", **window})
    return node
