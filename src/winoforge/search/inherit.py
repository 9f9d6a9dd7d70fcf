"""Starting weights for a candidate, from the most useful filters of a larger, trained network."""

import numpy as np
from numpy.typing import NDArray

from winoforge.ir.bundle import Arrays
from winoforge.network.graph import (
    INPUT,
    BatchNorm,
    Conv,
    Dense,
    Depthwise,
    Layer,
    Network,
    Reshape,
    TrainedNetwork,
)
from winoforge.search.widths import is_flatten, width_groups

Channels = NDArray[np.intp]  # for each of a tensor's channels, the parent's channel that it was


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
        source, width = layer.inputs[0], after[layer.name][2]
        inputs = outputs = kept[source]
        if isinstance(layer, Conv | Dense):
            if layer.name in groups:
                usefulness = sum(_usefulness(parent, name) for name in sorted(groups[layer.name]))
                outputs = np.sort(np.argsort(-np.asarray(usefulness), kind="stable")[:width])
            elif width == before[layer.name][2]:
                outputs = np.arange(width)
            else:  # the classes are new
                continue
        elif isinstance(layer, Depthwise):
            outputs = (inputs[:, None] * layer.multiplier + np.arange(layer.multiplier)).ravel()
        elif layer.op == "concat":
            starts = np.cumsum([0, *(before[name][2] for name in layer.inputs)])
            outputs = np.concatenate([starts[i] + kept[n] for i, n in enumerate(layer.inputs)])
        elif is_flatten(layer):
            height, breadth, channels = before[source]
            if (height, breadth) != after[source][:2]:
                continue
            outputs = (np.arange(height * breadth)[:, None] * channels + inputs).ravel()
        elif isinstance(layer, Reshape):
            outputs = np.arange(width)
        kept[layer.name] = outputs
        if parent.weights.get(layer.name):
            weights[layer.name] = _selected(layer, parent.weights[layer.name], inputs, outputs)
    return weights


def _usefulness(parent: TrainedNetwork, name: str) -> NDArray[np.float64]:
    """Each filter's share of the layer's absolute weight, with a following batch norm folded in."""
    kernel = parent.weights[name]["kernel"]
    sizes = np.abs(kernel).reshape(-1, kernel.shape[-1]).sum(axis=0, dtype=np.float64)
    for layer in parent.network.layers:
        if isinstance(layer, BatchNorm) and layer.inputs == (name,):
            norm = parent.weights[layer.name]
            sizes *= np.abs(norm.get("gamma", 1.0)) / np.sqrt(norm["variance"] + layer.epsilon)
    shares: NDArray[np.float64] = sizes / (sizes.sum() or 1)
    return shares


def _selected(layer: Layer, arrays: Arrays, inputs: Channels, outputs: Channels) -> Arrays:
    selected = {key: array[outputs] for key, array in arrays.items() if key != "kernel"}
    if "kernel" not in arrays:
        return selected
    if isinstance(layer, Depthwise):
        whole = part = arrays["kernel"][:, :, inputs]
        summed = tuple(range(2))
    else:
        whole = arrays["kernel"][..., outputs]
        part = whole[..., inputs, :]
        summed = tuple(range(whole.ndim - 1))
    if isinstance(layer, Conv | Depthwise):
        rows, columns = layer.kernel
        top, left = (part.shape[0] - rows) // 2, (part.shape[1] - columns) // 2
        part = part[top : top + rows, left : left + columns]
    if part.shape != whole.shape:
        # Each filter keeps its length, or the signal would fade a little more in every layer.
        lengths = [np.sqrt(np.square(kernel).sum(axis=summed)) for kernel in (whole, part)]
        part = part * (lengths[0] / np.where(lengths[1] > 0, lengths[1], 1))
    return {"kernel": part.astype(np.float32), **selected}
