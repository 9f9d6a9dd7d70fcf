"""run_hls.tcl in a real tclsh, against the stand-in of vitis_hls.tcl."""

import os
import shlex
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

from tests.hls.builds import make_headers, run
from tests.hls.layers import design_with
from tests.networks import int_layer
from winoforge.config.board import load_board
from winoforge.config.hardware import HardwareSettings
from winoforge.config.vendor import VendorSettings
from winoforge.engines.headers import headers
from winoforge.errors import WinoforgeError
from winoforge.flows.amd.flow import clocks_by_part
from winoforge.flows.amd.hls import HlsResult, synthesise
from winoforge.flows.amd.hls_layout import ip_folder, result_file
from winoforge.flows.amd.hls_summary import summarise
from winoforge.runner.job import local_job

pytestmark = pytest.mark.skipif(not shutil.which("tclsh"), reason="needs tclsh")

STAND_IN = Path(__file__).with_name("vitis_hls.tcl")
KU5P, Z7020 = "xcku5p-ffvb676-2-e", "xc7z020clg400-1"
ARGUMENTS = {"vitis-run": "--mode hls --tcl run_hls.tcl", "vitis_hls": "-f run_hls.tcl"}


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Puts launchers on PATH, each of which takes only its own release's arguments."""
    folder = tmp_path / "bin"
    folder.mkdir()
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")

    def launchers(*names):
        for name in names:
            (folder / name).write_text(
                f'#!/bin/sh\necho "launched {name}"\n[ "$*" = "{ARGUMENTS[name]}" ] || exit 2\n'
                f"exec tclsh {shlex.quote(str(STAND_IN))} run_hls.tcl\n"
            )
            (folder / name).chmod(0o755)

    return launchers


def sources(job, cosim=False):
    return make_headers(job, design_with(int_layer("global_max_pool", (2, 2, 1))), {}, cosim)


def build(job, clocks=None, cosim=False, minutes=1):
    clocks, folder = {KU5P: 150} if clocks is None else clocks, sources(job, cosim)
    for part, mhz in clocks.items():
        params = {"id": "dut", "part": part, "clock_mhz": mhz, "cosim_minutes": cosim and minutes}
        run(replace(job, work=job.work / part), synthesise, params, sources=folder)
    families = {part: "xcup" if part == KU5P else "xc7" for part in clocks}
    parts = {f"part:{part}": result_file("dut", part) for part in clocks}
    run(job, summarise, {"families": families}, layer=folder.with_name("layer.npz"), **parts)
    return HlsResult.load(job.root / "build/layers/dut/hls.json")


@pytest.mark.parametrize("names", [["vitis-run"], ["vitis_hls"], ["vitis-run", "vitis_hls"]])
def test_each_release_is_launched_in_its_own_way(job, install, names):
    install(*names)
    part = build(job).parts[KU5P]
    assert f"launched {names[0]}" in job.log.read_text()
    assert (part.achieved_ii, part.cosim, job.warnings) == (1, "not run", [])
    assert [loop.name for loop in part.synthesis.loops] == ["buffer", "multiply"]


def test_each_part_gets_an_ip_for_its_fastest_board(job, install):
    install("vitis-run")
    boards = [load_board(job.root, name) for name in ("pynq-z1", "ulx3s", "kcu116", "pynq-z2")]
    hardware = HardwareSettings(clock_mhz={"pynq-z1": 125, "pynq-z2": 80, "kcu116": 200})
    result = build(job, clocks_by_part(boards, hardware))
    assert {name: part.synthesis.target_ns for name, part in result.parts.items()} == {
        Z7020: 8.0,
        KU5P: 5.0,
    }
    for part in (Z7020, KU5P):
        component = job.root / "build/layers/dut/ip" / part / "component.xml"
        assert component.read_text() == f"xilinx.com:hls:wf_layer_dut:1.0 {part}\n"


@pytest.mark.parametrize("command", ["set_param", "config_compile"])
def test_a_release_without_the_hidden_option_builds_too(job, install, monkeypatch, command):
    install("vitis-run")
    monkeypatch.setenv("FAKE_FAULT", f"error in {command}")
    assert build(job).parts[KU5P].achieved_ii == 1
    assert f"going on without `{command} " in job.log.read_text()


def test_an_endless_co_simulation_is_stopped_and_the_ip_kept(job, install, monkeypatch):
    install("vitis-run")
    monkeypatch.setenv("FAKE_FAULT", "endless cosim")
    assert build(job, cosim=True, minutes=0.005).parts[KU5P].cosim == "timed out"
    assert "Raise vendor.cosim_minutes" in job.warnings[0]
    assert (job.root / ip_folder("dut", KU5P) / "component.xml").is_file()


def test_co_simulation_runs_when_asked_for(job, install):
    install("vitis-run")
    assert build(job, cosim=True).parts[KU5P].cosim == "passed"


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("error in csynth_design", r"exit status 1(?s:.*)HLS 200-70"),
        ("error in cosim_design", r"exit status 1(?s:.*)cosim_design failed"),
        ("nothing from csynth_design", r"without writing .*wf_layer_dut_csynth.xml(?s:.*)call "),
        ("nothing from cosim_design", "without writing .*_cosim.rpt"),
        ("nothing from export_design", "export_design made no IP"),
        ("cosim mismatch", "co-simulation the status Fail"),
        ("cut report", "cannot be read as a Vitis HLS report"),
        ("quits early", "ended without writing"),
    ],
)
def test_a_failure_of_the_tool_fails_the_task(job, install, monkeypatch, fault, message):
    install("vitis-run")
    monkeypatch.setenv("FAKE_FAULT", fault)
    with pytest.raises(WinoforgeError, match=message):
        build(job, cosim=True)
    assert not (job.root / "build/layers/dut/hls.json").exists()


@pytest.mark.parametrize(
    ("fault", "ii", "warning"),
    [
        ("II 3", 3, "loop multiply reached II 3, not 1 as planned"),
        ("no pipeline", None, "loop multiply was not pipelined"),
        ("slow buffer", 2, "try vendor.blocking_writes"),
        ("more DSPs", 1, "estimates 6 DSPs, where the plan has 0"),
        ("more block RAM", 1, "estimates 1.5 block RAMs, where the plan has 0"),
        ("slow clock", 1, "above the 6.667 ns asked for"),
    ],
)
def test_falling_short_of_the_plan_is_flagged(job, install, monkeypatch, fault, ii, warning):
    install("vitis-run")
    monkeypatch.setenv("FAKE_FAULT", fault)
    part = build(job).parts[KU5P]
    assert part.achieved_ii == ii
    assert [warning in text for text in (*part.warnings, *job.warnings)] == [True, True]


def test_a_project_in_a_path_that_vitis_cannot_take_is_built_elsewhere(tmp_path, install):
    install("vitis-run")
    assert build(local_job(tmp_path / "my [net] $v2")).parts[KU5P].achieved_ii == 1


def test_without_an_amd_board_there_is_nothing_to_build_for(job):
    with pytest.raises(WinoforgeError, match="no AMD board is listed"):
        build(job, {})


@pytest.mark.parametrize(
    ("name", "env", "status", "said"),
    [
        ("copy", {}, 0, f"call set_part {KU5P}"),
        ("copy", {"WF_PART": Z7020, "WF_CLOCK_MHZ": "100"}, 0, "-period 10.000"),
        ("copy", {"WF_CLOCK_MHZ": "fast"}, 1, "must be a positive number"),
        ("copy", {"WF_PART": ".."}, 1, "must be a part such as"),
        ("a copy [1]", {}, 1, "Copy this folder to a path of letters"),
    ],
)
def test_a_copy_of_the_folder_runs_by_hand_from_anywhere(job, name, env, status, said):
    script = shutil.copytree(sources(job), job.root / name) / "run_hls.tcl"
    for _ in range(2):
        done = subprocess.run(
            ["tclsh", STAND_IN, script], env=os.environ | env, capture_output=True, text=True
        )
        assert (done.returncode, said in done.stdout) == (status, True), done.stdout
    assert len(list(script.parent.glob("ip/*/component.xml"))) == 1 - status


def test_the_depth_for_ultra_ram_reaches_the_compiler(job, monkeypatch):
    monkeypatch.setenv("WF_URAM_DEPTH", "600")
    said = subprocess.check_output(["tclsh", STAND_IN, sources(job) / "run_hls.tcl"], text=True)
    assert "dut.cpp -cflags {-std=c++14 -DWF_URAM_DEPTH=600}" in said


def test_the_vendor_settings_reach_the_compiler_as_macros(job):
    macros = VendorSettings(narrow_roms=True, blocking_writes=True).macros
    folder = sources(job)
    run(job, headers, {"cosim": False, "macros": macros}, layer=folder.with_name("layer.npz"))
    said = subprocess.check_output(["tclsh", STAND_IN, folder / "run_hls.tcl"], text=True)
    assert "dut.cpp -cflags {-std=c++14 -DWF_NARROW_ROMS -DWF_BLOCKING_WRITES}" in said
