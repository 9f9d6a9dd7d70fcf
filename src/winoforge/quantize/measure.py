"""The integer network beside the float one: its classes, and where its error arises."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from winoforge.data.store import Split
from winoforge.ir.integer import Format, IntGraph, IntNetwork
from winoforge.ir.node import INPUT, batch_size
from winoforge.network.evaluate import run_float, run_node
from winoforge.network.lower import Lowered
from winoforge.ops.op import Floats
from winoforge.ops.table import op_of
from winoforge.quantize.calibration import float_tensors
from winoforge.quantize.evaluation import LayerEvaluation
from winoforge.quantize.reference import (
    classify,
    input_coding,
    quantize_input,
    run_network,
    to_classes,
    trace,
)
from winoforge.quantize.scales import needed_ranges
from winoforge.quantize.view import View

Classes = NDArray[np.int64]

_ERROR_IMAGES = 256  # at most; large images make do with fewer
_ERROR_BATCHES = 16


def float_classes(network: Lowered, samples: Split | View) -> Classes:
    found = [np.empty(0, np.int64)]
    for x in View.of(samples).batches(batch_size(network.nodes)):
        with np.errstate(over="ignore", invalid="ignore"):
            found.append(classify(network.nodes, run_float(network, x)))
    return np.concatenate(found)


def fixed_classes(network: IntNetwork, samples: Split | View) -> Classes:
    graph, found = network.graph, [np.empty(0, np.int64)]
    for x in View.of(samples).batches(batch_size(graph.layers)):
        found.append(to_classes(graph, run_network(network, quantize_input(graph, x))))
    return np.concatenate(found)


def layer_errors(network: Lowered, fixed: IntNetwork, samples: View) -> tuple[LayerEvaluation, ...]:
    """`network` is the float network that `fixed` was made from, so after any equalisation."""
    formats = _formats(fixed.graph)
    needed = needed_ranges(network.nodes, formats)
    squares = {name: np.zeros(3) for name in formats}
    for x in _sample(network, [samples]):
        in_float = float_tensors(network, input_coding(fixed.graph).levelled(x))
        pairs = zip(in_float, _fixed_tensors(network, fixed, x), strict=True)
        for (name, exact), (_, got, ideal) in pairs:
            exact, got, ideal = (np.clip(t, *needed[name]) for t in (exact, got, ideal))
            squares[name] += [_energy(got - ideal), _energy(got - exact), _energy(exact)]
    layers = {layer.name: layer for layer in fixed.graph.layers}
    return tuple(
        LayerEvaluation(
            name=name,
            op=layers[name].op if name in layers else "input",
            weight_bits=(layers[name].weight_bits or None) if name in layers else None,
            activation_bits=formats[name].bits,
            own_error=_ratio(own, signal),
            total_error=_ratio(total, signal),
        )
        for name, (own, total, signal) in squares.items()
    )


def score_errors(network: Lowered, fixed: IntNetwork, samples: list[View]) -> dict[str, float]:
    """How far the scores move when a layer's own error alone is added to the float network."""
    moved = dict.fromkeys(_formats(fixed.graph), 0.0)
    signal = 0.0
    last = network.nodes[-1].name
    for x in _sample(network, samples):
        exact = dict(float_tensors(network, input_coding(fixed.graph).levelled(x)))
        signal += _energy(exact[last])
        for name, got, ideal in _fixed_tensors(network, fixed, x):
            changed = {name: exact[name] + got - ideal}
            for node in network.nodes:
                if not changed.keys().isdisjoint(node.inputs):
                    inputs = [changed.get(source, exact[source]) for source in node.inputs]
                    changed[node.name] = run_node(node, network.arrays.get(node.name, {}), inputs)
            moved[name] += _energy(changed[last] - exact[last])
    return {name: _ratio(energy, signal) for name, energy in moved.items()}


def _fixed_tensors(
    network: Lowered, fixed: IntNetwork, x: Floats
) -> Iterator[tuple[str, Floats, Floats]]:
    """Each tensor's real values, and what a float layer would have made of the same inputs."""
    formats, nodes = _formats(fixed.graph), {node.name: node for node in network.nodes}

    def real(name: str, q: NDArray[Any]) -> Floats:
        return (q.astype(np.float32) - formats[name].zero_point) * np.float32(
            fixed.graph.scales[name]
        )

    q = quantize_input(fixed.graph, x)
    given = input_coding(fixed.graph).levelled(x).astype(np.float32)
    yield (
        INPUT,
        real(INPUT, q).reshape(-1, *network.input_shape),
        given.reshape(-1, *network.input_shape),
    )
    for layer, inputs, output in trace(fixed, q):
        reals = [real(name, codes) for name, codes in zip(layer.inputs, inputs, strict=True)]
        ideal = run_node(nodes[layer.name], network.arrays.get(layer.name, {}), reals)
        passes_on = op_of(layer).gathers_outputs  # its integers have no one scale
        yield layer.name, ideal if passes_on else real(layer.name, output), ideal


def _sample(network: Lowered, views: list[View]) -> Iterator[Floats]:
    size = batch_size(network.nodes)
    for view in views:
        yield from view[: min(_ERROR_IMAGES, _ERROR_BATCHES * size)].batches(size)


def _formats(graph: IntGraph) -> dict[str, Format]:
    return {INPUT: graph.input_format} | {layer.name: layer.output_format for layer in graph.layers}


def _energy(x: NDArray[Any]) -> float:
    return float(np.square(np.nan_to_num(x), dtype=np.float64).sum())


def _ratio(error: float, signal: float) -> float:
    """Any error at all in a tensor that should be zero counts as the whole of it."""
    return float(np.sqrt(error / signal)) if signal else float(error > 0)
