"""The integer network by plain convolution. Both engines must match it in every bit."""

from collections.abc import Iterator, Sequence
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from winoforge.ir.bundle import Arrays
from winoforge.ir.integer import IntGraph, IntLayer, IntNetwork
from winoforge.ir.node import Node
from winoforge.ir.windows import cell_counts, patches
from winoforge.network.graph import INPUT
from winoforge.quantize.ties import KEEPS_FORMAT

Codes = NDArray[np.int16]  # every format fits
Integers = NDArray[np.integer[Any]]

_BATCH_VALUES = 1 << 19  # in the largest tensor of the images that run together
_BLOCK_VALUES = 1 << 17  # in the windows of one matrix product, which then stay in the CPU's cache


def quantize_input(graph: IntGraph, x: NDArray[Any]) -> Codes:
    """From preprocessed samples, rounding to nearest and saturating."""
    form = graph.input_format
    codes = np.rint(np.asarray(x, np.float64) / graph.scales[INPUT]) + form.zero_point
    return np.asarray(np.clip(codes, form.low, form.high), np.int16).reshape(-1, *graph.input_shape)


def to_scores(graph: IntGraph, q: Integers) -> NDArray[np.float32]:
    last = graph.layers[-1]
    steps = np.asarray(q, np.float64) - last.output_format.zero_point
    return (steps * graph.scales[last.name]).astype(np.float32)


def to_classes(graph: IntGraph, q: Integers) -> NDArray[np.int64]:
    return classify(graph.layers, to_scores(graph, q))


def classify(nodes: Sequence[Node], scores: NDArray[Any]) -> NDArray[np.int64]:
    """The first of the highest scores. A single score above its threshold means class 1."""
    if scores.shape[1] > 1:
        return np.asarray(scores.argmax(axis=1), np.int64)
    by_name = {node.name: node for node in nodes}
    source = nodes[-1]
    while source.op in KEEPS_FORMAT and source.inputs[0] != INPUT:
        source = by_name[source.inputs[0]]
    return np.asarray(scores[:, 0] > (0.5 if source.activation == "sigmoid" else 0), np.int64)


def batch_size(nodes: Sequence[Node]) -> int:
    """Enough images to keep NumPy busy, and few enough to keep memory small."""
    largest = max(prod(shape) for node in nodes for shape in (node.input_shape, node.output_shape))
    return max(_BATCH_VALUES // largest, 1)


def run_network(network: IntNetwork, q: Integers) -> Codes:
    """From [n][H][W][C] to [n][outputs]."""
    layers = network.graph.layers
    outputs = np.empty((len(q), prod(layers[-1].output_shape)), np.int16)
    size = batch_size(layers)
    for start in range(0, len(q), size):
        for layer, _, output in trace(network, q[start : start + size]):
            if layer is layers[-1]:
                outputs[start : start + size] = output.reshape(len(output), -1)
    return outputs


def trace(network: IntNetwork, q: Integers) -> Iterator[tuple[IntLayer, list[Integers], Codes]]:
    """Each layer with its inputs and its output. A tensor is dropped after its last reader."""
    layers = network.graph.layers
    last_reader = {name: layer.name for layer in layers for name in layer.inputs}
    tensors = {INPUT: q}
    for layer in layers:
        inputs = [tensors[name] for name in layer.inputs]
        output = run_layer(layer, network.arrays.get(layer.name, {}), inputs)
        tensors = {name: x for name, x in tensors.items() if last_reader[name] != layer.name}
        tensors[layer.name] = output
        yield layer, inputs, output


def run_layer(layer: IntLayer, arrays: Arrays, inputs: Sequence[Integers]) -> Codes:
    """Gives [n][H][W][C]. Each input may have any shape that holds its values in stream order."""
    maps = [
        np.asarray(x, np.int16).reshape(len(x), *shape)
        for x, shape in zip(inputs, layer.input_shapes, strict=True)
    ]
    if layer.op in ("conv", "dense"):
        return _convolve(layer, arrays, maps[0])
    output = np.empty((len(maps[0]), *layer.output_shape), np.int16)
    size = batch_size([layer])
    for start in range(0, len(output), size):
        part = slice(start, start + size)
        output[part] = _run_channelwise(layer, arrays, [x[part] for x in maps])
    return output


def _run_channelwise(layer: IntLayer, arrays: Arrays, maps: list[Codes]) -> Integers:
    x, form = maps[0], layer.input_format
    result: Integers
    match layer.op:
        case "depthwise":
            windows, weights = (
                patches(x, layer, form.zero_point),
                arrays["weights"].astype(np.int64),
            )
            sums = np.zeros((*windows.shape[:3], *weights.shape[2:]), np.int64)
            for row, column in np.ndindex(layer.kernel):
                sums += windows[:, :, :, row, column, :, None] * weights[row, column]
            result = _requantize(layer, arrays, sums.reshape(len(x), *layer.output_shape))
        case "max_pool":
            windows = patches(x, layer, form.zero_point if layer.pad_with_zeros else form.low)
            result = windows[:, :, :, 0, 0].copy()
            for row, column in np.ndindex(layer.kernel):
                np.maximum(result, windows[:, :, :, row, column], out=result)
        case "avg_pool":
            windows = patches(x, layer, form.zero_point if layer.pad_with_zeros else 0)
            counts = cell_counts(layer)
            sums = np.zeros((len(x), *layer.output_shape), np.int64)
            for row, column in np.ndindex(layer.kernel):
                sums += windows[:, :, :, row, column]
            result = (sums + counts // 2) // counts
        case "global_max_pool":
            result = x.max(axis=(1, 2), keepdims=True)
        case "global_avg_pool":
            count = prod(layer.input_shape[:2])
            result = (x.sum(axis=(1, 2), keepdims=True, dtype=np.int64) + count // 2) // count
        case "lookup":
            step = 1 << layer.fraction_bits
            index, fraction = np.divmod(x.astype(np.int64) - form.low, step)
            rise = (arrays["slope"][index] * fraction + step // 2) >> layer.fraction_bits
            result = np.clip(arrays["base"][index] + rise, layer.low, layer.high)
        case "add":
            result = np.clip(x.astype(np.int64) + maps[1] + layer.offset, layer.low, layer.high)
        case "concat":
            result = np.concatenate(maps, axis=3)
    return result


def _convolve(layer: IntLayer, arrays: Arrays, x: Codes) -> Codes:
    weights = arrays["weights"].reshape(layer.terms, -1)
    kind = _exact_type(layer, weights)
    matrix = weights.astype(kind)
    output = np.empty((len(x), *layer.output_shape), np.int16)
    height, width, _ = layer.output_shape
    rows = max(_BLOCK_VALUES // (width * layer.terms), 1)
    images = max(rows // height, 1)
    for first in range(0, len(x), images):
        part = slice(first, first + images)
        windows = patches(x[part].astype(kind), layer, layer.input_format.zero_point)
        for top in range(0, height, rows):
            block = windows[:, top : top + rows]
            sums = (block.reshape(-1, layer.terms) @ matrix).astype(np.int64)
            codes = _requantize(layer, arrays, sums)
            output[part, top : top + rows] = codes.reshape(*block.shape[:3], -1)
    return output


def _exact_type(layer: IntLayer, weights: Integers) -> type[np.number[Any]]:
    """The quickest type in which every partial sum, taken in any order, is a whole number."""
    bound = int(np.abs(weights, dtype=np.int32).sum(axis=0).max()) * -layer.input_format.low
    if bound <= 1 << 24:
        return np.float32
    return np.float64 if bound <= 1 << 53 else np.int64


def _requantize(layer: IntLayer, arrays: Arrays, sums: NDArray[np.int64]) -> Integers:
    sums += arrays["bias"]
    sums >>= arrays["shift"]
    return np.clip(sums, layer.low, layer.high, out=sums)
