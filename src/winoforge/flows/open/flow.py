"""The open flow's steps. Yosys also counts the layers of boards that another flow builds."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from winoforge.config.board import Board
from winoforge.errors import WinoforgeError
from winoforge.families.table import FAMILIES, OPEN_TOOLS
from winoforge.flows.flow import Flow, Target, check_link, program_step
from winoforge.flows.open.design import ARRAY_DESIGN, Design, Part, pipeline_design
from winoforge.links.table import LINKS
from winoforge.resources import TEMPLATES
from winoforge.runner.step import Step


class Nextpnr(Flow):
    needs = "Yosys, nextpnr and the chip's packer"
    builds_cpp = False

    @property
    def tools(self) -> Mapping[str, str]:
        return {
            "yosys": f"synth, and {' and '.join(OPEN_TOOLS).upper()} bitstreams",
            "litedram": "an array's bitstream for a board with SDRAM",
            **{
                program: f"{family.upper()} bitstreams"
                for family, tools in OPEN_TOOLS.items()
                for program in filter(None, tools.programs)
            },
        }

    def check(self, board: Board) -> None:
        if board.family not in OPEN_TOOLS:
            raise WinoforgeError(
                f"the flow {board.flow} cannot route the family {board.family} yet, "
                f"only {' and '.join(OPEN_TOOLS)}."
            )
        check_link(board, list(LINKS[board.link].tops))
        OPEN_TOOLS[board.family].device_arguments(board.part)

    def constraints_suffix(self, board: Board) -> str:
        return OPEN_TOOLS[board.family].constraints_suffix

    def steps(self, target: Target) -> Iterator[Step]:
        design = ARRAY_DESIGN if target.array else pipeline_design(target.layer_ids)
        yield _route(target, design)
        yield _bitstream(target, design)

    def products(self, target: Target) -> dict[str, Path]:
        return {"bitstream": _bitstream_file(target)}

    def program(self, target: Target) -> Step:
        return program_step(target, self.products(target))


def synthesis_steps(boards: Sequence[Board], design: Design) -> Iterator[Step]:
    for family, suffix in _synthesised_families(boards, design).items():
        for part in design.parts:
            yield _synth(part, family, suffix, default=bool(boards))


def array_counts(boards: Sequence[Board]) -> dict[str, Path]:
    """Each synth.json that a plain `doit` makes of an array, by its task."""
    steps = synthesis_steps(boards, ARRAY_DESIGN)
    return {step.name: step.outputs[0] for step in steps if step.default}


def _synthesised_families(boards: Sequence[Board], design: Design) -> dict[str, str]:
    """Each with the suffix of its tasks and files. The first has none, and the report counts it.

    They are those whose netlists a bitstream needs anyway, or else one for the count alone.
    """
    listed = [name for name in FAMILIES if any(board.family == name for board in boards)]
    routed = [name for name in listed if name in OPEN_TOOLS]
    wanted = dict.fromkeys([*routed, *(listed if design.counts_every_family else [])])
    first, *others = wanted or (listed or list(FAMILIES))[:1]
    return {first: "", **{name: f".{name}" for name in others}}


def _synth(part: Part, family: str, suffix: str, default: bool) -> Step:
    folder, routed = part.folder, family in OPEN_TOOLS
    return Step(
        name=f"synth:{part.name}{suffix}",
        summary=f"Synthesise {part.module} with Yosys and count its cells ({family})",
        run="winoforge.flows.open.synthesis:synthesise_part",
        modules=FAMILIES.modules([family]),
        params={
            "module": part.module,
            "folder": folder.as_posix(),
            "family": family,
            "suffix": suffix,
        },
        inputs={"rtl": part.rtl} | ({"rom": part.rom} if part.rom and not routed else {}),
        outputs=[folder / f"synth{suffix}.json", *([folder / f"netlist{suffix}"] * routed)],
        sources=[TEMPLATES / FAMILIES[family].yosys_script],
        tools=["yosys"],
        default=default,
        effort=15,
    )


def _route(target: Target, design: Design) -> Step:
    board = target.board
    netlist = f"netlist{_synthesised_families(target.boards, design)[board.family]}"
    return Step(
        name=f"route:{board.name}",
        summary="Link the netlists, then place and route them with nextpnr",
        run="winoforge.flows.open.route:route",
        modules=[*FAMILIES.modules([board.family]), *OPEN_TOOLS.modules([board.family])],
        params={
            **_chip(board),
            "capacity": board.capacity.model_dump(),
            "clock_mhz": target.clock_mhz,
            "parts": [[part.name, part.module] for part in design.parts],
        },
        inputs={
            **design.joints,
            "top": target.folder / "top",
            **{f"netlist:{part.name}": part.folder / netlist for part in design.parts},
        },
        outputs=[target.folder / "route"],
        sources=[TEMPLATES / FAMILIES[board.family].yosys_script],
        tools=["yosys", OPEN_TOOLS[board.family].programs.router],
        effort=300,
    )


def _bitstream(target: Target, design: Design) -> Step:
    board, folder = target.board, target.folder
    tools = OPEN_TOOLS[board.family]
    return Step(
        name=f"bitstream:{board.name}",
        summary="Put any weights into the routed design, pack it and read it back",
        run="winoforge.flows.open.pack:pack",
        modules=OPEN_TOOLS.modules([board.family]),
        params=_chip(board),
        inputs={
            "route": folder / "route",
            **design.packed,
            **{f"rom:{part.name}": part.rom for part in design.parts if part.rom},
        },
        outputs=[_bitstream_file(target), folder / "bitstream.json"],
        tools=[name for name in (tools.programs.packer, tools.programs.unpacker) if name],
        packages=tools.packages,
        effort=15,
        manifest=folder / "manifest.json",
    )


def _bitstream_file(target: Target) -> Path:
    return target.folder / f"design{OPEN_TOOLS[target.board.family].bitstream_suffix}"


def _chip(board: Board) -> dict[str, str]:
    return {"board": board.name, "family": board.family, "part": board.part}


NEXTPNR = Nextpnr()
