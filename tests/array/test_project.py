"""Trained files as projects for the array, from `doit` to predictions on its RTL."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import keras
import numpy as np
import pytest
from keras import layers as L

from tests.network.test_projects import needs_engines
from tests.objectives.scenes import scenes
from winoforge import Accelerator, WinoforgeError
from winoforge.cli.main import main
from winoforge.report.summary import closing_lines


def unet(x):
    fine = L.Conv2D(4, 3, padding="same", activation="relu")(x)
    coarse = L.Conv2D(6, 3, padding="same", activation="relu")(L.MaxPooling2D()(fine))
    joined = L.Concatenate()([L.Conv2DTranspose(3, 2, 2, activation="relu")(coarse), fine])
    return L.Conv2D(1, 1, activation="sigmoid")(joined)


def mobile(x):
    """A block of MobileNetV3, with two outputs."""
    x = L.Conv2D(6, 3, 2, "same", activation="hard_swish")(x)
    wide = L.DepthwiseConv2D(3, padding="same", activation="relu6")(x)
    gate = L.Conv2D(6, 1, activation="hard_sigmoid")(L.GlobalAveragePooling2D(keepdims=True)(wide))
    block = L.Add()([x, L.Conv2D(6, 1)(L.Multiply()([wide, gate]))])
    scores = L.Dense(5, name="scores")(L.Flatten()(L.AveragePooling2D(4)(block)))
    return [scores, L.Conv2D(2, 1, name="map")(block)]


def doit(*arguments):
    command = [sys.executable, "-m", "doit", *arguments]
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    return done.returncode, done.stdout


def assert_built_and_right(build, raw):
    keras.utils.set_random_seed(0)
    x = keras.Input(raw.shape[1:])
    model = keras.Model(x, build(x))
    model.save("m.keras")
    status, printed = doit("sim", *["report"] * (build is mobile))
    assert status == 0, printed
    given = {}
    for on in ("reference", "emulator", "sim"):
        with Accelerator.open("build", on) as accelerator:
            given[on] = keras.tree.flatten(accelerator.predict(raw[:2]))
    np.testing.assert_equal([given["emulator"], given["sim"]], [given["reference"]] * 2)
    wanted = sorted(keras.tree.flatten(model(raw[:2] / 255)), key=lambda each: len(each.shape))
    for own, expected in zip(sorted(given["sim"], key=np.ndim), wanted, strict=True):
        assert np.linalg.norm(own - expected) < 0.05 * np.linalg.norm(expected)
    return printed


@needs_engines
def test_another_network_is_another_program_for_the_same_logic(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("WINOFORGE_CACHE", str(tmp_path / "cache"))
    assert main(["init", "."]) == 0
    raw = scenes(24)[0]
    np.savez("data.npz", x=raw)
    settings = {
        "objective": "values",
        "dataset": {"source": "data.npz"},
        "model": "m.keras",
        "quantize": {"bits": 8, "max_accuracy_drop": 1},
        "hardware": {"architecture": "array", "multipliers": 12},
    }
    Path("project.yaml").write_text(json.dumps(settings))

    assert ".  verilate" in assert_built_and_right(unet, raw)
    first = shutil.copyfile("build/program.npz", "first.npz")
    printed = assert_built_and_right(mobile, raw)
    assert ".  sim" in printed
    assert ".  verilate" not in printed
    assert "an array, with the weights in the board's memory" in "".join(
        closing_lines(Path("build"))
    )

    plan, sim = (json.loads(Path(f"build/{name}.json").read_bytes()) for name in ("plan", "sim"))
    assert sim["cycles_per_image"] == pytest.approx(plan["cycles_per_image"], rel=0.03)
    assert sum(layer["cycles"] for layer in sim["layers"]) == sim["cycles_per_image"]
    assert Path("build/rtl/core.f").read_text().split()[-1] == "wf_core.sv"
    page = Path("build/report.html").read_text()
    for layer in (layer for layer in sim["layers"] if layer["limit"]):
        assert f"{layer['bytes_read']:,}</td>" in page

    status, printed = doit("csim")
    assert status and "The C++ engine does not build it." in printed
    with pytest.raises(WinoforgeError, match="which the C\\+\\+ engine does not build"):
        Accelerator.open("build", "csim")
    copy = shutil.copytree("build", tmp_path / "copy")
    shutil.copyfile(first, copy / "program.npz")
    with pytest.raises(WinoforgeError, match=r"was made for another quantized\.npz"):
        Accelerator.open(copy, "sim")
