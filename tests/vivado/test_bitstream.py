"""`bitstream:<board>`, with the model as Vivado."""

import json
import re
import shutil

import pytest

from winoforge.errors import WinoforgeError
from winoforge.flows.amd.hls_layout import ip_folder
from winoforge.pipeline.model import Plan


def synthesised(build):
    """Builds, and returns the cells that did not come from the IP cache."""
    (build.root / "job.log").unlink(missing_ok=True)
    return set(re.findall(r"model: synthesising (\w+)", build.bitstream().log.read_text()))


def test_the_figures_come_from_the_reports(make):
    build = make(engine="hls").fake_hls_results()
    assert build.bitstream().warnings == []
    result = json.loads((build.folder / "bitstream.json").read_text())
    counted = {"dsp": 88, "lut": 61000, "ff": 72000, "bram": 101.5, "basis": "counted"}
    # The model's core clock has a period of 8 ns and a slack of 3, and its design takes 8 W.
    assert result.items() >= (counted | {"clock_mhz": 125, "fmax_mhz": 200}).items()
    cycles = Plan.load(build.root / "build/plan.json").cycles_per_image
    assert result["images_per_second_per_watt"] == pytest.approx(125e6 / cycles / 8)
    assert result["power"]["basis"] == "estimated"
    flash = sorted(file.name for file in (build.folder / "flash").iterdir())
    assert flash == ["design_primary.mcs", "design_secondary.mcs"]


def test_a_core_clock_under_another_name_gives_a_cautious_fmax(make, monkeypatch):
    monkeypatch.setenv("MODEL_FAULTS", "clock_name other")
    build = make("zedboard")
    build.bitstream()
    result = json.loads((build.folder / "bitstream.json").read_text())
    assert (result["clock_mhz"], result["fmax_mhz"]) == (100, round(1000 / (10 - 0.12), 2))


@pytest.mark.parametrize(
    ("board", "faults", "message"),
    [
        ("kcu116", "status 3", "exit status 3"),
        ("kcu116", "fail synth_1", "synth_1/runme.log: ERROR: [Place 30-640]"),
        ("kcu116", "fail impl_1 quiet_wait 1", "impl_1/runme.log: ERROR: [Place 30-640]"),
        ("kcu116", "unfinished impl_1", "impl_1 stopped at 75%"),
        ("kcu116", "wns -0.011", "setup slack is -0.011 ns"),
        ("kcu116", "whs -0.002", "hold slack is -0.002 ns"),
        ("kcu116", "wns NA", "no path was timed"),
        ("kcu116", "whs {}", "no path was timed"),
        ("kcu116", "wns inf", "no path was timed"),
        ("kcu116", "report_wns -1.5", "setup slack is -1.5 ns"),
        ("kcu116", "report_whs -0.5", "hold slack is -0.5 ns"),
        ("kcu116", "report_wns NA", "slack is NA"),
        ("kcu116", "wpws -0.3", "pulse width slack is -0.3 ns"),
        ("kcu116", "skip system_wrapper.bit", "without writing vivado/system.runs"),
        ("kcu116", "skip {design_primary.mcs design_secondary.mcs}", "without writing flash"),
        ("kcu116", "skip power.rpt", "without writing reports/power.rpt"),
        ("kcu116", "lose design.bit", "without writing design.bit"),
        ("kcu116", "board_files none", "lacks the board files xilinx.com:kcu116:part0:1.5"),
        ("pynq-z2", "no_part 1", "lacks the part xc7z020clg400-1"),
        ("pynq-z2", "skip system.hwh", "hw_handoff/system.hwh"),
    ],
)
def test_a_bad_run_fails_and_quotes_the_log(make, monkeypatch, board, faults, message):
    monkeypatch.setenv("MODEL_FAULTS", faults)
    build = make(board)
    with pytest.raises(WinoforgeError, match=re.escape(message)) as failure:
        build.bitstream()
    assert "Its last lines:\n  | " in str(failure.value)
    assert not (build.folder / "design.bit").exists()
    assert not (build.folder / "bitstream.json").exists()


def test_board_files_from_the_store_are_found(make, monkeypatch):
    monkeypatch.setenv("MODEL_FAULTS", "board_files store")
    assert make().by_hand("until", "design").returncode == 0


def test_an_awkward_folder_works_and_keeps_a_failure_s_reports(make, monkeypatch):
    build = make("pynq-z2", root="my $project [1]")
    build.bitstream()
    assert (build.folder / "design.hwh").is_file()
    monkeypatch.setenv("MODEL_FAULTS", "wns -1")
    with pytest.raises(WinoforgeError, match="reports are in") as failure:
        build.bitstream()
    (timing,) = build.root.glob("work-*/reports/timing.rpt")
    assert str(failure.value).endswith(str(timing.parent))


def test_an_awkward_cache_folder_is_left_unused(make, monkeypatch, tmp_path):
    monkeypatch.setenv("WINOFORGE_CACHE", str(tmp_path / "my cache"))
    (warning,) = make().bitstream().warnings
    assert "Set WINOFORGE_CACHE" in warning


@pytest.mark.parametrize("caches_modules", [0, 1])
@pytest.mark.parametrize("engine", ["hls", "rtl"])
def test_new_weights_redo_one_layer_and_are_never_stale(
    make, monkeypatch, tmp_path, engine, caches_modules
):
    monkeypatch.setenv("MODEL_FAULTS", f"caches_modules {caches_modules}")
    build = make(engine=engine).fake_hls_results()
    assert {"dma", "ddr4", *(f"layer_{id_}" for id_ in build.ids)} <= synthesised(build)
    before = (build.folder / "design.bit").read_text()

    rom, identity = build.root / "build/layers/side/rom", build.root / "build/identity.mem"
    for link, copy in ((rom, shutil.copytree), (identity, shutil.copyfile)):
        original = link.resolve()
        link.unlink()
        copy(original, link)
    hls_rom = build.root / ip_folder("side", build.board.part) / "hdl/verilog/rom.dat"
    for file in (next(rom.iterdir()), hls_rom, identity):
        file.write_text("1\n")
    redone = synthesised(build.design())
    assert {cell for cell in redone if not re.search("fifo|fork|bridge", cell)} == {
        "layer_side",
        "shell",
    }
    warm = (build.folder / "design.bit").read_text()
    shutil.rmtree(tmp_path / "cache")
    build.bitstream()
    assert before != warm == (build.folder / "design.bit").read_text()


def test_an_ip_without_a_revision_is_not_cached(make):
    build = make(engine="hls").fake_hls_results()
    component = build.root / ip_folder("side", build.board.part) / "component.xml"
    component.write_text(component.read_text().replace("coreRevision", "other"))
    assert "layer_side" in synthesised(build) & synthesised(build)


def test_a_design_over_capacity_stops_before_vivado(make):
    build = make("pynq-z2", "hls").fake_hls_results(dsp=110)
    planned = Plan.load(build.root / "build/plan.json").multipliers
    with pytest.raises(WinoforgeError) as failure:
        build.bitstream()
    assert "440 DSPs where there is room for 220" in str(failure.value)
    assert f"hardware.multipliers: {planned // 2} would fit" in str(failure.value)
    assert not (build.root / "job.log").exists()
