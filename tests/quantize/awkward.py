"""Projects on tables and signals, whose right scores come from plain matrix products."""

import json
import warnings

import numpy as np

from tests.quantize.cases import FLATTEN, RELU, dense, network
from winoforge import Accelerator
from winoforge.data.preprocess import Preprocessing
from winoforge.data.store import SPLITS, Dataset
from winoforge.network.graph import TrainedNetwork
from winoforge.quantize.stage import quantize
from winoforge.runner.job import local_job

COLUMNS, CLASSES = 12, 4
CENTRES = np.random.default_rng(9).normal(0, 1, (CLASSES, COLUMNS))
FIRST_ROW = 1000  # as the user's file numbers it


def clusters(count, seed=0):
    labels = np.arange(count) % CLASSES
    return CENTRES[labels] + np.random.default_rng(seed).normal(0, 0.3, (count, COLUMNS)), labels


class Perceptron:
    """Names the nearest centre. Its last hidden unit and its last class are spare, and silent."""

    def __init__(self):
        eye = np.eye(COLUMNS)
        self.first = np.hstack([eye, -eye, np.zeros((COLUMNS, 1))])
        self.first_bias = np.zeros(2 * COLUMNS + 1)
        self.second = np.zeros((2 * COLUMNS + 1, CLASSES + 1))
        self.second[:-1, :-1] = np.vstack([CENTRES.T, -CENTRES.T])
        self.second_bias = np.append(-np.square(CENTRES).sum(axis=1) / 2, -8)

    def reading(self, gains, offsets):
        """The same answers for `x * gains + offsets`."""
        self.first /= np.broadcast_to(gains, COLUMNS)[:, None]
        self.first_bias -= np.broadcast_to(offsets, COLUMNS) @ self.first
        return self

    def __call__(self, x):
        return np.maximum(x @ self.first + self.first_bias, 0) @ self.second + self.second_bias

    def trained(self, shape=(1, 1, COLUMNS), tail=()):
        hidden, scores = self.second.shape
        layers = [FLATTEN, dense(hidden, name="hidden"), RELU, dense(scores, name="scores"), *tail]
        weights = {
            "hidden": {"kernel": np.float32(self.first), "bias": np.float32(self.first_bias)},
            "scores": {"kernel": np.float32(self.second), "bias": np.float32(self.second_bias)},
        }
        return TrainedNetwork(network(layers, shape), weights)


def built(folder, model, x, labels, held_out=100, scaling=None, **settings):
    """The last rows are the test split, and those before them the validation split."""
    model.save(folder / "build/trained.npz")
    scaling = scaling or {"dtype": "float32", "scale": 1.0}
    preprocessing = Preprocessing(model.network.input_shape, **scaling)
    classes = [f"c{label}" for label in range(labels.max() + 1)]
    data = Dataset.create(folder / "build/data", classes, preprocessing)
    rows = dict(zip(SPLITS, np.split(np.arange(len(x)), [-2 * held_out, -held_out]), strict=True))
    for name, part in rows.items():
        data.add(name, x[part], labels[part])
    keys = {name: [str(FIRST_ROW + row) for row in part] for name, part in rows.items()}
    (data.folder / "samples.json").write_text(json.dumps(keys))
    inputs = {"trained": "build/trained.npz", "data": "build/data"}
    job = local_job(folder, {"quantize": settings}, inputs)
    quantize(job)
    return "\n".join(job.warnings)


def predicted(folder, x):
    """The scores, and what was said about them."""
    with warnings.catch_warnings(record=True) as caught, Accelerator.open(folder / "build") as on:
        warnings.simplefilter("always")
        return on.predict(x), "\n".join(str(warning.message) for warning in caught)


def assert_same_answers(folder, x, expected):
    scores, said = predicted(folder, x)
    np.testing.assert_array_equal(scores.argmax(axis=1), expected.argmax(axis=1))
    assert not said
    return scores
