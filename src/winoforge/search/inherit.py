"""Starting weights for a candidate, from the most useful filters of a larger, trained network."""

import numpy as np
from numpy.typing import NDArray

from winoforge.ir.bundle import Arrays
from winoforge.ir.node import INPUT
from winoforge.network.graph import Network, TrainedNetwork
from winoforge.ops.op import Channels
from winoforge.search.widths import width_groups


def inherit(parent: TrainedNetwork, child: Network) -> dict[str, Arrays]:
    """Weights for each layer whose inputs can be traced to the parent's. The rest start afresh.

    The two networks have the same layers, which differ only in their sizes.
    """
    before, after = parent.network.shapes(), child.shapes()
    groups = width_groups(parent.network)
    kept: dict[str, Channels] = {INPUT: np.arange(child.input_shape[2])}
    weights: dict[str, Arrays] = {}
    for layer in child.layers:
        if not all(name in kept for name in layer.inputs):
            continue
        inputs, width = [kept[name] for name in layer.inputs], after[layer.name][2]
        outputs: Channels | None
        if layer.name in groups:
            usefulness = sum(_usefulness(parent, name) for name in sorted(groups[layer.name]))
            outputs = np.sort(np.argsort(-np.asarray(usefulness), kind="stable")[:width])
        elif layer.width() == "own":  # its width differs only if the classes are new
            outputs = np.arange(width) if width == before[layer.name][2] else None
        else:
            shapes = ([each[name] for name in layer.inputs] for each in (before, after))
            outputs = layer.inherited_channels(inputs, *shapes)
        if outputs is None:
            continue
        kept[layer.name] = outputs
        if arrays := parent.weights.get(layer.name):
            weights[layer.name] = layer.inherited_arrays(arrays, inputs[0], outputs)
    return weights


def _usefulness(parent: TrainedNetwork, name: str) -> NDArray[np.float64]:
    """Each filter's share of the layer's absolute weight, with a following batch norm folded in."""
    kernel = parent.weights[name]["kernel"]
    sizes = np.abs(kernel).reshape(-1, kernel.shape[-1]).sum(axis=0, dtype=np.float64)
    for layer in parent.network.layers:
        if layer.inputs == (name,):
            sizes *= layer.gains(parent.weights.get(layer.name, {}))
    shares: NDArray[np.float64] = sizes / (sizes.sum() or 1)
    return shares
