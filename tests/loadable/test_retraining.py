"""Retraining changes weights.bin alone, and the same simulators then give the new scores."""

import json
import shutil

import numpy as np
import pytest
from pydantic import ValidationError

from tests.host import project
from tests.loadable.trainings import branched, build, with_logic_of
from tests.networks import int_network, stack
from tests.vivado.builds import Build
from winoforge import Accelerator, WinoforgeError
from winoforge.config.board import load_board
from winoforge.config.hardware import HardwareSettings
from winoforge.config.project import Project
from winoforge.engines.verilate import build_core
from winoforge.pipeline.layout import Pipeline
from winoforge.pipeline.planner import make_plan

HARDWARE = {"multipliers": 16, "layers": {"tiled": {"algorithm": "winograd2_pairs"}}}
BOARDS = ("kcu116", "pynq-z2", "arty-a7-100t", "ulx3s")
TRAINED = {"quantized.npz", "vectors.npz", "weights/weights.bin", "weights/identity.json"}


@pytest.fixture(scope="module")
def builds(tmp_path_factory):
    found = []
    for seed in (1, 2):
        root = tmp_path_factory.mktemp("training")
        trained = branched(tmp_path_factory.mktemp("data"), seed)
        found.append(build(root, trained, "top", boards=BOARDS, **HARDWARE))
    return found


def files(folder):
    found = (file for file in folder.rglob("*") if file.is_file())
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in found}


def changed(first, second):
    before, after = files(first), files(second)
    return {name for name in {*before, *after} if before.get(name) != after.get(name)}


def test_the_two_trainings_share_no_value(builds):
    first, second = (each.network for each in builds)
    for one, other in zip(first.graph.layers, second.graph.layers, strict=True):
        assert one.low != other.low and one.high != other.high
        assert one.input_formats != other.input_formats
    for name, arrays in first.arrays.items():
        assert any(not np.array_equal(arrays[key], second.arrays[name][key]) for key in arrays)
    loaded = Pipeline.load(builds[0].build / "pipeline.json").loaded
    assert {design.algorithm for design in loaded} >= {
        *("winograd2_pairs", "depthwise", "lookup", "multiply", "add", "pool", "global_pool")
    }
    tables = [design.kernel for design in loaded if design.algorithm == "lookup"]
    assert {bool(table.multipliers) for table in tables} == {False, True}


def test_only_the_weights_differ(builds):
    assert changed(*(each.build for each in builds)) == TRAINED


@pytest.mark.parametrize(
    ("board", "engine"), [("kcu116", "hls"), ("pynq-z2", "rtl"), ("arty-a7-100t", "hls")]
)
def test_vivado_gets_the_same_folder_and_joins_every_port(builds, board, engine, tmp_path):
    made = []
    for number, each in enumerate(builds):
        shutil.copytree(each.build, tmp_path / str(number) / "build")
        hardware = {**HARDWARE, "weights": "loadable"}
        made.append(Build(tmp_path / str(number), board, engine, each.network, hardware=hardware))
        made[-1].design()
    assert changed(*(each.folder for each in made)) == set()
    if shutil.which("tclsh"):
        result = made[0].by_hand("until", "design")
        assert result.returncode == 0, result.stdout + result.stderr
        loaded = Pipeline.load(builds[0].build / "pipeline.json").loaded
        for way, design in enumerate(loaded):
            assert made[0].saved("peer", f"layer_{design.id}/weights") == f"deal_weights/out{way}"


def test_the_plan_keeps_the_pace_and_the_latency_of_fixed_weights(builds, tmp_path):
    layers, boards = builds[0].network.graph.layers, [load_board(tmp_path, "kcu116")]
    fixed, loadable = (
        make_plan(layers, HardwareSettings(**HARDWARE, weights=weights), boards)
        for weights in ("fixed", "loadable")
    )
    assert loadable.cycles_per_image == fixed.cycles_per_image
    assert loadable.latency_cycles == fixed.latency_cycles
    assert loadable.resources["xcup"].lut > fixed.resources["xcup"].lut


def test_one_cpp_simulator_gives_the_scores_of_both(builds, monkeypatch):
    first, second = builds
    monkeypatch.setattr("winoforge.engines.cxx.FLAGS", ("-std=c++14", "-O0"))
    project.run_steps(first.root, first.steps, "compile")
    with_logic_of(first, second, "layers")
    for each in builds:
        project.run_steps(each.root, each.steps, "csim")
        assert json.loads((each.build / "csim.json").read_text())["mismatches"] == 0
    assert_predicts(second, "csim")


@pytest.mark.skipif(not shutil.which("verilator"), reason="needs Verilator")
def test_one_rtl_simulator_gives_the_scores_of_both_at_the_planned_pace(builds, monkeypatch):
    first, second = builds
    monkeypatch.setattr(
        "winoforge.engines.verilate.build_core",
        lambda *given, lint: build_core(*given, level=0, lint=True),
    )
    project.run_steps(first.root, first.steps, "verilate")
    with_logic_of(first, second, "sim")
    for each in builds:
        project.run_steps(each.root, each.steps, "sim")
        counted = json.loads((each.build / "sim.json").read_text())["cycles_per_image"]
        assert counted == Pipeline.load(each.build / "pipeline.json").cycles_per_image
    assert_predicts(second, "sim")

    with_logic_of(first, second, "weights")
    with pytest.raises(WinoforgeError, match=r"sim: was built for another quantized\.npz"):
        Accelerator.open(second.build, "sim")
    project.run_steps(second.root, second.steps, "weights")


def assert_predicts(built, on):
    pixels = np.random.default_rng(0).integers(0, 256, (6, 8, 8, 2), np.uint8)
    scores = []
    for target in (on, "reference"):
        with Accelerator.open(built.build, target) as accelerator:
            scores.append(accelerator.predict(pixels))
    np.testing.assert_array_equal(*scores)
    assert len(np.unique(scores[0], axis=0)) > 3


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"quantize": {"bits": "auto"}}, "Give quantize.bits a number"),
        ({"vendor": {"cosim": True}}, "`vendor.cosim` is not implemented for"),
    ],
)
def test_settings_that_would_let_training_reach_the_logic_are_refused(settings, message):
    with pytest.raises(ValidationError, match=message):
        Project(dataset={"source": "."}, model="-", hardware={"weights": "loadable"}, **settings)


def test_a_network_with_nothing_to_load_is_refused(tmp_path):
    pooling = int_network(stack((4, 4, 1), ("pool", "max_pool", {"kernel": (2, 2)})))
    with pytest.raises(WinoforgeError, match="this network has no trained value to load"):
        build(tmp_path, pooling)
