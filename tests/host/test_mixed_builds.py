"""Copies of a build, with no records, in which one part is another build's."""

import json
import shutil

import numpy as np
import pytest

from tests.host import project
from winoforge import Accelerator, WinoforgeError
from winoforge.data.preprocess import Preprocessing
from winoforge.data.store import Dataset
from winoforge.runtime.selftest import selftest

OTHERS = {"bits": ({"bits": 16}, 24), "weights": ({"seed": 2}, 24), "budget": ({}, 4)}


@pytest.fixture(scope="module")
def verified(built, tmp_path_factory):
    if not shutil.which("verilator"):
        pytest.skip("needs Verilator")
    root = tmp_path_factory.mktemp("verified")
    shutil.copytree(built.build, root / "build")
    project.run_steps(root, built.steps, "headers", "compile", "csim", "verilate")
    return root / "build"


@pytest.fixture(params=["identified", "format 1"])
def folder(request, verified, tmp_path):
    build = shutil.copytree(verified, tmp_path / "build")
    if request.param == "format 1":
        for file in (*build.glob("*/identity.json"), build / "sim/pipeline.json"):
            file.unlink()
    return build


def build_again(folder, change, *tasks):
    options, multipliers = OTHERS[change]
    network = project.tiny_network(**options)
    network.save(folder / "quantized.npz")
    steps = project.declared_steps(folder.parent, network, multipliers=multipliers)
    project.run_steps(folder.parent, steps, *tasks)


@pytest.mark.parametrize("engine", ["sim", "csim"])
@pytest.mark.parametrize("tasks", [("plan",), ("plan", "rtl", "core")], ids=["plan", "core"])
@pytest.mark.parametrize("change", OTHERS)
def test_a_simulator_is_right_or_refuses(folder, pictures, engine, tasks, change):
    before = Accelerator.open(folder, engine)
    np.testing.assert_array_equal(before.predict(pictures.pixels), pictures.scores)
    build_again(folder, change, *tasks)
    now = Accelerator.open(folder).predict(pictures.pixels)
    assert np.array_equal(now, pictures.scores) == (change == "budget")
    for opened, right in ((before, pictures.scores), (None, now)):
        try:
            scores = (opened or Accelerator.open(folder, engine)).predict(pictures.pixels)
        except WinoforgeError as error:
            assert f"Run `doit {engine}`" in str(error)
        else:
            np.testing.assert_array_equal(scores, right)


def test_new_weights_need_no_new_program(folder, pictures):
    build_again(folder, "weights", "plan", "rtl", "core")
    scores = Accelerator.open(folder, "sim").predict(pictures.pixels)
    np.testing.assert_array_equal(scores, Accelerator.open(folder).predict(pictures.pixels))


@pytest.mark.parametrize(
    ("engine", "lost"), [("sim", "rtl"), ("sim", "rtl/weights_conv.mem"), ("csim", "csim")]
)
def test_a_simulator_that_loses_a_part_says_so(folder, pictures, engine, lost):
    opened = Accelerator.open(folder, engine)
    (folder / lost).rename(folder / "elsewhere")
    with pytest.raises(WinoforgeError, match=f"Run `doit {engine}`"):
        opened.predict(pictures.pixels)


@pytest.mark.parametrize("change", ["bits", "weights"])
def test_selftest_refuses_another_networks_vectors(copy, change):
    before = Accelerator.open(copy)
    build_again(copy, change)
    with pytest.raises(WinoforgeError, match="for another quantized"):
        selftest(Accelerator.open(copy), copy)
    build_again(copy, change, "vectors")
    assert selftest(Accelerator.open(copy), copy).wrong_scores == 0
    with pytest.raises(WinoforgeError, match="for another quantized"):
        selftest(before, copy)


def test_other_preprocessing_or_classes_are_refused(copy):
    (copy / "evaluation.json").write_text(json.dumps({"classes": project.CLASSES}))
    same = Dataset.open(copy / "data").preprocessing
    for classes, preprocessing in (
        (project.CLASSES[::-1], same),
        (project.CLASSES, Preprocessing(project.SHAPE, mean=(0.4,), std=(0.5,))),
    ):
        Dataset.create(copy / "data", classes, preprocessing)
        with pytest.raises(WinoforgeError, match="come from different builds"):
            Accelerator.open(copy)


def test_without_vectors_the_evaluation_is_repeated(copy):
    scores = Accelerator.open(copy).predict(Dataset.open(copy / "data").split("test").raw(slice(4)))
    right = int((scores.argmax(1) == 0).sum())
    (copy / "vectors.npz").unlink()
    summary = copy / "quantize.json"
    summary.write_text(json.dumps({"test_images": 4, "fixed_accuracy": right / 4}))
    assert Accelerator.open(copy).on == "reference"
    summary.write_text(json.dumps({"test_images": 4, "fixed_accuracy": (right + 1) % 5 / 4}))
    with pytest.raises(WinoforgeError, match="come from different builds"):
        Accelerator.open(copy)
