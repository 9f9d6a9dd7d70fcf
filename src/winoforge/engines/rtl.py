"""The `rtl:<layer>` and `core` tasks. Logic and trained values go into separate folders."""

import json
import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import TypedDict

from winoforge.engines.roms import roms
from winoforge.engines.rtl_files import arithmetic_module, layer_kernels, link_kernels
from winoforge.engines.rtl_parameters import (
    kernel_parameters,
    raster_parameters,
    rom_file,
    window_parameters,
)
from winoforge.ir.bundle import Arrays
from winoforge.pipeline.design import Design, load_layer
from winoforge.pipeline.model import Plan
from winoforge.pipeline.stages import WINDOWED, Stages
from winoforge.pipeline.winograd import WINOGRAD
from winoforge.render import render
from winoforge.runner.job import Job


class RomFile(TypedDict):
    file: str
    width: int
    depth: int


def layer(job: Job) -> None:
    design, arrays = load_layer(job.inputs["layer"])
    folder = Path("build/layers", design.id)
    write_layer(design, arrays, job.output(folder / "rtl"), job.output(folder / "rom"))


def core(job: Job) -> None:
    own = job.output("build/core")
    write_core(Plan.load(job.inputs["plan"]), own)
    parts = [folder for role, folder in job.inputs.items() if role != "plan"]
    gather([own, *parts], job.output("build/rtl"))


def write_layer(design: Design, arrays: Arrays, logic: Path, contents: Path) -> None:
    contents.mkdir(parents=True, exist_ok=True)
    listed = []
    for name, rom in roms(design, arrays).items():
        text = "\n".join(rom.hex_words()) + "\n"
        # Each lane's table is a file of its own, since ROMs are told apart by file after routing.
        copies = [f"table{n}" for n in range(design.unroll.channels)] if name == "table" else [name]
        for file in (rom_file(design, copy) for copy in copies):
            (contents / file).write_text(text, "ascii")
            listed.append(RomFile(file=file, width=rom.shape.width, depth=rom.shape.depth))
    render(
        "rtl/wf_layer.sv.j2",
        logic / f"wf_layer_{design.id}.sv",
        design=design,
        stages=Stages.of(design),
        module=arithmetic_module(design.algorithm),
        kernel=kernel_parameters(design),
        window=window_parameters(design) if design.algorithm in WINDOWED else None,
        raster=raster_parameters(design) if design.algorithm in WINOGRAD else None,
        roms=listed,
    )
    (logic / "roms.json").write_text(json.dumps(listed, indent=1) + "\n", "utf-8")
    _copy(layer_kernels(design.algorithm), logic)


def write_core(plan: Plan, folder: Path) -> None:
    sources = (None, *(layer.id for layer in plan.layers))
    leaving = {
        source: [index for index, link in enumerate(plan.links) if link.source == source]
        for source in sources
    }
    render("rtl/wf_core.sv.j2", folder / "wf_core.sv", plan=plan, leaving=leaving)
    _copy(link_kernels(), folder)


def gather(parts: Iterable[Path], folder: Path) -> list[str]:
    """Copies the sources and ROM files of `parts` into one flat folder, listed in its core.f."""
    folder.mkdir(parents=True, exist_ok=True)
    for part in parts:
        _copy([*part.glob("*.sv"), *part.glob("*.mem")], folder)
    sources = sorted(file.name for file in folder.glob("*.sv"))
    (folder / "core.f").write_text("".join(f"{name}\n" for name in sources), "utf-8")
    return sources


def _copy(files: Iterable[Path], folder: Path) -> None:
    for file in files:
        shutil.copyfile(file, folder / file.name)
