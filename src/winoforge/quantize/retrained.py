"""The float network that a retrained integer network stands for."""

from dataclasses import replace

import numpy as np

from winoforge.ir.integer import IntNetwork
from winoforge.network.lower import Lowered


def with_weights_of(fixed: IntNetwork, network: Lowered) -> Lowered:
    """`quantize.aware` moves every weight, so a layer's error is measured against this."""
    arrays, scales = dict(network.arrays), fixed.graph.scales
    for layer in (layer for layer in fixed.graph.layers if layer.weight_bits):
        own = fixed.arrays[layer.name]
        weights, powers = own["weights"].reshape(-1, len(own["bias"])), 2.0 ** own["shift"]
        bias = own["bias"] + layer.input_format.zero_point * weights.sum(axis=0, dtype=np.int64)
        # The shift rounds down, by this much on average.
        bias = (bias - (powers - 1) / 2) / powers - layer.output_format.zero_point
        weights = weights / powers * scales[layer.name] / scales[layer.inputs[0]]
        arrays[layer.name] = {
            "weights": weights.reshape(own["weights"].shape).astype(np.float32),
            "bias": (bias * scales[layer.name]).astype(np.float32),
        }
    return replace(network, arrays=arrays)
