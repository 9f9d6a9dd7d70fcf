"""The stages as doit runs them, each training in a process of its own."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest
import yaml

from tests.search.networks import stripes
from tests.search.projects import SMALL, context, run_step, steps_of
from winoforge.network.graph import TrainedNetwork
from winoforge.runner.code import Code
from winoforge.train.history import History


def build(folder, cache, **settings):
    folder.mkdir(exist_ok=True)
    (folder / "dodo.py").write_text("from winoforge.tasks.dodo import *\n")
    (folder / "model.yaml").write_text(SMALL)
    x, y = stripes(300, np.random.default_rng(0))
    np.savez(folder / "data.npz", x=x, y=y)
    project = {"dataset": {"source": "data.npz"}, "model": "model.yaml"} | settings
    (folder / "project.yaml").write_text(yaml.safe_dump(project))
    command = [sys.executable, "-m", "doit", "run", "-r", "json", "-o", "ran.json", "search"]
    environment = os.environ | {"WINOFORGE_CACHE": str(cache)}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    tasks = json.loads((folder / "ran.json").read_text())["tasks"]
    return {task["name"] for task in tasks if task["result"] == "success"}


def test_a_longer_search_trains_only_its_new_candidate_and_another_folder_agrees(tmp_path):
    train = {"epochs": 6, "learning_rate": 0.01, "augment": {"flip": "both"}}
    first, second, cache = tmp_path / "first", tmp_path / "second", tmp_path / "cache"
    assert build(first, cache, train=train) == {"data", "train:0", "search"}
    search = {"iterations": 1, "max_accuracy_drop": 0.1}
    assert build(first, cache, train=train, search=search) == {"train:1", "search"}
    result = json.loads((first / "build/search.json").read_text())
    assert result["chosen"] == 1
    assert all(candidate["validation_accuracy"] >= 0.9 for candidate in result["candidates"])

    build(second, tmp_path / "cold", train=train, search=search | {"pin": 1})
    assert (second / "build/trained.npz").read_bytes() == (first / "build/trained.npz").read_bytes()


def test_training_depends_on_no_planner_or_quantiser_code(tmp_path):
    modules = Code(tmp_path).closure("winoforge.search.stage").modules
    assert "winoforge.train.fit" in modules
    assert not [name for name in modules if name.split(".")[1:2] in (["plan"], ["quantize"])]


@pytest.fixture(scope="module")
def keras_file(tmp_path_factory):
    import keras

    keras.utils.set_random_seed(0)
    model = keras.Sequential(
        [
            keras.Input((8, 8, 1)),
            keras.layers.Conv2D(12, 3, activation="relu", name="wide"),
            keras.layers.Conv2D(6, 3, activation="relu"),
            keras.layers.Flatten(),
            keras.layers.Dense(2, activation="softmax", name="out"),
        ]
    )
    path = tmp_path_factory.mktemp("model") / "given.keras"
    model.save(path)
    return path, model.get_layer("wide").get_weights()[0]


def test_a_trained_file_is_used_as_it_is(tmp_path, keras_file):
    path, kernel = keras_file
    steps = steps_of("training", context(tmp_path, model=str(path)))
    assert list(steps) == ["import", "search"]
    for step in steps.values():
        run_step(tmp_path, step)
    trained = TrainedNetwork.load(tmp_path / "build/trained.npz")
    np.testing.assert_array_equal(trained.weights["wide"]["kernel"], kernel)


def test_a_trained_file_is_fine_tuned_also_to_other_classes(tmp_path, keras_file):
    project = context(tmp_path, model=str(keras_file[0]), classes=tuple("abc"), train={})
    assert project.outline.candidates[0].network.shapes()["out"] == (1, 1, 3)
    step = steps_of("training", project)["train:0"]
    assert (str(step.inputs["parent"]), step.params["train"]["epochs"]) == (
        "build/imported.npz",
        10,
    )


def test_a_trained_file_starts_a_search(tmp_path, keras_file):
    path, kernel = keras_file
    build(tmp_path / "p", tmp_path / "cache", model=str(path), search={"iterations": 1})
    folder = tmp_path / "p/build/train"
    given = TrainedNetwork.load(folder / "0/trained.npz")
    np.testing.assert_array_equal(given.weights["wide"]["kernel"], kernel)
    child = History.load(folder / "1")
    assert {"wide", "out"} <= set(child.inherited_layers)
    assert child.validation_accuracy > 0.8
