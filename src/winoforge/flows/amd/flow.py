"""AMD's flow: a folder that Vitis HLS and Vivado can build anywhere, and Vivado itself."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from winoforge.config.board import Board, clock_mhz
from winoforge.config.hardware import HardwareSettings
from winoforge.engines.hls_files import sources_folder
from winoforge.flows.amd.hls_layout import ip_folder, result_file
from winoforge.flows.amd.vivado_layout import (
    copied_files,
    design_files,
    vivado_inputs,
    vivado_products,
)
from winoforge.flows.flow import (
    IDENTITY,
    LAYERS,
    PIPELINE,
    Flow,
    Target,
    check_link,
    program_step,
    uram_inputs,
)
from winoforge.flows.table import FLOWS
from winoforge.links.parts import BlockDesign
from winoforge.links.table import LINKS
from winoforge.resources import RTL_SRC, TEMPLATES
from winoforge.runner.step import Step

SYNTHESES_AT_A_TIME = 4  # each can take 3 GB


class Vivado(Flow):
    needs = "AMD's tools"
    builds_cpp = True

    @property
    def tools(self) -> Mapping[str, str]:
        return {"vitis-hls": "hls, and AMD bitstreams with engine: hls", "vivado": "AMD bitstreams"}

    def check(self, board: Board) -> None:
        check_link(board, list(LINKS[board.link].block_designs))

    def constraints_suffix(self, board: Board) -> str:
        return ".xdc"

    def steps(self, target: Target) -> Iterator[Step]:
        design = _design(target)
        yield _block_design(target, design, self.constraints(target.root, target.board))
        yield _bitstream(target, design)

    def products(self, target: Target) -> dict[str, Path]:
        handoff = {"handoff": target.folder / "design.hwh"} if _design(target).overlay else {}
        return {"bitstream": target.folder / "design.bit", **handoff}

    def program(self, target: Target) -> Step:
        return program_step(target, self.products(target), _design(target).overlay)


def clocks_by_part(boards: Iterable[Board], hardware: HardwareSettings) -> dict[str, float]:
    """In MHz. AMD boards with the same part share an IP, built for the fastest of their clocks."""
    clocks: dict[str, float] = {}
    for board in boards:
        if FLOWS[board.flow] is VIVADO:
            clocks[board.part] = max(clocks.get(board.part, 0), float(clock_mhz(board, hardware)))
    return dict(sorted(clocks.items()))


def _design(target: Target) -> BlockDesign:
    return target.link.block_designs[target.board.family](target.board, target.project.vendor)


def _engine(target: Target) -> str:
    """What the core is made of: hls, rtl or array."""
    return "array" if target.array else target.project.hardware.engine


def _core_inputs(target: Target) -> dict[str, Path]:
    if target.array:
        return {"array": Path("build/rtl")}
    inputs = {"pipeline": PIPELINE, "core": Path("build/core"), **uram_inputs([target.board])}
    for layer_id in target.layer_ids:
        if _engine(target) == "hls":
            inputs[f"hls:{layer_id}"] = sources_folder(layer_id)
        else:
            inputs |= {f"{part}:{layer_id}": LAYERS / layer_id / part for part in ("rtl", "rom")}
    return inputs


def _block_design(target: Target, design: BlockDesign, constraints: Path) -> Step:
    board, engine = target.board, _engine(target)
    inputs = {**_core_inputs(target), "shell": Path(design.shell), "identity": IDENTITY}
    sources = [
        TEMPLATES / "vivado",
        *copied_files(design).values(),
        *(RTL_SRC / file for file in design.modules.values()),
    ]
    if constraints.parent == target.root / "constraints":
        inputs["constraints"] = constraints.relative_to(target.root)
    else:
        sources.append(constraints)
    return Step(
        name=f"blockdesign:{board.name}",
        summary="Write the board's Tcl, sources and constraints, which also run by hand",
        run="winoforge.flows.amd.block_design:block_design",
        params={
            **_params(target),
            "board_part": board.board_part or "",
            "blocking_writes": engine == "hls" and target.project.vendor.blocking_writes,
            "design": design.model_dump(mode="json"),
        },
        inputs=inputs,
        outputs=[target.folder / name for name in design_files(engine)],
        sources=sources,
    )


def _bitstream(target: Target, design: BlockDesign) -> Step:
    board, folder, engine = target.board, target.folder, _engine(target)
    inputs = {name: folder / name for name in vivado_inputs(engine)}
    if not target.array:
        inputs["pipeline"] = PIPELINE
    if engine == "hls":
        for layer_id in target.layer_ids:
            inputs[f"ip:{layer_id}"] = ip_folder(layer_id, board.part)
            inputs[f"hls:{layer_id}"] = result_file(layer_id, board.part)
    products = vivado_products(design)
    # Only Vitis HLS's estimates are held against the board's room.
    room = board.model_dump(include={"capacity", "reserved"}) if engine == "hls" else {}
    return Step(
        name=f"bitstream:{board.name}",
        summary="Synthesise, place and route with Vivado",
        run="winoforge.flows.amd.vivado:bitstream",
        params={**_params(target), **room, "products": products},
        inputs=inputs,
        outputs=[folder / name for name in (*products, "bitstream.json")],
        tools=["vivado"],
        missing_tool_hint=f"Or copy {folder}/ to a machine that has AMD's tools, where it can be "
        "run by hand with `sh build.sh`.",
        without_tools=[f"blockdesign:{board.name}"],
        threads=SYNTHESES_AT_A_TIME,
    )


def _params(target: Target) -> dict[str, object]:
    return {
        "board": target.board.name,
        "part": target.board.part,
        "engine": _engine(target),
        "clock_mhz": target.clock_mhz,
    }


VIVADO = Vivado()
