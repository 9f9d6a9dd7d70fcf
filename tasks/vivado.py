"""AMD boards: a folder that Vivado can build anywhere, and Vivado itself."""

from collections.abc import Iterator
from pathlib import Path

from winoforge.config.board import Board, clock_mhz, constraints_file, ddr4_variant
from winoforge.flows.amd.hls_layout import ip_folder, sources_folder
from winoforge.flows.amd.vivado_layout import (
    board_folder,
    design_files,
    vivado_inputs,
    vivado_products,
)
from winoforge.resources import RTL_SRC, TEMPLATES, VIVADO_TCL
from winoforge.runner.step import Step
from winoforge.tasks.context import Context

LAYERS = Path("build/layers")
PLAN = Path("build/plan.json")
SYNTHESES_AT_A_TIME = 4  # each can take 3 GB


def steps(context: Context) -> Iterator[Step]:
    for board in context.boards:
        if board.kind != "ecp5":
            yield _block_design(context, board)
            yield _bitstream(context, board)


def _block_design(context: Context, board: Board) -> Step:
    engine = context.project.hardware.engine
    inputs = {
        "plan": PLAN,
        "core": Path("build/core"),
        "shell": Path("build/shell"),
        "identity": Path("build/identity.mem"),
    }
    for layer_id in context.outline.layer_ids:
        if engine == "hls":
            inputs[f"hls:{layer_id}"] = sources_folder(layer_id)
        else:
            inputs |= {f"{part}:{layer_id}": LAYERS / layer_id / part for part in ("rtl", "rom")}
    sources = [VIVADO_TCL, TEMPLATES / "vivado", RTL_SRC / "vivado"]
    constraints = constraints_file(context.root, board)
    if constraints.parent == context.root / "constraints":
        inputs["constraints"] = constraints.relative_to(context.root)
    else:
        sources.append(constraints)
    return Step(
        name=f"blockdesign:{board.name}",
        summary="Write the board's Tcl, sources and constraints, which also run by hand",
        run="winoforge.flows.amd.block_design:block_design",
        params={
            **_params(context, board),
            "ddr4": ddr4_variant(board, context.project.vendor.ddr4),
        },
        inputs=inputs,
        outputs=[board_folder(board) / name for name in design_files(engine)],
        sources=sources,
    )


def _bitstream(context: Context, board: Board) -> Step:
    folder, engine = board_folder(board), context.project.hardware.engine
    inputs = {"plan": PLAN, **{name: folder / name for name in vivado_inputs(engine)}}
    if engine == "hls":
        for layer_id in context.outline.layer_ids:
            inputs[f"ip:{layer_id}"] = ip_folder(layer_id, board.part)
            inputs[f"hls:{layer_id}"] = LAYERS / layer_id / "hls.json"
    return Step(
        name=f"bitstream:{board.name}",
        summary="Synthesise, place and route with Vivado",
        run="winoforge.flows.amd.vivado:bitstream",
        params=_params(context, board),
        inputs=inputs,
        outputs=[folder / name for name in (*vivado_products(board), "bitstream.json")],
        tools=["vivado"],
        missing_tool_hint=f"Or copy {folder}/ to a machine that has AMD's tools, where it can be "
        "run by hand with `sh build.sh`.",
        without_tools=[f"blockdesign:{board.name}"],
        threads=SYNTHESES_AT_A_TIME,
    )


def _params(context: Context, board: Board) -> dict[str, object]:
    hardware = context.project.hardware
    return {
        "board": board.model_dump(mode="json"),
        "engine": hardware.engine,
        "clock_mhz": float(clock_mhz(board, hardware)),
    }
