"""An array's shell and identity. Neither depends on a network."""

import shutil
from pathlib import Path

from winoforge.array.logic import Logic
from winoforge.links.identity import logic_identity, write_identity
from winoforge.links.shell_files import ARRAY_TOPS, HEADER, PACKAGE, array_shell_sources
from winoforge.render import render
from winoforge.runner.job import Job
from winoforge.runtime import registers
from winoforge.runtime.array import registers as array_registers
from winoforge.runtime.array.shape import ArrayShape


def make_regmap(job: Job) -> None:
    write_array_shell(job.output("build/shell"), Logic.load(job.inputs["logic"]).shape)


def make_identity(job: Job) -> None:
    identity = logic_identity(job.inputs["logic"], job.inputs["rtl"])
    write_identity(job.output("build/identity.mem"), identity)


def write_array_shell(folder: Path, shape: ArrayShape) -> None:
    """`shell.f` lists its sources, which are to be read after the core's."""
    listed = (*registers.registers_of(loadable=True), *array_registers.OWN)
    render(f"shell/{PACKAGE}.j2", folder / PACKAGE, map=registers, listed=listed)
    sources = array_shell_sources()
    for source in sources:
        shutil.copyfile(source, folder / source.name)
    for top, watches_memory in ARRAY_TOPS.items():
        facts = {"top": top, "watches_memory": watches_memory, "word_bits": 8 * shape.word_bytes}
        render("array_shell/wf_array_top.v.j2", folder / f"{top}.v", None, **facts)
    names = [PACKAGE, *(source.name for source in sources), *(f"{top}.v" for top in ARRAY_TOPS)]
    (folder / "shell.f").write_text("".join(f"{name}\n" for name in names))
    maps = {"map": registers, "array_map": array_registers}
    render(f"array_shell/{HEADER}.j2", folder / HEADER, None, shape=shape, **maps)
