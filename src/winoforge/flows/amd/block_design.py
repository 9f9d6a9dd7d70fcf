"""Writes an AMD board's folder: all that Vitis HLS and Vivado need, here or on another machine."""

import re
import shutil
from codecs import BOM_UTF8
from pathlib import Path
from typing import Any

from winoforge.errors import WinoforgeError
from winoforge.flows.amd.digest import digest
from winoforge.flows.amd.netlist import Cell, netlist
from winoforge.flows.amd.uram import MACRO, uram_depth
from winoforge.flows.amd.vivado_layout import copied_files
from winoforge.links.parts import BlockDesign
from winoforge.links.shell import Shell
from winoforge.pipeline.layout import Pipeline
from winoforge.render import render
from winoforge.resources import CONSTRAINTS, RTL_SRC, TEMPLATES
from winoforge.runner.job import Job

HARDWARE_SUFFIXES = {".v", ".vh", ".sv", ".svh", ".mem"}
WRAPPER = "vivado/cell.v.j2"
NAME_DIGITS = 12
NO_CELLS: dict[str, Any] = {"layers": {}, "fifos_and_forks": {}, "streams": {}}


def block_design(job: Job) -> None:
    host = BlockDesign.model_validate(job.params["design"])
    folder = job.output(f"build/{job.params['board']}")
    engine = job.params["engine"]
    clock_mhz = f"{round(job.params['clock_mhz'], 3):g}"  # as many decimals as Vivado gives back
    cells = NO_CELLS if engine == "array" else _pipeline_cells(job, host, folder)
    _copy_scripts(job, host, folder)
    settings = {
        "kind": host.kind,
        "part": job.params["part"],
        "board_part": job.params["board_part"],
        "clock_mhz": clock_mhz,
        **host.settings,
        "flash": host.flash,
        **_shell_modules(job, host, folder / "src"),
        "engine": engine,
        **cells,
    }
    render("vivado/settings.tcl.j2", folder / "settings.tcl", {"word": tcl_word}, settings=settings)
    facts: dict[str, Any] = {**job.params, "clock_mhz": clock_mhz, "hls": engine == "hls"}
    render("vivado/README.md.j2", folder / "README.md", **facts)
    if engine == "hls":
        render("vivado/target.sh.j2", folder / "hls/target.sh", uram_depth=uram_depth(job), **facts)


def tcl_word(value: str | bool | float) -> str:
    """One word of Tcl that stands for the value, whatever it holds."""
    text = str(value).lower() if isinstance(value, bool) else str(value)

    def escape(match: re.Match[str]) -> str:
        return f"\\{match[0]}" if " " <= match[0] <= "~" else f"\\u{ord(match[0]):04x}"

    return re.sub(r"[^A-Za-z0-9_./:+-]", escape, text) or "{}"


def _pipeline_cells(job: Job, host: BlockDesign, folder: Path) -> dict[str, Any]:
    """Writes the sources of the cells around the shell, and gives their settings."""
    pipeline = Pipeline.load(job.inputs["pipeline"])
    branches = len({link.source for link in pipeline.links}) < len(pipeline.links)
    if branches and job.params["blocking_writes"]:
        raise WinoforgeError(
            "vendor.blocking_writes: this network has branches, which could then deadlock. "
            "Remove the setting, or set hardware.engine: rtl."
        )
    design = netlist(pipeline)
    kernels = [file for file in _hardware(job, job.inputs["core"]) if file.stem != "wf_core"]
    layer_ip = _hls_layer if job.params["engine"] == "hls" else _rtl_layer
    return {
        **({"bus_bits": Shell.of(pipeline).bus_bits} if host.needs_bus_bits else {}),
        "layers": {id_: layer_ip(job, id_, cell, folder) for id_, cell in design.layers.items()},
        "fifos_and_forks": {
            cell.name: _wrap(cell, kernels, folder / "src") for cell in design.plumbing
        },
        "streams": design.streams,
    }


def _copy_scripts(job: Job, host: BlockDesign, folder: Path) -> None:
    for place, source in copied_files(host).items():
        _copy(source, folder / place)
    constraints = job.inputs.get("constraints", CONSTRAINTS / f"{job.params['board']}.xdc")
    # Vivado takes a byte order mark for part of the first command.
    (folder / "constraints").mkdir(exist_ok=True)
    (folder / "constraints/board.xdc").write_bytes(constraints.read_bytes().removeprefix(BOM_UTF8))


def _shell_modules(job: Job, host: BlockDesign, sources: Path) -> dict[str, str]:
    shell = job.inputs["shell"]
    parts = [file for file in _hardware(job, shell) if not file.stem.endswith("_top")]
    parts.append(job.inputs["identity"])
    if "array" in job.inputs:
        parts += _hardware(job, job.inputs["array"])
    return {
        "shell": _rename(shell / f"{host.shell_top}.v", parts, sources),
        **{name: _rename(RTL_SRC / file, [], sources) for name, file in host.modules.items()},
    }


def _hls_layer(job: Job, layer_id: str, cell: Cell, folder: Path) -> str:
    """Copies the layer's sources, and returns the name of the IP that they will make."""
    shutil.copytree(job.inputs[f"hls:{layer_id}"], folder / "hls" / layer_id)
    return f"xilinx.com:hls:{cell.inner}"


def _rtl_layer(job: Job, layer_id: str, cell: Cell, folder: Path) -> str:
    files = [
        *_hardware(job, job.inputs[f"rtl:{layer_id}"]),
        *_hardware(job, job.inputs[f"rom:{layer_id}"]),
    ]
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


def _hardware(job: Job, folder: Path) -> list[Path]:
    files = [file for file in folder.iterdir() if file.suffix in HARDWARE_SUFFIXES]
    return [_with_uram(job, file) if file.stem == "wf_ram" else file for file in files]


def _with_uram(job: Job, source: Path) -> Path:
    """The macro goes into the source, since a packaged IP does not see the project's."""
    if not (depth := uram_depth(job)):
        return source
    copy = job.work / source.name
    copy.write_text(f"`define {MACRO} {depth}\n{source.read_text('utf-8')}", "utf-8")
    return copy


def _copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, target)
