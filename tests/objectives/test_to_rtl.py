"""From a trained file, by `doit`, to simulated RTL that agrees with the file's framework."""

import json
from pathlib import Path

import keras
import numpy as np
import pytest
from keras import layers as L

from tests.network.compare import assert_close, normalised
from tests.network.test_projects import doit, needs_engines
from tests.network.tflite_files import interpreted
from tests.objectives.scenes import scenes
from winoforge import Accelerator, WinoforgeError
from winoforge.cli.main import main
from winoforge.frontends.load import load_model
from winoforge.host.build import Build
from winoforge.network.evaluate import run_float
from winoforge.network.lower import lower
from winoforge.runtime.description import Hardware, load_description, save_description
from winoforge.runtime.layout import Record


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(["init", "."]) == 0

    def write(x, **settings):
        np.savez("data.npz", x=x)
        usual = {"objective": "values", "dataset": {"source": "data.npz"}}
        Path("project.yaml").write_text(json.dumps(usual | settings))

    return write


def detector():
    """Boxes in pixels on a coarse grid, and a softmax over the classes of each cell of a finer."""
    keras.utils.set_random_seed(0)
    x = keras.Input((16, 16, 3))
    fine = L.Conv2D(4, 3, strides=2, padding="same", activation="relu")(x)
    boxes = L.Conv2D(4, 2, strides=2)(fine)
    boxes = L.Reshape((-1, 4), name="boxes")(L.Rescaling(3000.0)(boxes))
    cells = L.Softmax(name="cells")(L.Rescaling(8.0)(L.Conv2D(3, 1)(fine)))
    return x, boxes, cells


@needs_engines
def test_a_two_headed_detector_is_cut_before_its_decoding_and_simulated(project):
    x, boxes, cells = detector()
    keras.Model(x, [keras.ops.cumsum(boxes, axis=2), cells]).save("m.keras")
    with pytest.raises(WinoforgeError, match="Cumsum layers are not supported") as refusal:
        load_model(Path("m.keras"))
    cut = json.loads(str(refusal.value).rpartition("outputs: ")[2])
    raw = scenes(24)[0]
    project(raw, model="m.keras", outputs=cut, quantize={"bits": 16}, hardware={"multipliers": 8})
    doit("verify")

    expected = keras.Model(x, [boxes, cells])(normalised(raw))
    found = {}
    for engine in ("reference", "csim", "sim"):
        with Accelerator.open("build", engine) as accelerator:
            found[engine] = accelerator.predict(raw)
        np.testing.assert_equal(found[engine], found["reference"])
    assert list(found["sim"]) == ["boxes", "cells"]
    for given, wanted in zip(found["sim"].values(), expected, strict=True):
        assert_close(given, np.asarray(wanted), 0.002)
    counted, planned = (json.loads(Path(f"build/{n}.json").read_text()) for n in ("sim", "plan"))
    assert counted["cycles_per_image"] <= 1.05 * planned["cycles_per_image"]

    model, record = Build(Path("build").absolute()).model, Record(1, 16, 8)
    save_description(Path(), model, Hardware("board", "zynq", "00", record, record, 1.0))
    assert load_description(Path())[0] == model


def test_keras_outputs_keep_their_keys_and_a_nested_model_can_be_cut(tmp_path):
    x, boxes, cells = detector()
    keras.Model(x, {"where": boxes, "what": cells}).save(tmp_path / "m.keras")
    outputs = load_model(tmp_path / "m.keras").network.outputs
    assert {each.name: each.shape for each in outputs} == {"where": (16, 4), "what": (8, 8, 3)}
    nested = [keras.Input((16, 16, 3)), keras.Model(x, boxes), L.LSTM(2)]
    keras.Sequential(nested).save(tmp_path / "n.keras")
    (output,) = load_model(tmp_path / "n.keras", outputs=["boxes"]).network.outputs
    assert output.shape == (16, 4)


@needs_engines
def test_the_mlperf_autoencoder_agrees_with_tensorflow_lite_in_simulated_rtl(project, shared):
    path = shared / "trained" / "mlperf_autoencoder_int8.tflite"
    # Like its own input: five frames of 128 bands, in decibels that fall with the frequency.
    random = np.random.default_rng(0)
    spectra = np.tile(np.linspace(-10, -45, 128), 5) + random.normal(0, 3, (60, 1))
    x = (spectra + random.normal(0, 2.5, spectra.shape)).astype(np.float32)
    project(x, model=str(path), hardware={"multipliers": 32})
    doit("sim")
    with Accelerator.open("build") as reference, Accelerator.open("build", "sim") as simulated:
        found = reference.predict(x)
        np.testing.assert_equal(simulated.predict(x[:4]), found[:4])
    # At 8 bits, single values of either are 5% or more from float, so errors count as a whole.
    expected, unrounded = interpreted(path, x), run_float(lower(load_model(path)), x)
    assert np.linalg.norm(found - expected) < 0.01 * np.linalg.norm(expected)
    # Both round to the same steps, so the errors are alike. Their ratio is 0.8 to 1.1 by chance.
    assert np.linalg.norm(found - unrounded) < 1.25 * np.linalg.norm(expected - unrounded)
