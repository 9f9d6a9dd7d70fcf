"""The manual's project, built once: its tasks, simulator, deployment folder and R package."""

import json
import os
import re
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy
import pytest

import winoforge.numpy as np
from tests.library.arrays import assert_same, connect, full_range
from winoforge import Accelerator, Project, WinoforgeError
from winoforge.config.hardware import HardwareSettings
from winoforge.config.load import load_project
from winoforge.flows.boards import open_board
from winoforge.library.devices import Emulated, Simulated
from winoforge.library.model import LibraryPlan
from winoforge.library.report import report
from winoforge.library.sizing import library_shape, machine_of
from winoforge.report.summary import closing_lines
from winoforge.resources import TEMPLATES
from winoforge.tasks.report import board_facts

ROOT = Path(__file__).parents[2]
BLOCKS = dict(re.findall(r"(?ms)^```(\w+)\n(.*?)^```", (ROOT / "docs/numpy.md").read_text("utf-8")))


def run(*command, cwd, **environment):
    done = subprocess.run(
        command, cwd=cwd, env=os.environ | environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def doit(project, *words):
    cache = str(project.parent / "cache")
    return run(sys.executable, "-m", "doit", *words, cwd=project, WINOFORGE_CACHE=cache)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    if not shutil.which("verilator"):
        pytest.skip("needs Verilator")
    folder = tmp_path_factory.mktemp("library") / "project"
    folder.mkdir()
    shutil.copyfile(TEMPLATES / "init/dodo.py.txt", folder / "dodo.py")
    (folder / "project.yaml").write_text(BLOCKS["yaml"])
    doit(folder, "sim", "blockdesign", "deploy")  # all but Yosys, which takes over a minute
    return folder


def test_doit_checks_the_array_and_reports(project, tmp_path):
    board = board_facts(open_board(project, "pynq-z1"), "rtl").model_dump(mode="json")
    inputs = {name: project / f"build/{name}.json" for name in ("plan", "sim")}
    file = tmp_path / "report.html"
    report(SimpleNamespace(inputs=inputs, params={"boards": [board]}, output=lambda _: file))
    printed, page = "\n".join(closing_lines(project / "build")), file.read_text()
    assert "0 mismatches in 5 calls, against NumPy (counted)" in printed
    assert "an array of 20 multipliers" in printed
    for work in json.loads((project / "build/sim.json").read_text())["works"]:
        assert work["name"] in page and f"{work['cycles']:,}" in page
    assert "Bitstream for pynq-z1" in page
    assert (project / "build/pynq-z1/deploy/r/DESCRIPTION").is_file()


def test_a_build_from_python_gives_its_size(project, monkeypatch):
    monkeypatch.setenv("WINOFORGE_CACHE", str(project.parent / "cache"))
    results = Project.open(project).build("sim", progress=False)
    assert (results.dsp, results.mismatches, results.cycles_per_image) == (20, {"sim": 0}, None)
    assert "20 DSP" in str(results)


def test_the_manuals_example_prints_what_the_page_shows(project):
    assert run(sys.executable, "-c", BLOCKS["python"], cwd=project) == BLOCKS["text"]


@pytest.mark.parametrize("seed", range(12))
def test_random_calls_on_the_rtl_in_many_blocks_and_under_stalls(project, seed):
    plan, rng = LibraryPlan.load(project / "build/plan.json"), numpy.random.default_rng(seed)
    name, dtype = ("matmul", "correlate", "convolve")[seed % 3], f"{'iu'[seed % 2]}{1 << seed % 4}"
    rows, depth, columns = rng.integers(1, 40, 3)
    shapes = (
        [(2, rows, depth), (2, depth, columns)] if name == "matmul" else rng.integers(1, 400, 2)
    )
    operands = [full_range(rng, shape, dtype) for shape in shapes]
    operands += [] if name == "matmul" else [str(rng.choice(["valid", "same", "full"]))]
    array = Simulated(plan.shape, plan.memory, project / "build/sim/wf_sim", stalls=True)
    with connect(replace(plan.machine, memory_bytes=10_000), array=array) as device:
        assert_same(getattr(np, name)(*operands), getattr(numpy, name)(*operands))
    assert device.cycles


def test_the_emulator_is_the_default_and_keeps_the_simulators_time(project):
    a, cycles = full_range(numpy.random.default_rng(0), (40, 40), "i2"), {}
    for on in (None, "sim"):
        with np.connect(project / "build", on, offload="always") as device:
            assert_same(np.dot(a, a), a @ a)
        cycles[device.on] = device.cycles
    assert cycles["emulator"] == pytest.approx(cycles["sim"], rel=0.03)


def test_the_deployment_folder_drives_a_board_with_numpy_alone(project, tmp_path):
    build = project / "build"
    folder = shutil.copytree(build / "pynq-z1/deploy", tmp_path / "deploy")
    for name in ("design.bit", "design.hwh"):
        (folder / name).write_text("Only the stand-in for PYNQ opens this.")
    site = tmp_path / "site"
    site.mkdir()
    for package in [*Path(numpy.__file__).parents[1].glob("numpy*"), ROOT / "tests"]:
        (site / package.name).symlink_to(package)
    script = ("-S", "-m", "tests.library.on_a_board", build / "sim/wf_sim")
    printed = run(sys.executable, *script, cwd=folder, PYTHONPATH=str(site))
    assert printed.startswith("pynq-z1: the array has stood still")


def test_the_r_package_agrees_with_r(project, tmp_path):
    if not shutil.which("Rscript"):
        pytest.skip("needs R with reticulate")
    package = project / "build/pynq-z1/deploy/r"
    run("R", "CMD", "INSTALL", "--no-test-load", "-l", tmp_path, package, cwd=tmp_path)
    script = tmp_path / "both.R"
    script.write_text((package / "tests/against_r.R").read_text() + BLOCKS["r"])
    environment = {"R_LIBS": str(tmp_path), "RETICULATE_PYTHON": sys.executable}
    printed = run("Rscript", script, "build", "sim", cwd=project, **environment)
    assert printed.startswith("all agree") and "matmul sim" in printed


@pytest.mark.parametrize(
    ("folder", "options", "message"),
    [
        ("build", {"on": "kv260"}, "Choose from emulator, sim, pynq-z1"),
        ("build", {"on": "sim", "device": "a"}, "'device' is for boards"),
        ("build", {"on": "pynq-z1"}, "pynq"),
        ("build/pynq-z1/deploy", {"on": "sim"}, "runs on pynq-z1 alone"),
        (".", {}, "Open its folder build/ instead"),
        ("nothing", {}, "there is no such folder"),
    ],
)
def test_what_cannot_be_opened_is_refused(project, folder, options, message):
    with pytest.raises(WinoforgeError, match=message):
        np.connect(project / folder, **options)


def test_a_missing_board_gives_way_to_the_cpu_if_asked(project):
    with pytest.warns(RuntimeWarning, match="Running on the CPU, not on pynq-z1") as warned:
        device = np.connect(project / "build", "pynq-z1", offload="always", fallback=True)
    with device:
        assert np.dot([1, 2], [3, 4]) == 11
    assert (warned[0].filename, device.calls[0].on) == (__file__, "cpu")


@pytest.mark.parametrize("folder", ["build", "build/pynq-z1/deploy"])
def test_a_library_does_not_predict(project, folder):
    with pytest.raises(WinoforgeError, match="has an array and no network"):
        Accelerator.open(project / folder)


def test_a_library_is_not_swept(project):
    with pytest.raises(WinoforgeError, match="A sweep compares networks"):
        Project.open(project).sweep({"hardware.multipliers": [12, 20]}, progress=False)


def test_damage_to_the_simulator_or_the_folder_is_refused(project, tmp_path):
    build = shutil.copytree(project / "build", tmp_path / "copy")
    (build / "sim/wf_sim").write_text("damaged")
    with pytest.raises(WinoforgeError, match="Run `doit sim`"):
        np.connect(build, "sim")
    for text, message in (("{", "Copy the deployment folder again"), ('{"version": 2}', "newer")):
        (build / "pynq-z1/deploy/library.json").write_text(text)
        with pytest.raises(WinoforgeError, match=message):
            np.connect(build / "pynq-z1/deploy")
    (build / "plan.json").write_text('{"version": 2, "cycles_per_image": 9}')
    with pytest.raises(WinoforgeError, match="is not that of a library"):
        np.connect(build)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("library: {}\nmodel: lenet5", "model: a project with `library` has no network"),
        ("library: {}\nquantize: {bits: 8}", "quantize: a project with `library` has no network"),
        ("library: {bits: 8}", "library: has no settings"),
        ("library: true", "library: has no settings"),
        ("library:\nhardware: {architecture: pipeline}", "a library is an array"),
        ("library: {}\nhardware: {goal: latency}", "hardware.goal: only a network takes this"),
    ],
)
def test_settings_of_a_network_are_refused(tmp_path, text, message):
    (tmp_path / "project.yaml").write_text(text)
    with pytest.raises(WinoforgeError, match=re.escape(message)):
        load_project(tmp_path)


@pytest.mark.parametrize(
    ("call", "macs", "least"),
    [
        (lambda x: np.dot(*x[: 2 << 18].reshape(2, 512, 512)), 512**3, 1.7),
        (lambda x: np.acf(x[:300_000], 1000), 300_000 * 1000, 1.6),
    ],
    ids=["dot", "acf"],
)
def test_a_pynq_z1s_multipliers_are_kept_busy(call, macs, least):
    """By the model of the array's timing. benchmarks/library.py counts the same in Verilator."""
    board = open_board(ROOT, "pynq-z1")
    shape = library_shape(HardwareSettings(multipliers=200), [board])
    values = full_range(numpy.random.default_rng(0), 2 << 18, "i2")
    machine, array = machine_of(shape, board.memory, 100, None), Emulated(shape, board.memory)
    with connect(machine, array=array) as device:
        got = call(values)
    numpy.testing.assert_allclose(got, call(values), rtol=0, atol=1e-12)
    assert macs / shape.multipliers / device.cycles > least
