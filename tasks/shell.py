"""What stands between the core and a host: the AXI shell, and the ECP5 boards' serial link."""

from collections.abc import Iterator
from pathlib import Path

from winoforge.config.board import Board, clock_mhz, constraints_file
from winoforge.links.ecp5_clock import clock_for
from winoforge.resources import RTL_SRC, TEMPLATES
from winoforge.runner.step import Step
from winoforge.tasks.context import Context

PLAN = Path("build/plan.json")
SHELL_TEMPLATES = TEMPLATES / "shell"
BOARD_TEMPLATE = SHELL_TEMPLATES / "wf_board.sv.j2"


def steps(context: Context) -> Iterator[Step]:
    yield Step(
        name="regmap",
        summary="Write the AXI shell, its register constants and the C header",
        run="winoforge.links.regmap:make_regmap",
        inputs={"plan": PLAN},
        outputs=[Path("build/shell")],
        sources=[
            RTL_SRC / "shell",
            *(RTL_SRC / f"wf_{kernel}.sv" for kernel in ("counter", "fifo", "ram", "rom")),
            *sorted(set(SHELL_TEMPLATES.glob("*.j2")) - {BOARD_TEMPLATE}),
        ],
    )
    yield Step(
        name="identity",
        summary="Work out the identity by which the host knows this build's bitstreams",
        run="winoforge.links.identity:make_identity",
        inputs={"plan": PLAN, "quantized": Path("build/quantized.npz")},
        outputs=[Path("build/identity.mem")],
    )
    yield from (_top(context, board) for board in context.boards if board.kind == "ecp5")


def _top(context: Context, board: Board) -> Step:
    mhz = clock_mhz(board, context.project.hardware)
    clock_for(board.name, mhz)  # refuses an impossible clock before any training
    constraints = constraints_file(context.root, board)
    return Step(
        name=f"top:{board.name}",
        summary="Write the board's top: PLL, reset, serial link and pins",
        run="winoforge.links.board_top:make_top",
        params={
            "board": board.name,
            "clock_mhz": mhz,
            "constraints": constraints.read_text(encoding="utf-8-sig", errors="replace"),
        },
        inputs={"plan": PLAN},
        outputs=[Path("build", board.name, "top")],
        sources=[
            RTL_SRC / "ulx3s",
            RTL_SRC / "shell" / "wf_repack.sv",
            RTL_SRC / "wf_rom.sv",
            BOARD_TEMPLATE,
        ],
    )
