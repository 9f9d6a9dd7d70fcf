"""What `winoforge init` writes, built by a real doit, but for no board: routing takes minutes."""

import json

import numpy as np
import pytest

from tests.runner.project import Project
from tests.test_start_up import heavy_imports
from winoforge.runner.tools import find_tool

pytestmark = pytest.mark.skipif(
    not all(map(find_tool, ["g++", "verilator"])), reason="needs g++ and Verilator"
)

SHORTER = ("boards=[]", "search.pin=1", "train.epochs=3")


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("default")
    assert Project(folder, folder / "cache").command("init", "x", program="winoforge").status == 0
    project = Project(folder / "x", folder / "cache")
    project.build(*SHORTER)
    return project


def result(project, name):
    return json.loads((project.root / "build" / f"{name}.json").read_text())


def test_it_shrinks_and_stays_accurate_in_winograd(built):
    search = result(built, "search")
    assert search["chosen"] == 1
    assert [candidate["macs"] for candidate in search["candidates"]] == [
        24 * 24 * 25 * 8 + 8 * 8 * 25 * 8 * 24 + 4 * 4 * 24 * 10,
        26 * 26 * 9 * 8 + 11 * 11 * 9 * 8 * 24 + 5 * 5 * 24 * 10,
    ]
    assert result(built, "quantize")["fixed_accuracy"] >= 0.95
    convolutions = [layer for layer in result(built, "plan")["layers"] if layer["op"] == "conv"]
    assert {layer["algorithm"] for layer in convolutions} <= {"winograd2", "winograd4"}


def test_the_report_has_the_counted_cycles_and_the_fused_pools(built):
    page = (built.root / "build/report.html").read_text("utf-8")
    assert f"The simulated RTL takes {result(built, 'sim')['cycles_per_image']:,}" in page
    assert "fused pool" in page
    assert "Accuracy at 8 bits" in page


def test_all_three_predictors_give_the_same_scores(built):
    np.save(built.root / "digits.npy", np.load(built.root / "build/data/test.npy")[:5])
    scores = []
    for on in ("reference", "csim", "sim"):
        arguments = ("predict", "digits.npy", "--on", on, "--out", f"{on}.npy")
        run = built.command(*arguments, program="winoforge")
        assert run.status == 0, run.text
        scores.append(np.load(built.root / f"{on}.npy"))
    assert scores[0].shape == (5, 10)
    assert scores[0].tobytes() == scores[1].tobytes() == scores[2].tobytes()


def test_a_second_doit_runs_nothing(built):
    assert built.build(*SHORTER).ran == set()


def test_nor_does_it_import_anything_heavy(built):
    assert heavy_imports(built, *SHORTER) == set()
