"""The `vectors` task: inputs for both engines, with the reference's outputs."""

import numpy as np

from winoforge.data.store import Dataset
from winoforge.ir.integer import Codes, IntGraph, IntNetwork
from winoforge.ops.table import op_of
from winoforge.quantize.reference import quantize_input, run_network
from winoforge.runner.job import Job

# Simulation takes time in proportion to MACs, so large networks get few real images.
_REAL_MACS = 200_000_000
_FEWEST_REAL, _MOST_REAL = 3, 48


def vectors(job: Job) -> None:
    network = IntNetwork.load(job.inputs["network"])
    graph = network.graph
    affordable = _REAL_MACS // max(sum(op_of(layer).node_macs(layer) for layer in graph.layers), 1)
    count = min(max(affordable, _FEWEST_REAL), _MOST_REAL)
    real = Dataset.open(job.inputs["data"]).split("test").read(slice(count))
    inputs = np.concatenate([quantize_input(graph, real), extreme_inputs(graph)])
    np.savez(job.output("build/vectors.npz"), inputs=inputs, expected=run_network(network, inputs))


def extreme_inputs(graph: IntGraph) -> Codes:
    """All lowest, all highest, a chequerboard of the two, and noise over every code."""
    shape, form = graph.input_shape, graph.input_format
    # Winograd's input transform grows most where neighbours have opposite signs.
    chequered = np.where(np.indices(shape).sum(axis=0) % 2, form.low, form.high)
    noise = np.random.default_rng(0).integers(form.low, form.high + 1, shape)
    return np.array(
        [np.full(shape, form.low), np.full(shape, form.high), chequered, noise], np.int16
    )
