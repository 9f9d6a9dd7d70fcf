"""Small float networks and data for the search's tests."""

from pathlib import Path

import numpy as np

from winoforge.data.preprocess import Preprocessing
from winoforge.data.store import Dataset
from winoforge.frontends.load import load_model, model_path
from winoforge.ir.node import INPUT
from winoforge.network.graph import Network, TrainedNetwork

FLATTEN = {"op": "reshape"}
RELU = {"op": "activation", "function": "relu"}
POOL = {"op": "max_pool", "kernel": (2, 2), "stride": (2, 2)}


def packaged(name, classes=2):
    return load_model(model_path(Path("nowhere"), name), classes)


def conv(filters, kernel=3, stride=1, padding="same", **more):
    sizes = {"kernel": (kernel, kernel), "stride": (stride, stride)}
    return {"op": "conv", "filters": filters, "padding": padding, **sizes, **more}


def dense(units, **more):
    return {"op": "dense", "units": units, **more}


def network(shape, *layers):
    """A layer without `inputs` follows the one before it; one without a name gets its number."""
    named, previous = [], INPUT
    for number, layer in enumerate(layers):
        named.append({"name": f"l{number}", "inputs": (previous,), **layer})
        previous = named[-1]["name"]
    return Network(input_shape=shape, layers=named)


def with_random_weights(net, seed=0):
    rng, shapes = np.random.default_rng(seed), net.shapes()
    weights = {
        layer.name: {
            key: rng.uniform(0.5 if key == "variance" else -1, 1, shape).astype(np.float32)
            for key, shape in arrays.items()
        }
        for layer in net.layers
        if (arrays := layer.array_shapes(shapes[layer.inputs[0]][2]))
    }
    return TrainedNetwork(net, weights)


def stripes(count, rng, share=0.5, contrast=120):
    """8x8 noise with a bright row (class 0) or a bright column (class 1)."""
    labels = (np.arange(count) < count * share).astype(np.int64)
    images = rng.integers(0, 130, (count, 8, 8, 1))
    for image, label in zip(images, labels, strict=True):
        (image.transpose(1, 0, 2) if label else image)[rng.integers(1, 7)] += contrast
    return images.astype(np.uint8), labels


def striped_dataset(folder, classes=("row", "column"), **options):
    rng = np.random.default_rng(0)
    data = Dataset.create(folder, classes, Preprocessing((8, 8, 1)))
    for name, count in (("train", 200), ("validation", 60), ("test", 40)):
        data.add(name, *stripes(count, rng, **options))
    return data
