"""The shell's folder: its sources, the register constants, the tops and the C header."""

import shutil
from pathlib import Path

from winoforge.links.shell import Shell
from winoforge.links.shell_files import HEADER, PACKAGE, TOPS, shell_sources
from winoforge.links.weights_check import WeightsCheck, weights_check
from winoforge.pipeline.layout import Pipeline
from winoforge.render import render
from winoforge.runner.job import Job
from winoforge.runtime import registers


def write_shell(folder: Path, shell: Shell, weights: WeightsCheck | None = None) -> None:
    """`shell.f` lists the sources of every top, in an order in which they can be read."""
    listed = registers.registers_of(loadable=True)
    render(f"shell/{PACKAGE}.j2", folder / PACKAGE, map=registers, listed=listed)
    sources = shell_sources()
    for source in sources:
        shutil.copyfile(source, folder / source.name)
    for top in TOPS:
        render(f"shell/{top}.j2", folder / top, shell=shell, weights=weights)
    names = [PACKAGE, *(source.name for source in sources), *TOPS]
    (folder / "shell.f").write_text("".join(f"{name}\n" for name in names))
    render(f"shell/{HEADER}.j2", folder / HEADER, map=registers, shell=shell, weights=weights)


def make_regmap(job: Job) -> None:
    pipeline = Pipeline.load(job.inputs["pipeline"])
    write_shell(job.output("build/shell"), Shell.of(pipeline), weights_check(job, pipeline))
