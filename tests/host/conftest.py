import shutil
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

from tests.host import project, simulated
from winoforge.links.shell import Shell
from winoforge.pipeline.layout import Pipeline
from winoforge.quantize.reference import quantize_input, run_network, to_scores


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    """Shared: a test that changes it takes `copy` instead."""
    root = tmp_path_factory.mktemp("host") / "a project"
    network = project.tiny_network()
    project.write_project(root, network)
    steps = project.declared_steps(root, network, multipliers=24)
    project.run_steps(root, steps, "vectors", "plan", "rtl", "core", "regmap", "identity", "top")
    build = root / "build"
    (build / "pynq-z2").mkdir()
    for name in ("design.bit", "design.hwh"):
        (build / "pynq-z2" / name).write_text("Only the stand-in for PYNQ opens this.")
    project.run_steps(root, steps, "deploy")
    return SimpleNamespace(root=root, build=build, network=network, steps=steps)


@pytest.fixture
def copy(built, tmp_path):
    return shutil.copytree(built.build, tmp_path / "copy" / "build")


@pytest.fixture(scope="session")
def pictures(built, tmp_path_factory):
    """Image files, their pixels, and the scores that the reference gives them."""
    folder = tmp_path_factory.mktemp("pictures")
    pixels = np.random.default_rng(1).integers(0, 256, (11, *project.SHAPE), np.uint8)
    files = [folder / f"{number:02}.png" for number in range(len(pixels))]
    for file, picture in zip(files, pixels, strict=True):
        Image.fromarray(picture).save(file)
    graph = built.network.graph
    x = (pixels.astype(np.float32) * np.float32(1 / 255) - 0.5) / 0.5
    scores = to_scores(graph, run_network(built.network, quantize_input(graph, x)))
    assert len(np.unique(scores, axis=0)) == len(scores) and len(set(scores.argmax(1))) > 1
    return SimpleNamespace(folder=folder, files=files, pixels=pixels, scores=scores)


@pytest.fixture(scope="session")
def workshop(built, tmp_path_factory):
    """A plain folder with the hardware's sources and ROMs: make cannot work in one with a space."""
    if not (shutil.which("verilator") and shutil.which("yosys")):
        pytest.skip("needs Verilator and Yosys")
    folder = shutil.copytree(built.build, tmp_path_factory.mktemp("workshop") / "build")
    shutil.copyfile(folder / "identity.mem", folder / "rtl" / "identity.mem")
    return folder


@pytest.fixture(scope="session")
def card_library(workshop):
    shell = Shell.of(Pipeline.load(workshop / "pipeline.json"))
    return simulated.compile_card(workshop / "card", workshop, shell)


@pytest.fixture(scope="session")
def stream_library(workshop):
    shell = Shell.of(Pipeline.load(workshop / "pipeline.json"))
    return simulated.compile_card(workshop / "stream", workshop, shell, stream=True)


@pytest.fixture(scope="session")
def serial_library(workshop):
    core = simulated.listed(workshop / "rtl" / "core.f")
    return simulated.compile_serial_board(
        workshop / "serial", workshop / "ulx3s" / "top", workshop / "identity.mem", core
    )
