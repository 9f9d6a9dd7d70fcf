"""The float network that a retrained integer network stands for."""

from dataclasses import replace

import numpy as np

from winoforge.ir.integer import IntNetwork
from winoforge.network.lower import Lowered
from winoforge.ops.weighted import weighted_op


def with_weights_of(fixed: IntNetwork, network: Lowered) -> Lowered:
    """`quantize.aware` moves every weight, so a layer's error is measured against this."""
    arrays, scales = dict(network.arrays), fixed.graph.scales
    for layer in fixed.graph.layers:
        if not (kind := weighted_op(layer)):
            continue
        own = fixed.arrays[layer.name]
        weights, powers = own["weights"], 2.0 ** own["shift"]
        totals = kind.reduced(layer, weights.sum(axis=(0, 1), dtype=np.int64), np.add)
        bias = own["bias"] + layer.input_format.zero_point * totals
        # The shift rounds down, by this much on average.
        bias = (bias - (powers - 1) / 2) / powers - layer.output_format.zero_point
        steps = scales[layer.name] / scales[layer.inputs[0]] / powers
        arrays[layer.name] = {
            "weights": (weights * kind.by_filter(steps, weights)).astype(np.float32),
            "bias": (bias * scales[layer.name]).astype(np.float32),
        }
    return replace(network, arrays=arrays)
