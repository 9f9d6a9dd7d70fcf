"""Imported networks as real projects, through the reference, the C++ and the RTL."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest
from keras import layers as L

from tests.network.compare import assert_close, normalised, pixels
from tests.network.keras_cases import keras_scores, make_model
from tests.network.onnx_graphs import evaluated, make
from winoforge.cli.main import main
from winoforge.network.graph import TrainedNetwork
from winoforge.runner.tools import find_tool

needs_engines = pytest.mark.skipif(
    not (find_tool("g++") and find_tool("verilator")), reason="needs g++ and Verilator"
)


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(["init", "."]) == 0

    def project(model, raw, **more):
        np.savez("data.npz", x=raw, y=np.arange(len(raw)) % 2)
        np.savez("test.npz", x=raw[-4:], y=[0, 1, 0, 1])
        settings = {
            "dataset": {"source": "data.npz", "test": "test.npz"},
            "model": model,
            "quantize": {"bits": 16, "max_accuracy_drop": 1},
            "hardware": {"multipliers": 24},
        }
        (tmp_path / "project.yaml").write_text(json.dumps(settings | more))

    return project


def doit(task):
    done = subprocess.run([sys.executable, "-m", "doit", task], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def assert_every_engine_gives(expected, raw):
    doit("verify")
    scores = []
    for engine, kind in (("reference", np.float32), ("csim", np.uint8), ("sim", np.int64)):
        np.save("samples.npy", raw.astype(kind))
        assert main(["predict", "samples.npy", "--on", engine, "--out", "scores.npy"]) == 0
        scores.append(np.load("scores.npy"))
    np.testing.assert_equal(scores[1:], [scores[0]] * 2)
    assert_close(scores[0], expected, 5e-3)


def everything(x):
    x = L.Rescaling(2, -1, name="module")(x)
    x = L.Conv2D(4, (4, 2), strides=2, padding="same", use_bias=False, name="int")(x)
    trunk = L.BatchNormalization(center=False)(x)
    x = L.Conv2D(4, (1, 3), padding="same", name="Conv 1")(L.LeakyReLU(0.1, name="wire")(trunk))
    x = L.ReLU()(L.Add(name="1é$[x]")([trunk, L.BatchNormalization(scale=False)(x), trunk]))
    mean = L.AveragePooling2D(3, 1, "same", name="conv-1")(x)
    x = L.Concatenate(name="endmodule \\")([L.BatchNormalization(name="conv_1")(x), mean, trunk])
    sparse = L.MaxPooling2D(2, 3, "same")(L.ZeroPadding2D(((0, 1), (2, 0)))(x))
    x = L.SeparableConv2D(2, 2, strides=3, depth_multiplier=2, activation="tanh")(x)
    x = L.PReLU()(L.PReLU(shared_axes=[1, 2])(x))
    return L.Dense(3)(L.Concatenate()([L.Flatten()(x), L.GlobalMaxPooling2D()(sparse)]))


@needs_engines
def test_a_keras_graph_with_every_awkward_form(project):
    model, raw = make_model((11, 12, 2), everything), pixels((11, 12, 2), 40)
    model.save("model.keras")
    project("model.keras", np.concatenate([raw, raw]))
    assert_every_engine_gives(keras_scores(model, normalised(raw[-6:])), raw[-6:])


@needs_engines
def test_large_sums_and_one_score_from_a_channels_first_file(project):
    """The global average's sum needs more than 32 bits."""

    def build(g, x):
        small = g.AveragePool(x, kernel_shape=[33, 32], strides=[33, 32])
        ones = g.Conv(
            g.Conv(small, np.ones((4, 1, 1, 1))), np.ones((2, 4, 7, 7)) * [[[[1]]], [[[-1]]]]
        )
        joined = g.Concat(g.Flatten(ones), g.Flatten(g.Mul(g.GlobalAveragePool(x), 200.0)), axis=1)
        return g.Sigmoid(g.Gemm(joined, g.w(9, 1) / 200))

    model, raw = make(build, (1, 264, 256)), pixels((264, 256, 1), 6)
    onnx.save(model, "model.onnx")
    project("model.onnx", np.concatenate([raw] * 4))
    x = np.moveaxis(normalised(raw[-3:]), 3, 1)
    assert_every_engine_gives(evaluated(model, x), raw[-3:])


def test_new_weights_beside_an_unchanged_onnx_file_are_imported(project):
    Path("nets").mkdir()
    model = make(lambda g, x: g.Gemm(g.Flatten(x), np.ones((4, 2))), (1, 2, 2))
    onnx.save(model, "nets/m.onnx", save_as_external_data=True, location="m.data", size_threshold=0)
    project("nets/m.onnx", pixels((2, 2, 1), 40))
    doit("search")
    np.full(8, 3, np.float32).tofile("nets/m.data")
    doit("search")
    (arrays,) = TrainedNetwork.load(Path("build/trained.npz")).weights.values()
    assert (arrays["kernel"] == 3).all()
