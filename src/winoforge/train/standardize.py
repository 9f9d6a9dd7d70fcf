"""Fits random starting weights to the data (after Mishkin and Matas, 2016).

From weights that ignore the data, the signal in a narrow network fades from layer to layer and
rides on a large constant. Its ReLUs then die before it has learnt anything.
"""

from typing import Any

import keras
import numpy as np

from winoforge.data.store import Split

IMAGES = 32


def standardize(model: Any, split: Split) -> None:
    """Scales each hidden layer's sums to a spread of 1, then centres every channel."""
    x = split.read(slice(IMAGES))
    layers = [layer for layer in model.layers if hasattr(layer, "kernel")]
    for layer in layers:
        sums = np.asarray(keras.Model(model.input, layer.output)(x), np.float64)
        spread = 1 if layer is layers[-1] else sums.std() or 1
        layer.kernel.assign(layer.kernel / spread)
        if layer.use_bias:
            layer.bias.assign(-sums.mean(axis=tuple(range(sums.ndim - 1))) / spread)
