"""The real graph on two tiny projects: after each kind of change, exactly which tasks compute."""

import json
import shutil

import pytest

from tests.runner.project import Project
from tests.runner.tiny import IMPORTED, SEARCHED, add_image, new_project, write_model
from winoforge.runner.tools import find_tool

pytestmark = pytest.mark.skipif(
    not all(map(find_tool, ["g++", "verilator", "yosys", "nextpnr-ecp5"])),
    reason="needs g++, Verilator, Yosys and nextpnr",
)


@pytest.fixture(scope="module")
def first(tmp_path_factory, site):
    folder = tmp_path_factory.mktemp("first")
    project = new_project(folder / "project", folder / "cache", site, IMPORTED)
    assert {"csim", "sim", "route:ulx3s", "bitstream:ulx3s", "report"} <= project.build().ran
    return project


@pytest.fixture
def project(first, tmp_path):
    """A copy of the built project, with the same cache."""
    copy = Project(shutil.copytree(first.root, tmp_path / "project"), first.cache)
    copy.environment = dict(first.environment)
    return copy


def test_comments_key_order_touching_and_moving_run_nothing(project, tmp_path):
    project.cache = tmp_path / "empty"
    project.write("project.yaml", "# a comment\n" + "".join(reversed(IMPORTED.splitlines(True))))
    for file in project.root.rglob("*"):
        file.touch()
    assert project.build().ran == set()
    project.environment["PYTHONPROFILEIMPORTTIME"] = "1"
    run = project.build()
    imported = {line.rpartition("|")[2].strip() for line in run.text.splitlines()}
    assert "doit" in imported
    assert not imported & {"tensorflow", "keras", "matplotlib", "sklearn", "onnx", "distributed"}
    assert "report.html" in run.text
    assert "vivado was not found" in run.text


def test_a_fresh_clone_computes_nothing_and_gets_the_same_bytes(first, site, tmp_path):
    clone = new_project(tmp_path / "a clone", first.cache, site, IMPORTED)
    assert clone.build().ran == set()
    assert clone.files() == first.files()


def test_a_cold_build_elsewhere_gives_the_same_bytes(first, site, tmp_path):
    other = new_project(tmp_path / "other [$x] é", tmp_path / "cache", site, IMPORTED)
    assert "route:ulx3s" in other.build("-n", "1", "bitstream", "blockdesign", "headers").ran
    files, expected = other.files(), first.files()
    assert {"ulx3s/design.bit", "ulx3s/manifest.json", "quantized.npz"} <= set(files)
    assert [name for name in files if files[name] != expected[name]] == []


def test_one_image_added_is_decoded_alone(project):
    add_image(project.root, 1, 99)
    status = project.command("status", program="winoforge").text
    assert "data: input images changed" in status
    assert project.build("data").ran == {"data"}
    assert "decoded 1 of 25 images" in (project.root / ".winoforge/logs/data.log").read_text()


def test_new_weights_are_patched_in_and_going_back_computes_nothing(project):
    before = project.files()
    write_model(project.root, 1)
    ran = project.build("bitstream:ulx3s").ran
    assert "bitstream:ulx3s" in ran
    assert not {name for name in ran if name.startswith(("synth", "route"))}
    assert project.files()["ulx3s/design.bit"] != before["ulx3s/design.bit"]
    write_model(project.root, 0)
    assert project.build().ran == set()
    assert project.files() == before


def test_one_layers_ii_reruns_that_layer_alone(project):
    ran = project.build("rtl", "headers", "hardware.layers.conv.ii=3").ran
    assert ran == {"plan", "rtl:conv", "headers:conv"}


def test_a_kernel_reruns_the_layers_that_use_it(project, site):
    arguments = [
        "rtl",
        "headers",
        "hardware.multipliers=8",
        "hardware.layers.conv.algorithm=winograd2",
    ]
    project.build(*arguments)

    def after_editing(*kernels):
        originals = {file: file.read_bytes() for file in (site / "winoforge" / k for k in kernels)}
        try:
            for file, content in originals.items():
                file.write_bytes(content + (b"#" if file.suffix == ".py" else b"//") + b" edited\n")
            return project.build(*arguments).ran
        finally:
            for file, content in originals.items():
                file.write_bytes(content)

    assert after_editing("hls_src/wf_pool.h", "rtl_src/wf_pool.sv") == set()
    assert after_editing("hls_src/wf_winograd.h") == {"headers:conv"}
    assert after_editing("rtl_src/wf_winograd.sv") == {"rtl:conv"}
    assert after_editing("rtl_src/wf_mac.sv") == {"rtl:conv", "rtl:dense"}
    assert after_editing("kernels/add.py", "kernels/pool.py") == set()
    assert after_editing("kernels/winograd.py") == {"plan", "rtl:conv", "headers:conv"}
    # What reads a model file cannot know its ops beforehand.
    assert after_editing("ops/add.py", "ops/avg_pool.py") == {"import"}
    ran = after_editing("ops/dense.py")
    assert {name for name in ran if ":" in name} == {"rtl:dense", "headers:dense"}


def test_a_new_clock_that_leaves_the_design_the_same_simulates_nothing(project):
    assert project.build("verify", "hardware.clock_mhz=40").ran == {"plan"}


@pytest.mark.skipif(bool(find_tool("vivado")), reason="needs a machine without Vivado")
def test_without_vivado_the_boards_folder_is_still_made(project):
    shutil.rmtree(project.root / "build/kcu116")
    run = project.attempt("bitstream:kcu116")
    assert run.status == 1
    assert all(words in run.text for words in ("Install AMD Vivado", "build/kcu116/", "by hand"))
    assert (project.root / "build/kcu116/build.sh").exists()


def test_a_trained_candidate_never_trains_again(site, tmp_path):
    project = new_project(tmp_path / "project", tmp_path / "cache", site, SEARCHED)

    def trained(*overrides):
        return {name for name in project.build("plan", *overrides).ran if name.startswith("train")}

    assert trained() == {"train:0"}
    assert trained("search.iterations=1") == {"train:1"}
    hardware = ["hardware.clock_mhz=50", "hardware.multipliers=9", "boards=[ulx3s]"]
    assert trained("search.iterations=1", "quantize.bits=16", *hardware) == set()
    assert project.build("plan").ran == set()
    assert len(json.loads(project.files()["search.json"])["candidates"]) == 1
    assert not (project.root / "build/train/1").exists()
