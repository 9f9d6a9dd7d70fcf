"""Yosys: the `synth:<part>` stage, and counts of any RTL."""

import json
import shutil
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from winoforge.families.resources import Resources
from winoforge.families.roms import Rom, list_roms, listed_roms
from winoforge.families.table import FAMILIES, OPEN_TOOLS
from winoforge.flows.open.cells import resources_of
from winoforge.flows.open.model import Synthesis
from winoforge.flows.open.run import run_open_tool
from winoforge.render import render
from winoforge.runner.job import Job


def synthesise_part(job: Job) -> None:
    """With open tools this makes the very netlist that is routed, which holds no trained value."""
    top, family, rtl = job.params["module"], job.params["family"], job.inputs["rtl"]
    sources, home, suffix = verilog_in(rtl), job.params["folder"], job.params["suffix"]
    if family in OPEN_TOOLS:
        roms = listed_roms(rtl)
        folder = job.output(f"{home}/netlist{suffix}")
        folder.mkdir(exist_ok=True)
        used = make_netlist(job, family, sources, top, roms, folder / "netlist.json")
        list_roms(folder, roms)
    else:
        used = count_resources(job, job.inputs.get("rom", rtl), sources, top, family)
    result = Synthesis(family=family, **used.model_dump())
    target = job.output(f"{home}/synth{suffix}.json")
    target.write_text(result.model_dump_json(indent=2))


def count_resources(
    job: Job, folder: Path, sources: Iterable[str | Path], top: str, family: str
) -> Resources:
    """`folder` holds the *.mem files, and `sources` are relative to it."""
    files = [folder / source for source in sources]
    work = _workspace(job, [*files, *folder.glob("*.mem")])
    return _yosys(job, work, family, files, top)


def make_netlist(
    job: Job,
    family: str,
    sources: Sequence[Path],
    top: str,
    roms: Iterable[Rom],
    target: Path,
    parts: Mapping[str, Path] | None = None,
) -> Resources:
    """A flat netlist with placeholders in `roms`. Any other ROM's file lies beside a source.

    `parts` are finished netlists, by module name.
    """
    fixed = {file for folder in {each.parent for each in sources} for file in folder.glob("*.mem")}
    work = _workspace(job, [*sources, *sorted(fixed)])
    for rom in roms:
        rom.write(work / rom.file, rom.placeholder())
    outlines = {}
    for name, netlist in (parts or {}).items():
        module = json.loads(netlist.read_bytes())["modules"][name]
        (work / f"{name}.json").write_text(json.dumps({"modules": {name: module}}))
        ports = {
            port: {"direction": wires["direction"], "bits": ["x"] * len(wires["bits"])}
            for port, wires in module["ports"].items()
        }
        outlines[name] = {"attributes": {"blackbox": 1}, "ports": ports}
    (work / "ports.json").write_text(json.dumps({"modules": outlines}))
    used = _yosys(job, work, family, sources, top, list(outlines))
    shutil.move(work / "netlist.json", target)
    return used


def verilog_in(*folders: Path) -> list[Path]:
    """Packages come first, since Yosys must know one before it reads a use of it."""
    files = (path for folder in folders for path in sorted(folder.iterdir()))
    sources = (path for path in files if path.suffix in (".sv", ".v"))
    return sorted(sources, key=lambda path: not path.stem.endswith("_pkg"))


def _workspace(job: Job, files: Iterable[Path]) -> Path:
    """Netlists name their sources, so only bare names give the same bytes in every folder."""
    work = Path(tempfile.mkdtemp(prefix="yosys-", dir=job.work))
    for file in files:
        shutil.copyfile(file, work / file.name)
    return work


def _yosys(
    job: Job, work: Path, family: str, sources: Sequence[Path], top: str, parts: Sequence[str] = ()
) -> Resources:
    names = list(dict.fromkeys(source.name for source in sources))
    script = FAMILIES[family].yosys_script
    render(script, work / "synth.ys", sources=names, top=top, family=family, parts=parts)
    job.progress(f"synthesising {top}")
    run_open_tool(job, "yosys", ["-q", "-l", "yosys.log", "-s", "synth.ys"], work)
    statistics = json.loads((work / "cells.json").read_text())
    return resources_of(statistics["modules"][f"\\{top}"]["num_cells_by_type"], FAMILIES[family])
