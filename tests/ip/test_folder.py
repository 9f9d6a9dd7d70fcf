"""What `doit ip` writes: its names, its ROMs, its data sheet and its script for Vivado."""

import html
import json
import re
import shutil
import subprocess

import pytest
from pydantic import ValidationError

from tests.host.project import CLASSES, tiny_network
from tests.vivado.builds import MODEL
from winoforge.config.hardware import HardwareSettings
from winoforge.ip.sheet import write_sheet
from winoforge.ip.sources import literal
from winoforge.pipeline.planner import make_plan
from winoforge.runner.tools import run_tool
from winoforge.runtime.coding import Coding
from winoforge.runtime.description import Model
from winoforge.runtime.outputs import Output
from winoforge.runtime.preprocess import Preprocessing

needs_tcl = pytest.mark.skipif(not shutil.which("tclsh"), reason="needs tclsh")


def test_the_name_starts_every_file_module_and_macro(cores):
    for name, core in cores.items():
        assert all(re.match(rf"{name}[._]", file.name) for file in core.iterdir())
        listed = (core / f"{name}.f").read_text().splitlines()
        assert {*listed, f"{name}_tb.sv"} == {file.name for file in core.glob("*.*v")}
        text = "".join(file.read_text() for file in core.glob("*.*v"))
        for declared in re.findall(r"^(?:module|package|`ifn?def|`define) (\w+)", text, re.M):
            assert declared.upper().startswith(f"{name.upper()}_")
        assert not re.search(r"\bwf_|\$readmem|`include", text)


@pytest.mark.parametrize("name", ["", "2d", "a b", "a-b", "a_", "a__b", "é", "a\n", "x" * 33])
def test_a_name_that_verilog_would_refuse_is_refused(name):
    with pytest.raises(ValidationError, match="such as front_camera"):
        HardwareSettings(name=name)


def test_a_wide_word_is_joined_from_its_top_down():
    assert literal(0xAB, 9) == "9'hab"
    assert literal(5 << 1024 | 7, 1030).split() == ["{6'h5,", "1024'h7}"]


def test_yosys_finds_the_weights_in_memories(cores, tmp_path):
    names = (cores["camera"] / "camera.f").read_text().split()
    shutil.copytree(cores["camera"], tmp_path / "ip")
    script = (
        f"read_verilog -sv -defer {' '.join(f'ip/{name}' for name in names)}; "
        "hierarchy -check -top camera_axis; proc; memory_collect; write_json design.json"
    )
    run_tool("yosys", ["-q", "-p", script], tmp_path)
    modules = json.loads((tmp_path / "design.json").read_text())["modules"]
    rom = modules["camera_rom_of_weights_dense"]["cells"]["words"]["parameters"]
    assert len(rom["INIT"]) == 5 * 7 * 2 * 3 * 8
    assert set(rom["INIT"]) == {"0", "1"}


def test_the_data_sheet_gives_the_layout_and_the_scales(cores):
    page = (cores["Radar_2"] / "Radar_2_datasheet.html").read_text()
    text = " ".join(html.unescape(re.sub(r"<[^>]*>", " ", page)).split())
    times, minus = "\N{MULTIPLICATION SIGN}", "\N{MINUS SIGN}"
    assert f"4 {times} 3 {times} 2" in text
    assert "11 bits, signed, extended to 16" in text
    assert "q = round(x / 0.0078125) + 3, clipped to -1024 … 1023" in text
    assert f"y = (q {minus} 3) {times} 0.0625" in text
    assert ", ".join(CLASSES) in text
    stated = json.loads((cores["Radar_2"] / "Radar_2.json").read_text())["estimated"]
    assert f"{stated['latency_cycles']:,} cycles of latency" in text


def test_the_data_sheet_gives_each_of_several_outputs_its_scale(tmp_path):
    graph = tiny_network().graph
    model = Model(
        classes=(),
        preprocessing=Preprocessing(graph.input_shape),
        input=Coding(1, 0, 8),
        output=Coding(1, 0, 8),
        outputs=3,
        threshold=None,
        parts=(Output("box", (2,), map=(1, 1, 2)), Output("<seen>", (1,))),
        codings=(Coding(0.25, 0, 8), Coding(0.125, 0, 8, functions=("sigmoid",))),
    )
    write_sheet(tmp_path, "wf", make_plan(graph.layers, HardwareSettings(), []), graph, model)
    page = (tmp_path / "wf_datasheet.html").read_text()
    assert re.search(r"Output box.*2 in each turn.* 0\.25<", page)
    assert re.search(r"Output &lt;seen&gt;.* 0\.125, then sigmoid", page)


def package(core, folder, *arguments):
    script = core / "camera_package.tcl"
    command = ["tclsh", MODEL, "-mode", "batch", "-source", script, "-tclargs", *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)


@needs_tcl
def test_packaging_takes_every_source_and_raises_the_revision(cores, tmp_path):
    for revision in (1, 2):
        result = package(cores["camera"], tmp_path, "xc7z020clg400-1", "repo")
        assert result.returncode == 0, result.stdout + result.stderr
        component = (tmp_path / "repo/camera/component.xml").read_text()
        assert f"name>camera_axis< <xilinx:coreRevision>{revision}<" in component
    assert [each.name for each in (tmp_path / "repo").iterdir()] == ["camera"]
    listed = (cores["camera"] / "camera.f").read_text().split()
    assert {file.name for file in (tmp_path / "repo/camera/src").iterdir()} == set(listed)


@needs_tcl
@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("camera_axis.v", "1.0 m_axis ", "1.0 other ", "other is associated with no clock"),
        ("camera_axis.v", "1.0 aresetn RST", "1.0 reset RST", "did not recognise the interface"),
        ("camera.f", "camera_counter.sv\n", "", "camera_counter is missing"),
        ("camera_package.tcl", "core_revision", "revision", "has no property revision"),
    ],
)
def test_a_failed_packaging_leaves_the_earlier_ip(cores, tmp_path, file, old, new, message):
    core = shutil.copytree(cores["camera"], tmp_path / "ip")
    assert package(core, tmp_path, "part", "repo").returncode == 0
    (core / file).write_text((core / file).read_text().replace(old, new))
    result = package(core, tmp_path, "part", "repo")
    assert result.returncode == 1
    assert message in result.stdout
    assert (tmp_path / "repo/camera/component.xml").is_file()


@needs_tcl
def test_packaging_replaces_no_other_folder(cores, tmp_path):
    (tmp_path / "camera").mkdir()
    (tmp_path / "camera/mine.v").touch()
    assert "Give another FOLDER" in package(cores["camera"], tmp_path, "part", ".").stdout
    assert (tmp_path / "camera/mine.v").exists()
    assert "Give a part and a folder" in package(cores["camera"], tmp_path).stdout
