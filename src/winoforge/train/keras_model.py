"""A network as a Keras model for training, and the way back. Importing this starts TensorFlow."""

from collections.abc import Mapping
from typing import Any

import keras
import numpy as np

from winoforge.ir.bundle import Arrays
from winoforge.ir.geometry import Shape, resolve_padding
from winoforge.network import graph
from winoforge.network.graph import INPUT, Layer, Network
from winoforge.network.parameters import array_shapes

_NORM_MOMENTUM = 0.9  # Keras's 0.99 leaves the statistics far behind after a short training


def to_keras(network: Network, weights: Mapping[str, Arrays] | None = None, seed: int = 0) -> Any:
    """Takes [n][H][W][C] and gives [n][outputs], before any final softmax.

    Layers that `weights` leaves out start from random values, which follow from `seed`.
    """
    shapes = network.shapes()
    seeds = np.random.default_rng(seed).integers(1, 2**31, len(network.layers))
    tensors = {INPUT: keras.Input(network.input_shape)}
    for number, layer in enumerate(network.layers):
        inputs = [tensors[name] for name in layer.inputs]
        own_seed = int(seeds[number])
        if isinstance(layer, graph.Conv | graph.Depthwise | graph.Dense):
            output = _weighted(layer, _name(number), inputs[0], shapes[layer.inputs[0]], own_seed)
        elif isinstance(layer, graph.Pool):
            output = _pool(layer, inputs[0], shapes[layer.inputs[0]])
        else:
            output = _plain(layer, _name(number), shapes[layer.name], own_seed)(
                inputs if isinstance(layer, graph.Merge) else inputs[0]
            )
        tensors[layer.name] = output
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
        if (keys := array_shapes(layer, 1))
    }


def _weighted(
    layer: graph.Conv | graph.Depthwise | graph.Dense,
    name: str,
    x: Any,
    shape: Shape,
    seed: int,
) -> Any:
    initializer = keras.initializers.GlorotUniform(seed)  # from He's, narrow networks often stall
    common = {"name": name, "use_bias": layer.bias}
    if isinstance(layer, graph.Dense):
        return keras.layers.Dense(layer.units, kernel_initializer=initializer, **common)(x)
    stride, padding = layer.stride, layer.padding
    # TensorFlow's depthwise convolution takes only equal strides.
    thin_out = isinstance(layer, graph.Depthwise) and stride[0] != stride[1]
    if thin_out or not isinstance(padding, str):
        pads = resolve_padding(padding, shape, layer.kernel, stride)
        x, padding = keras.layers.ZeroPadding2D((pads[:2], pads[2:]))(x), "valid"
    common |= {"kernel_size": layer.kernel, "padding": padding}
    if isinstance(layer, graph.Conv):
        return keras.layers.Conv2D(
            layer.filters, strides=stride, kernel_initializer=initializer, **common
        )(x)
    x = keras.layers.DepthwiseConv2D(
        strides=1 if thin_out else stride,
        depth_multiplier=layer.multiplier,
        depthwise_initializer=initializer,
        **common,
    )(x)
    return x[:, :: stride[0], :: stride[1]] if thin_out else x


def _pool(layer: graph.Pool, x: Any, shape: Shape) -> Any:
    maximum = layer.op == "max_pool"
    pool = keras.layers.MaxPooling2D if maximum else keras.layers.AveragePooling2D
    if isinstance(layer.padding, str) and not layer.pad_with_zeros:
        return pool(layer.kernel, layer.stride, layer.padding)(x)
    pads = resolve_padding(layer.padding, shape, layer.kernel, layer.stride)
    widths = ((0, 0), pads[:2], pads[2:], (0, 0))
    filler = float(np.finfo(np.float32).min) if maximum and not layer.pad_with_zeros else 0.0
    valid = pool(layer.kernel, layer.stride)
    pooled = valid(keras.ops.pad(x, widths, constant_values=filler))
    if maximum or layer.pad_with_zeros:
        return pooled
    return pooled / valid(keras.ops.pad(keras.ops.ones_like(x), widths))


def _plain(layer: Layer, name: str, output_shape: Shape, seed: int) -> Any:
    layers = keras.layers
    match layer:
        case graph.BatchNorm():
            options = layer.model_dump(include={"epsilon", "center", "scale"})
            return layers.BatchNormalization(momentum=_NORM_MOMENTUM, name=name, **options)
        case graph.Activation(function="leaky_relu"):
            return lambda x: keras.ops.relu(x) - layer.slope * keras.ops.relu(-x)
        case graph.Activation():
            return layers.Activation(layer.function)
        case graph.GlobalPool(op="global_max_pool"):
            return layers.GlobalMaxPooling2D(keepdims=True)
        case graph.GlobalPool():
            return layers.GlobalAveragePooling2D(keepdims=True)
        case graph.Merge():
            return layers.Add() if layer.op == "add" else layers.Concatenate()
        case graph.ZeroPad():
            return layers.ZeroPadding2D((layer.padding[:2], layer.padding[2:]))
        case graph.Reshape():
            return layers.Reshape(output_shape)
        case graph.Rescale():
            return layers.Rescaling(list(layer.scale), list(layer.offset))
        case graph.Dropout():
            return layers.Dropout(layer.rate, seed=seed)
    return layers.Identity()
