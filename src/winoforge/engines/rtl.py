"""The `rtl:<layer>` and `core` tasks. Logic and trained values go into separate folders."""

import json
import shutil
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import TypedDict

from winoforge.engines.identity import logic_digest, write_identity
from winoforge.engines.rtl_files import layer_kernels, link_kernels
from winoforge.ir.bundle import Arrays
from winoforge.kernels.design import Design, load_layer
from winoforge.kernels.loading import Loading
from winoforge.kernels.sources import Instance
from winoforge.pipeline.layout import Pipeline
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
    write_core(Pipeline.load(job.inputs["pipeline"]), own)
    parts = [folder for role, folder in job.inputs.items() if role not in ("pipeline", "network")]
    whole = job.output("build/rtl")
    gather([own, *parts], whole)
    write_identity(whole, whole.glob("*.mem"), job.inputs.get("network"), logic_digest([whole]))


def write_layer(design: Design, arrays: Arrays, logic: Path, contents: Path) -> None:
    contents.mkdir(parents=True, exist_ok=True)
    kernel, listed = design.kernel, []
    for port, words in kernel.built_in(arrays):
        text = "\n".join(port.hex_words(words)) + "\n"
        for file in port.files(design.id):
            (contents / file).write_text(text, "ascii")
            listed.append(RomFile(file=file, width=port.width, depth=port.depth))
    body, top = kernel.rtl(design), logic / f"wf_layer_{design.id}.sv"
    instances = [_on_the_bus(instance, kernel.loading) for instance in body.instances]
    render("rtl/wf_layer.sv.j2", top, design=design, kernel=kernel, body=body, instances=instances)
    (logic / "roms.json").write_text(json.dumps(listed, indent=1) + "\n", "utf-8")
    _copy(layer_kernels(body, bool(design.loaded_bytes)), logic)


def write_core(pipeline: Pipeline, folder: Path) -> None:
    sources = (None, *(design.id for design in pipeline.designs))
    leaving = {
        source: [index for index, link in enumerate(pipeline.links) if link.source == source]
        for source in sources
    }
    render("rtl/wf_core.sv.j2", folder / "wf_core.sv", pipeline=pipeline, leaving=leaving)
    _copy(link_kernels(bool(pipeline.loaded)), folder)


def gather(parts: Iterable[Path], folder: Path) -> list[str]:
    """Copies the sources and ROM files of `parts` into one flat folder, listed in its core.f."""
    folder.mkdir(parents=True, exist_ok=True)
    for part in parts:
        _copy([*part.glob("*.sv"), *part.glob("*.mem")], folder)
    sources = sorted(file.name for file in folder.glob("*.sv"))
    (folder / "core.f").write_text("".join(f"{name}\n" for name in sources), "utf-8")
    return sources


def _on_the_bus(instance: Instance, loading: Loading | None) -> Instance:
    """A module that takes its values from the bus has no files. Without a bus, its port is idle."""
    if instance.ports.get("load") != "load":
        return instance
    if not loading:
        return replace(instance, ports=instance.ports | {"load": "1'b0"})
    kept = {name: value for name, value in instance.parameters.items() if not name.endswith("FILE")}
    return replace(instance, parameters=kept | {"LOAD_BITS": loading.bus_bits})


def _copy(files: Iterable[Path], folder: Path) -> None:
    for file in files:
        shutil.copyfile(file, folder / file.name)
