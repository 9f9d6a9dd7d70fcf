"""The integer network by plain convolution. Both engines must match it in every bit."""

from collections.abc import Iterator, Sequence
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from winoforge.ir.bundle import Arrays
from winoforge.ir.integer import Codes, Integers, IntGraph, IntLayer, IntNetwork
from winoforge.ir.node import INPUT, Node, batch_size
from winoforge.ir.walk import walk
from winoforge.ops.functions import function_of
from winoforge.ops.table import op_of
from winoforge.runtime.coding import Coding, decoded


def input_coding(graph: IntGraph) -> Coding:
    form, scale = graph.input_format, graph.scales[INPUT]
    return Coding(scale, form.zero_point, form.bits, graph.input_gains, graph.input_offsets)


def output_coding(graph: IntGraph) -> Coding:
    last = graph.layers[-1]
    form, scale = last.output_format, graph.scales[last.name]
    return Coding(scale, form.zero_point, form.bits, (), graph.score_offsets, graph.score_functions)


def output_codings(graph: IntGraph) -> tuple[Coding, ...]:
    """One for each output."""
    last = graph.layers[-1]
    if not op_of(last).gathers_outputs:
        return (output_coding(graph),)
    functions = graph.output_functions or ((),) * len(last.inputs)
    return tuple(
        Coding(graph.scales[name], form.zero_point, form.bits, functions=own)
        for name, form, own in zip(last.inputs, last.input_formats, functions, strict=True)
    )


def quantize_input(graph: IntGraph, x: NDArray[Any]) -> Codes:
    """From preprocessed samples, rounding to nearest and saturating."""
    return input_coding(graph).encode(x).reshape(-1, *graph.input_shape)


def to_scores(graph: IntGraph, q: Integers) -> NDArray[np.float32]:
    """What `run_float` gives of the network that this one was made from."""
    return decoded(graph.outputs, output_codings(graph), q)


def to_classes(graph: IntGraph, q: Integers) -> NDArray[np.int64]:
    return classify(graph.layers, output_coding(graph).reals(q))


def classify(nodes: Sequence[Node], scores: NDArray[Any]) -> NDArray[np.int64]:
    """The first of the highest scores. A single score above its threshold means class 1."""
    if scores.shape[1] > 1:
        return np.asarray(scores.argmax(axis=1), np.int64)
    by_name = {node.name: node for node in nodes}
    source = nodes[-1]
    while op_of(source).ties() == "format" and source.inputs[0] != INPUT:
        source = by_name[source.inputs[0]]
    return np.asarray(scores[:, 0] > function_of(source).threshold, np.int64)


def run_network(network: IntNetwork, q: Integers) -> Codes:
    """From [n][H][W][C] to [n][outputs]."""
    layers = network.graph.layers
    outputs = np.empty((len(q), prod(layers[-1].output_shape)), np.int16)
    size = batch_size(layers)
    for start in range(0, len(q), size):
        for layer, _, output in trace(network, q[start : start + size]):
            if layer is layers[-1]:
                outputs[start : start + size] = output.reshape(len(output), -1)
    return outputs


def trace(network: IntNetwork, q: Integers) -> Iterator[tuple[IntLayer, list[Integers], Integers]]:
    """Each layer with its inputs and its output."""

    def compute(layer: IntLayer, inputs: list[Integers]) -> Integers:
        return run_layer(layer, network.arrays.get(layer.name, {}), inputs)

    return walk(network.graph.layers, q, compute)


def run_layer(layer: IntLayer, arrays: Arrays, inputs: Sequence[Integers]) -> Codes:
    """Gives [n][H][W][C]. Each input may have any shape that holds its values in stream order."""
    maps = [
        np.asarray(x, np.int16).reshape(len(x), *shape)
        for x, shape in zip(inputs, layer.input_shapes, strict=True)
    ]
    output = np.empty((len(maps[0]), *layer.output_shape), np.int16)
    size = batch_size([layer])
    for start in range(0, len(output), size):
        part = slice(start, start + size)
        output[part] = op_of(layer).run_integer(layer, arrays, [x[part] for x in maps])
    return output
