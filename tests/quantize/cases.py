"""Small float networks with random weights, and data to quantise them on."""

import numpy as np

from winoforge.config.quantize import QuantizeSettings
from winoforge.data.preprocess import Preprocessing
from winoforge.data.store import Dataset
from winoforge.ir.node import INPUT
from winoforge.network.evaluate import run_float
from winoforge.network.graph import Network, TrainedNetwork
from winoforge.network.lower import lower
from winoforge.quantize.calibration import calibrate
from winoforge.quantize.convert import convert
from winoforge.quantize.equalize import equalize
from winoforge.quantize.reference import quantize_input, run_network, to_scores
from winoforge.quantize.widths import widths_for

SHAPE = (9, 8, 3)


def conv(filters, kernel=(3, 3), **more):
    return {"op": "conv", "filters": filters, "kernel": kernel, "padding": "same", **more}


def depthwise(**more):
    return {"op": "depthwise", "kernel": (3, 3), "padding": "same", **more}


def act(function, **more):
    return {"op": "activation", "function": function, **more}


def pool(kind, kernel=(2, 2), stride=(2, 2), **more):
    return {"op": f"{kind}_pool", "kernel": kernel, "stride": stride, **more}


def dense(units, **more):
    return {"op": "dense", "units": units, **more}


RELU, NORM, FLATTEN = act("relu"), {"op": "batch_norm"}, {"op": "reshape"}
HEAD = (FLATTEN, dense(4, name="scores"))

LAYERS = {
    "plain": [
        conv(6, name="first"),
        RELU,
        pool("max", name="pool"),
        conv(8, name="second"),
        RELU,
        *HEAD,
    ],
    "strided": [
        conv(5, (4, 2), stride=(2, 3), bias=False),
        NORM,
        RELU,
        pool("avg", (3, 3), (1, 1), padding="same"),
        *HEAD,
    ],
    "separable": [
        conv(4),
        act("relu6"),
        depthwise(multiplier=2),
        NORM,
        RELU,
        conv(8, (1, 1)),
        act("relu6"),
        {"op": "global_avg_pool"},
        dense(4),
    ],
    "residual": [
        conv(6, name="stem"),
        act("relu", name="trunk"),
        conv(6, name="inner"),
        RELU,
        conv(6, name="branch"),
        {"op": "add", "name": "sum", "inputs": ("trunk", "branch")},
        RELU,
        {"op": "global_max_pool"},
        dense(4),
    ],
    "concat": [
        conv(3),
        act("relu6", name="left"),
        conv(2, (1, 3), name="right", inputs=(INPUT,)),
        {"op": "concat", "inputs": ("left", "right", INPUT)},
        pool("max", (3, 2), (2, 1), padding="same"),
        *HEAD,
    ],
    "curves": [
        conv(4),
        act("leaky_relu", slope=0.2),
        conv(4),
        act("tanh"),
        NORM,
        {"op": "zero_pad", "padding": (1, 0, 0, 1)},
        pool("avg"),
        act("relu6"),
        FLATTEN,
        dense(12),
        act("sigmoid"),
        dense(4),
    ],
    "reshaped": [
        conv(4),
        RELU,
        {"op": "reshape", "shape": (6, 8, 6)},
        conv(3),
        RELU,
        {"op": "reshape", "shape": (6, 4, 6)},
        pool("max"),
        *HEAD,
    ],
}


def network(specs, shape=SHAPE):
    layers, previous = [], INPUT
    for number, spec in enumerate(specs):
        layers.append({"name": f"layer{number}", "inputs": (previous,), **spec})
        previous = layers[-1]["name"]
    return Network.model_validate({"input_shape": shape, "layers": layers})


def trained(specs, shape=SHAPE, seed=0):
    graph, random = network(specs, shape), np.random.default_rng(seed)

    def draw(key, size):
        if key == "kernel":
            return random.normal(0, np.sqrt(2 / np.prod(size[:-1])), size)
        return (
            random.uniform(0.5, 2, size)
            if key in ("variance", "gamma")
            else random.normal(0, 0.2, size)
        )

    shapes = graph.shapes()
    weights = {
        layer.name: {key: draw(key, size).astype(np.float32) for key, size in sizes.items()}
        for layer in graph.layers
        if (sizes := layer.array_shapes(shapes[layer.inputs[0]][2]))
    }
    return TrainedNetwork(graph, weights)


def pixels(count, seed=0, shape=SHAPE):
    """Neighbours are alike, as in a photograph."""
    random = np.random.default_rng(seed)
    walk = random.normal(0, 9, (count, *shape)).cumsum(axis=1).cumsum(axis=2)
    return np.clip(walk + random.uniform(40, 200, (count, 1, 1, shape[2])), 0, 255).astype(np.uint8)


def dataset(folder, label=None, sizes=(256, 64, 64), classes="abcd", seeds=(1, 2, 3), **scaling):
    """`label` gives the classes of raw samples."""
    data = Dataset.create(folder, list(classes), Preprocessing(SHAPE, **scaling))
    for name, size, seed in zip(("train", "validation", "test"), sizes, seeds, strict=True):
        raw = pixels(size, seed)
        data.add(name, raw, label(raw) if label else np.arange(size) % len(classes))
    return data


def calibrated(model, data):
    return calibrate(lower(model), data.split("train"), 256, data.preprocessing.value_range())


def quantized(model, data, **settings):
    calibration = equalize(calibrated(model, data))
    return convert(calibration, widths_for(calibration.network.nodes, QuantizeSettings(**settings)))


def fixed_scores(fixed, x):
    return to_scores(fixed.graph, run_network(fixed, quantize_input(fixed.graph, x)))


def relative_error(got, expected):
    return np.linalg.norm(got - expected) / np.linalg.norm(expected)


def score_error(model, fixed, data):
    x = data.split("test").read(slice(None))
    return relative_error(fixed_scores(fixed, x), run_float(lower(model), x))
