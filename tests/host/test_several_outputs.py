"""A model with several outputs, from its file to a deployment folder on a simulated card."""

import shutil

import numpy as np
import pytest
from onnx.reference import ReferenceEvaluator

from tests.host import project
from tests.host.simulated import Card, compile_card
from tests.host.stand_ins import XdmaDriver
from tests.network.compare import assert_close, normalised, pixels
from tests.network.onnx_graphs import imported, make
from tests.network.quantised_files import quantised
from winoforge import Accelerator
from winoforge.cli.main import main
from winoforge.data.preprocess import Preprocessing
from winoforge.data.store import Dataset
from winoforge.links.shell import Shell
from winoforge.pipeline.layout import Pipeline

RAW = pixels((4, 3, 2), 9)


def heads(g, x):
    """Of different heights and scales, and together an odd number of values."""
    cells = g.Conv(x, g.w(3, 2, 2, 3), strides=[2, 1])
    return [
        g.Mul(g.MaxPool(x, kernel_shape=[2, 3]), 500.0),
        g.Softmax(cells, axis=1),
        g.dense(x, 24),
    ]


@pytest.mark.skipif(not shutil.which("verilator"), reason="needs Verilator")
def test_a_card_gives_each_output_by_name_in_the_models_own_shape(tmp_path, monkeypatch):
    model, build = make(heads, (2, 4, 3)), tmp_path / "build"
    network = quantised(imported(model, tmp_path), RAW, bits=16)[0]
    data = Dataset.create(build / "data", (), Preprocessing(RAW.shape[1:]), "values", False)
    data.add("test", RAW, np.zeros(len(RAW)))
    network.save(build / "quantized.npz")
    steps = project.declared_steps(tmp_path, network, ["kcu116"], multipliers=4)
    tasks = ("vectors", "plan", "rtl", "core", "regmap", "identity", "deploy")
    project.run_steps(tmp_path, steps, *tasks)
    shutil.copyfile(build / "identity.mem", build / "rtl" / "identity.mem")
    library = compile_card(
        tmp_path / "card", build, Shell.of(Pipeline.load(build / "pipeline.json"))
    )
    driver = XdmaDriver(Card(library, build / "rtl"), tmp_path, monkeypatch.setattr)

    folder = build / "kcu116" / "deploy"
    with Accelerator.open(folder, device=driver.device) as card, Accelerator.open(build) as cpu:
        found = card.predict(RAW)
        np.testing.assert_equal(found, cpu.predict(RAW))
    assert list(found) == [output.name for output in model.graph.output]
    expected = ReferenceEvaluator(model).run(None, {"x": np.moveaxis(normalised(RAW), 3, 1)})
    for given, wanted in zip(found.values(), expected, strict=True):
        assert_close(given, wanted, 0.002)

    np.save(tmp_path / "x.npy", RAW)
    options = ["--build", str(folder), "--device", driver.device, "--out", str(tmp_path / "y.npz")]
    assert main(["predict", str(tmp_path / "x.npy"), *options]) == 0
    np.testing.assert_equal(dict(np.load(tmp_path / "y.npz")), found)
