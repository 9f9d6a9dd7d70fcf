"""UltraRAM takes the deepest buffers, and only when block RAM is short."""

import json
from pathlib import Path

import pytest

from tests.host.project import declared_steps, run_steps, write_project
from tests.networks import int_network, stack
from winoforge.config.board import load_board
from winoforge.config.hardware import HardwareSettings
from winoforge.pipeline.planner import DoesNotFit, make_plan
from winoforge.runner.tools import run_tool

KV260 = load_board(Path("nowhere"), "kv260")
SAME = {"kernel": (3, 3), "padding": "same"}
SETTINGS = {"multipliers": 64, "algorithm": "direct"}


def video(columns, channels=64):
    """Its line buffers are far larger than its weights."""
    layer = {"filters": channels, **SAME}
    return stack((8, columns, channels), ("a", "depthwise", layer), ("b", "depthwise", layer))


def narrowing():
    """Vitis HLS packs no words, so only buffers that are a few among others fit."""
    layer = {"filters": 64, "kernel": (3, 3)}
    return stack((12, 400, 64), *((name, "depthwise", layer) for name in "abcd"))


def fit(layers, board=KV260, **hardware):
    return make_plan(layers, HardwareSettings(**SETTINGS, **hardware), [board]).boards["kv260"]


def test_a_network_that_fits_in_block_ram_takes_none():
    assert (fit(video(64)).uram, fit(video(64)).uram_depth) == (0, None)


@pytest.mark.parametrize(("engine", "layers"), [("rtl", video(1280)), ("hls", narrowing())])
def test_a_network_with_long_rows_fits_only_with_it(engine, layers):
    found = fit(layers, engine=engine)
    assert 0 < found.uram <= 64
    assert found.used.bram <= found.available.bram
    with pytest.raises(DoesNotFit, match="mostly for buffers"):
        fit(layers, KV260.model_copy(update={"uram": 0}), engine=engine)


def test_weights_never_go_there():
    with pytest.raises(DoesNotFit, match="mostly for weights"):
        fit(stack((1, 1, 1024), ("dense", "dense", {"filters": 1000})))


def test_the_plan_tells_the_tools_and_yosys_needs_no_more_blocks(tmp_path):
    network = int_network(video(1280))
    write_project(tmp_path, network)
    steps = declared_steps(tmp_path, network, ["kv260"], engine="rtl", **SETTINGS)
    run_steps(tmp_path, steps, "plan", "rtl", "core")
    planned = json.loads((tmp_path / "build/plan.json").read_text())["boards"]["kv260"]
    depth = json.loads((tmp_path / "build/uram.json").read_text())[KV260.part]
    assert depth == planned["uram_depth"]

    rtl = tmp_path / "build/rtl"
    sources = " ".join((rtl / "core.f").read_text().split())
    script = (
        f"read_verilog -sv -defer -DWF_URAM_DEPTH={depth} {sources}; "
        "synth_xilinx -family xcup -uram -top wf_core -run :map_ffram; "
        "flatten; tee -q -o cells.json stat -json"
    )
    run_tool("yosys", ["-q", "-p", script], rtl)
    cells = json.loads((rtl / "cells.json").read_text())["design"]["num_cells_by_type"]
    # Yosys can give a row nine bytes where the plan counts eight.
    assert 8 / 9 * planned["uram"] <= cells["URAM288"] <= planned["uram"]
