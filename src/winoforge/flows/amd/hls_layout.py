"""Where a layer's C++ and IP lie, and which parts they are built for.

build/layers/<id>/hls/        sources and Tcl. They name no board and no clock, and a copy runs
                              anywhere: `vitis-run --mode hls --tcl run_hls.tcl`, with WF_PART and
                              WF_CLOCK_MHZ in the environment, leaves ip/<part>/ beside the script.
build/layers/<id>/ip/<part>/  the IP that `hls:<id>` made. An IP serves one device family, and all
                              of a layer's share one VLNV, so Vivado must be given only one of them.
"""

from collections.abc import Iterable
from pathlib import Path

from winoforge.config.board import Board, clock_mhz
from winoforge.config.hardware import HardwareSettings

SCRIPT = "run_hls.tcl"


def sources_folder(layer_id: str) -> Path:
    return Path("build/layers", layer_id, "hls")


def ip_folder(layer_id: str, part: str) -> Path:
    return Path("build/layers", layer_id, "ip", part)


def clocks_by_part(boards: Iterable[Board], hardware: HardwareSettings) -> dict[str, float]:
    """In MHz. AMD boards with the same part share an IP, built for the fastest of their clocks."""
    clocks: dict[str, float] = {}
    for board in boards:
        if board.kind != "ecp5":
            clocks[board.part] = max(clocks.get(board.part, 0), float(clock_mhz(board, hardware)))
    return dict(sorted(clocks.items()))
