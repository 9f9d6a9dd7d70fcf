"""Projects as each release stored them. Their files are never edited or made again.

scores.npz holds what Keras and the integer reference gave for stripes.npz when it was stored.
"""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import yaml

from winoforge import Accelerator, WinoforgeError
from winoforge.config.board import load_board
from winoforge.config.load import load_project
from winoforge.frontends.load import load_model, model_path
from winoforge.network.evaluate import run_float
from winoforge.network.graph import TrainedNetwork
from winoforge.network.lower import lower
from winoforge.pipeline.model import Plan
from winoforge.quantize.evaluation import Evaluation
from winoforge.runtime.description import load_description
from winoforge.search.result import SearchResult
from winoforge.train.history import History

VERSIONS = sorted(Path(__file__).parent.glob("v[0-9]*"))


@pytest.fixture(params=VERSIONS, ids=lambda folder: folder.name)
def stored(request, tmp_path):
    return shutil.copytree(request.param, tmp_path / "project")


def assert_holds(opened, written):
    if isinstance(written, dict):
        for key, value in written.items():
            assert_holds(opened[key], value)
    elif isinstance(written, list):
        for one, other in zip(opened, written, strict=True):
            assert_holds(one, other)
    else:
        assert opened == written


def test_every_setting_of_the_project_and_its_board_is_kept(stored):
    for opened, file in (
        (load_project(stored), "project.yaml"),
        (load_board(stored, "zybo"), "boards/zybo.yaml"),
    ):
        assert_holds(opened.model_dump(mode="json"), yaml.safe_load((stored / file).read_text()))


def test_the_definition_has_the_layers_of_what_was_trained_from_it(stored):
    defined = load_model(model_path(stored, "branches"), classes=2)
    trained = TrainedNetwork.load(stored / "built/trained.npz").network
    assert defined.shapes() == trained.shapes()


def test_the_trained_network_gives_the_scores_that_keras_gave(stored):
    x = (np.load(stored / "stripes.npz")["x"] / 255 - 0.5) / 0.25
    scores = run_float(lower(TrainedNetwork.load(stored / "built/trained.npz")), x)
    np.testing.assert_allclose(scores, np.load(stored / "scores.npz")["keras"], atol=1e-4)


def test_the_quantised_network_gives_the_same_bits(stored):
    with Accelerator.open(stored / "built") as accelerator:
        scores = accelerator.predict(np.load(stored / "stripes.npz")["x"])
        assert accelerator.classes == ("row", "column")
    np.testing.assert_array_equal(scores, np.load(stored / "scores.npz")["fixed"])


@pytest.mark.parametrize(
    ("model", "file"),
    [
        (Plan, "plan.json"),
        (SearchResult, "search.json"),
        (Evaluation, "evaluation.json"),
        (History, "history.json"),
    ],
)
def test_results_open_whole(stored, model, file):
    text = (stored / "built" / file).read_text()
    assert_holds(model.model_validate_json(text).model_dump(mode="json"), json.loads(text))


def test_the_deployment_description_opens(stored):
    model, hardware = load_description(stored / "built/deploy")
    assert model.classes == ("row", "column")
    assert hardware.kind == "zynq"


def test_a_later_format_is_refused(stored):
    path = stored / "built/quantized.npz"
    with np.load(path) as archive:
        members = dict(archive)
    record = json.loads(members["json"].tobytes()) | {"version": 99}
    np.savez(path, **members | {"json": np.frombuffer(json.dumps(record).encode(), np.uint8)})
    with pytest.raises(WinoforgeError, match=r"format 99 is newer.*Upgrade"):
        Accelerator.open(stored / "built")
