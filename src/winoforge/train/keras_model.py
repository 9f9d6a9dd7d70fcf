"""A network as a Keras model for training, and the way back. Importing this starts TensorFlow."""

from collections.abc import Mapping
from typing import Any

import keras
import numpy as np

from winoforge.ir.bundle import Arrays
from winoforge.ir.node import INPUT
from winoforge.network.graph import Network
from winoforge.ops.op import KerasSite


def to_keras(network: Network, weights: Mapping[str, Arrays] | None = None, seed: int = 0) -> Any:
    """Takes [n][H][W][C] and gives [n][outputs], before any final softmax.

    Layers that `weights` leaves out start from random values, which follow from `seed`.
    """
    shapes = network.shapes()
    seeds = np.random.default_rng(seed).integers(1, 2**31, len(network.layers))
    tensors = {INPUT: keras.Input(network.input_shape)}
    for number, layer in enumerate(network.layers):
        own = (_name(number), int(seeds[number]), shapes[layer.inputs[0]], shapes[layer.name])
        inputs = [tensors[name] for name in layer.inputs]
        tensors[layer.name] = layer.in_keras(inputs, KerasSite(keras, *own))
    model = keras.Model(tensors[INPUT], keras.layers.Flatten()(tensors[network.layers[-1].name]))
    for name, variables in _variables(network, model).items():
        if weights is not None and name in weights:
            for key, variable in variables.items():
                variable.assign(weights[name][key])
    return model


def weights_of(network: Network, model: Any) -> dict[str, Arrays]:
    """The current weights of a model that `to_keras` made from this network."""
    return {
        name: {key: np.array(variable.numpy(), np.float32) for key, variable in variables.items()}
        for name, variables in _variables(network, model).items()
    }


def _name(number: int) -> str:
    """Keras refuses some of the names that users give."""
    return f"layer{number}"


def _variables(network: Network, model: Any) -> dict[str, dict[str, Any]]:
    return {
        layer.name: dict(zip(keys, model.get_layer(_name(number)).weights, strict=True))
        for number, layer in enumerate(network.layers)
        if (keys := layer.array_shapes(1))
    }
