"""Writes an AMD board's folder: all that Vitis HLS and Vivado need, here or on another machine."""

import re
import shutil
from codecs import BOM_UTF8
from pathlib import Path
from typing import Any

from winoforge.config.board import Board, Zynq
from winoforge.flows.amd.digest import digest
from winoforge.flows.amd.netlist import Cell, netlist
from winoforge.flows.amd.vivado_layout import board_folder
from winoforge.links.regmap import Shell
from winoforge.pipeline.model import Plan
from winoforge.render import render
from winoforge.resources import CONSTRAINTS, RTL_SRC, TEMPLATES, VIVADO_TCL
from winoforge.runner.job import Job

SHELL_TOPS = {"pcie": "wf_shell_top", "zynq": "wf_shell_stream_top"}
HARDWARE_SUFFIXES = {".v", ".vh", ".sv", ".svh", ".mem"}
WRAPPER = "vivado/cell.v.j2"
NAME_DIGITS = 12


def block_design(job: Job) -> None:
    board = Board.model_validate(job.params["board"])
    plan = Plan.load(job.inputs["plan"])
    folder = job.output(board_folder(board))
    engine = job.params["engine"]
    clock_mhz = f"{round(job.params['clock_mhz'], 3):g}"  # as many decimals as Vivado gives back
    design = netlist(plan)
    kernels = [file for file in _hardware(job.inputs["core"]) if file.stem != "wf_core"]

    _copy_scripts(job, board, folder)
    layer_ip = _hls_layer if engine == "hls" else _rtl_layer
    settings = {
        "kind": board.kind,
        "part": board.part,
        "board_part": board.board_part or "",
        "clock_mhz": clock_mhz,
        **_host_settings(board, job.params["ddr4"], plan),
        **_shell_modules(job, board, folder / "src"),
        "engine": engine,
        "layers": {id_: layer_ip(job, id_, cell, folder) for id_, cell in design.layers.items()},
        "fifos_and_forks": {
            cell.name: _wrap(cell, kernels, folder / "src") for cell in design.plumbing
        },
        "streams": design.streams,
    }
    render("vivado/settings.tcl.j2", folder / "settings.tcl", {"word": tcl_word}, settings=settings)
    facts: dict[str, Any] = {"board": board, "clock_mhz": clock_mhz, "hls": engine == "hls"}
    render("vivado/README.md.j2", folder / "README.md", **facts)
    if engine == "hls":
        render("vivado/target.sh.j2", folder / "hls/target.sh", **facts)


def tcl_word(value: str | bool | float) -> str:
    """One word of Tcl that stands for the value, whatever it holds."""
    text = str(value).lower() if isinstance(value, bool) else str(value)

    def escape(match: re.Match[str]) -> str:
        return f"\\{match[0]}" if " " <= match[0] <= "~" else f"\\u{ord(match[0]):04x}"

    return re.sub(r"[^A-Za-z0-9_./:+-]", escape, text) or "{}"


def _host_settings(board: Board, ddr4_variant: str | None, plan: Plan) -> dict[str, Any]:
    if pcie := board.pcie:
        return {
            "xdma": pcie.xdma,
            "refclk": pcie.refclk,
            "ddr4": pcie.ddr4 | (pcie.ddr4_variants[ddr4_variant] if ddr4_variant else {}),
            "ddr4_clock_mhz": pcie.ddr4_clock_mhz,
            "ddr4_megabytes": pcie.ddr4_megabytes,
            "flash": pcie.flash.model_dump() if pcie.flash else {},
        }
    zynq = board.zynq or Zynq()
    return {**zynq.model_dump(), "bus_bits": Shell.of(plan).bus_bits, "flash": {}}


def _copy_scripts(job: Job, board: Board, folder: Path) -> None:
    for script in [*VIVADO_TCL.glob("*.tcl"), VIVADO_TCL / "build.sh"]:
        _copy(script, folder / ("" if script.stem == "build" else "tcl") / script.name)
    if board.kind == "pcie":
        _copy(VIVADO_TCL / "crossings.xdc", folder / "constraints/crossings.xdc")
    constraints = job.inputs.get("constraints", CONSTRAINTS / f"{board.name}.xdc")
    # Vivado takes a byte order mark for part of the first command.
    (folder / "constraints").mkdir(exist_ok=True)
    (folder / "constraints/board.xdc").write_bytes(constraints.read_bytes().removeprefix(BOM_UTF8))


def _shell_modules(job: Job, board: Board, sources: Path) -> dict[str, str]:
    shell = job.inputs["shell"]
    parts = [file for file in _hardware(shell) if file.stem not in SHELL_TOPS.values()]
    parts.append(job.inputs["identity"])
    modules = {"shell": _rename(shell / f"{SHELL_TOPS[board.kind]}.v", parts, sources)}
    if board.kind == "pcie":
        modules["interrupt_bridge"] = _rename(RTL_SRC / "vivado/wf_interrupt_bridge.v", [], sources)
    return modules


def _hls_layer(job: Job, layer_id: str, cell: Cell, folder: Path) -> str:
    """Copies the layer's sources, and returns the name of the IP that they will make."""
    shutil.copytree(job.inputs[f"hls:{layer_id}"], folder / "hls" / layer_id)
    return f"xilinx.com:hls:{cell.inner}"


def _rtl_layer(job: Job, layer_id: str, cell: Cell, folder: Path) -> str:
    files = [*_hardware(job.inputs[f"rtl:{layer_id}"]), *_hardware(job.inputs[f"rom:{layer_id}"])]
    return f"user.org:winoforge:{_wrap(cell, files, folder / 'rtl' / layer_id)}"


def _wrap(cell: Cell, parts: list[Path], target: Path) -> str:
    """Copies `parts`, writes a plain-Verilog top for them, and returns its name."""
    module = f"wf_{cell.name}_{digest([*parts, TEMPLATES / WRAPPER], repr(cell))[:NAME_DIGITS]}"
    for part in parts:
        _copy(part, target / part.name)
    render(WRAPPER, target / f"{module}.v", cell=cell, module=module)
    return module


def _rename(top: Path, parts: list[Path], target: Path) -> str:
    """The same for a top that exists, and lacks only the digest in its name."""
    module = f"{top.stem}_{digest([*parts, top])[:NAME_DIGITS]}"
    for part in parts:
        _copy(part, target / part.name)
    text = top.read_text(encoding="utf-8").replace(f"module {top.stem} ", f"module {module} ")
    (target / f"{module}.v").write_text(text, encoding="utf-8")
    return module


def _hardware(folder: Path) -> list[Path]:
    return [file for file in folder.iterdir() if file.suffix in HARDWARE_SUFFIXES]


def _copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, target)
