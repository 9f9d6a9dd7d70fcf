"""From a bitstream to a running board: the deployment folder, and programming."""

from collections.abc import Iterator
from pathlib import Path

from winoforge.config.board import Board
from winoforge.host.shipped import shipped_modules
from winoforge.resources import TEMPLATES
from winoforge.runner.step import Step
from winoforge.tasks.context import Context


def steps(context: Context) -> Iterator[Step]:
    for board in context.boards:
        yield _deploy(board)
        yield _program(board)


def _deploy(board: Board) -> Step:
    return Step(
        name=f"deploy:{board.name}",
        summary="Gather what the board's host needs into one folder",
        run="winoforge.host.deploy:deploy",
        params={"board": board.name, "kind": board.kind},
        inputs={
            "data": Path("build/data"),
            "quantized": Path("build/quantized.npz"),
            "plan": Path("build/plan.json"),
            "vectors": Path("build/vectors.npz"),
            "identity": Path("build/identity.mem"),
        },
        optional_inputs=_bitstream_files(board),
        outputs=[Path("build", board.name, "deploy")],
        sources=[
            TEMPLATES / "host",
            TEMPLATES / "shell" / "wf_registers.h.j2",
            *shipped_modules(board.kind),
        ],
    )


def _program(board: Board) -> Step:
    overlay = board.kind == "zynq"
    return Step(
        name=f"program:{board.name}",
        summary="Load the bitstream into the board",
        run=f"winoforge.host.program:{'as_overlay' if overlay else 'over_jtag'}",
        params={"board": board.name, "kind": board.kind},
        inputs=_bitstream_files(board),
        outputs=[],
        tools=[] if overlay else ["openFPGALoader"],
        always=True,
        default=False,
    )


def _bitstream_files(board: Board) -> dict[str, Path]:
    files = {"bitstream": Path("build", board.name, "design.bit")}
    if board.kind == "zynq":
        files["handoff"] = Path("build", board.name, "design.hwh")
    return files
