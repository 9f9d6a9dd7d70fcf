"""Yosys on each layer; for ECP5 boards, nextpnr and a bitstream."""

from collections.abc import Iterator
from pathlib import Path

from winoforge.config.board import Board, clock_mhz
from winoforge.flows.open.nextpnr import device_arguments
from winoforge.resources import TEMPLATES
from winoforge.runner.step import Step
from winoforge.tasks.context import Context

LAYERS = Path("build/layers")
ECP5_SCRIPT = TEMPLATES / "openflow" / "ecp5.ys.j2"
AMD_SCRIPT = TEMPLATES / "openflow" / "count.ys.j2"


def steps(context: Context) -> Iterator[Step]:
    # A layer is synthesised once: for the ECP5 if a bitstream needs that netlist anyway.
    families = {board.family for board in context.boards}
    family = next((name for name in ("ecp5", "xcup", "xc7") if name in families), "xcup")
    for layer in context.outline.layer_ids:
        yield _synth(layer, family, default=bool(families))
    for board in context.boards:
        if board.kind == "ecp5":
            yield _route(context, board)
            yield _bitstream(context, board)


def _synth(layer: str, family: str, default: bool) -> Step:
    folder, routed = LAYERS / layer, family == "ecp5"
    return Step(
        name=f"synth:{layer}",
        summary=f"Synthesise the layer with Yosys and count its cells ({family})",
        run="winoforge.flows.open.synthesis:synthesise_layer",
        params={"id": layer, "family": family},
        inputs={"rtl": folder / "rtl"} | ({} if routed else {"rom": folder / "rom"}),
        outputs=[folder / "synth.json", *([folder / "netlist"] if routed else [])],
        sources=[ECP5_SCRIPT if routed else AMD_SCRIPT],
        tools=["yosys"],
        default=default,
        effort=15,
    )


def _route(context: Context, board: Board) -> Step:
    folder, layers = Path("build", board.name), context.outline.layer_ids
    return Step(
        name=f"route:{board.name}",
        summary="Link the layers, then place and route them with nextpnr",
        run="winoforge.flows.open.route:route",
        params={
            "board": board.name,
            "device": device_arguments(board.part),
            "capacity": board.capacity.model_dump(),
            "clock_mhz": clock_mhz(board, context.project.hardware),
            "layers": list(layers),
        },
        inputs={
            "core": Path("build/core"),
            "top": folder / "top",
            **{f"netlist:{layer}": LAYERS / layer / "netlist" for layer in layers},
        },
        outputs=[folder / "route"],
        sources=[ECP5_SCRIPT],
        tools=["yosys", "nextpnr-ecp5"],
        effort=300,
    )


def _bitstream(context: Context, board: Board) -> Step:
    folder = Path("build", board.name)
    return Step(
        name=f"bitstream:{board.name}",
        summary="Put the weights into the routed design, pack it and read it back",
        run="winoforge.flows.open.pack:pack",
        params={"board": board.name},
        inputs={
            "route": folder / "route",
            "plan": Path("build/plan.json"),
            "identity": Path("build/identity.mem"),
            **{f"rom:{layer}": LAYERS / layer / "rom" for layer in context.outline.layer_ids},
        },
        outputs=[folder / "design.bit", folder / "bitstream.json"],
        tools=["ecppack", "ecpunpack"],
        effort=15,
        manifest=folder / "manifest.json",
    )
