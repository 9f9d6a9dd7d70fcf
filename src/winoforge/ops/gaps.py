"""Groups and dilation, written out as the zero weights of a plain convolution."""

import numpy as np

from winoforge.ir.bundle import Arrays
from winoforge.ir.integer import IntLayer


def without_gaps(layer: IntLayer) -> IntLayer:
    plain = {"op": "conv", "kernel": layer.span, "dilation": (1, 1), "groups": 1}
    return layer.model_copy(update=plain)


def with_zeros(layer: IntLayer, arrays: Arrays) -> Arrays:
    """The arrays of `without_gaps(layer)`, from those of `layer`."""
    weights = arrays["weights"]
    channels, filters = layer.input_shape[2] // layer.groups, weights.shape[3]
    whole = np.zeros((*layer.span, layer.input_shape[2], layer.output_shape[2]), weights.dtype)
    taps = whole[:: layer.dilation[0], :: layer.dilation[1]]
    for group in range(layer.groups):
        own = slice(group * channels, (group + 1) * channels)
        taps[:, :, own, group * filters : (group + 1) * filters] = weights[:, :, own]
    return arrays | {"weights": whole}
