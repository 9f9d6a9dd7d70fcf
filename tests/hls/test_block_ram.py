"""The block RAM that the plan holds against an AMD board."""

from pathlib import Path

from tests.networks import stack
from winoforge.config.board import load_board
from winoforge.config.hardware import HardwareSettings
from winoforge.families.amd import XC7, XCUP
from winoforge.families.resources import Memory
from winoforge.pipeline.planner import make_plan


def test_the_7_series_rounds_a_depth_up_to_a_power_of_two():
    memory = Memory("buffers", 36, 40 * 1024)
    assert (XCUP.blocks(memory), XC7.blocks(memory)) == (40, 64)


def test_an_amd_board_is_charged_for_the_engine_that_builds_it():
    conv = {"filters": 32, "kernel": (3, 3), "padding": "same"}
    layers = stack((32, 32, 4), ("conv", "conv", conv))
    boards = [load_board(Path("nowhere"), name) for name in ("kcu116", "ulx3s")]
    rtl, cpp = (
        make_plan(layers, HardwareSettings(engine=engine, multipliers=16), boards)
        for engine in ("rtl", "hls")
    )
    assert (rtl.resources, rtl.boards["ulx3s"]) == (cpp.resources, cpp.boards["ulx3s"])
    assert rtl.boards["kcu116"].used == rtl.resources["xcup"]
    [design] = cpp.pipeline.designs
    declared = design.kernel.blocks(design.buffer_rows, XCUP, cpp=True)
    assert cpp.boards["kcu116"].used.bram == declared != rtl.resources["xcup"].bram
