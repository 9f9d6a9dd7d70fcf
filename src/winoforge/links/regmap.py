"""The shell's folder: its sources, the register constants, the two tops and the C header."""

from __future__ import annotations

import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from winoforge.host import registers
from winoforge.host.layout import Record
from winoforge.pipeline.layout import Port
from winoforge.pipeline.model import Plan
from winoforge.render import render
from winoforge.resources import RTL_SRC

if TYPE_CHECKING:
    from winoforge.runner.job import Job

MIN_BUS_BITS = 64
MAX_BUS_BITS = 1024  # the widest that AXI4 allows
CYCLES_PER_WRITE = 8  # a fair allowance for a one-word burst through an interconnect
# The core's folder has these too.
SHARED_KERNELS = ("wf_counter.sv", "wf_fifo.sv", "wf_ram.sv", "wf_rom.sv")
TOPS = ("wf_shell_top.v", "wf_shell_stream_top.v")


@dataclass(frozen=True)
class Shell:
    """All that the shell's logic depends on."""

    input: Port
    output: Port
    bus_bits: int

    @classmethod
    def of(cls, plan: Plan) -> Shell:
        """The narrowest bus that fills an input beat every cycle and keeps up with the scores."""
        score_bits = plan.output.values * plan.output.field_bits
        needed = max(plan.input.bits, score_bits * CYCLES_PER_WRITE // plan.cycles_per_image)
        bits = 1 << (needed - 1).bit_length()
        return cls(plan.input, plan.output, min(max(bits, MIN_BUS_BITS), MAX_BUS_BITS))

    @property
    def image(self) -> Record:
        return Record(self.input.values, self.input.field_bits, self.bus_bits // 8)

    @property
    def scores(self) -> Record:
        return Record(self.output.values, self.output.field_bits, self.bus_bits // 8)


def write_shell(folder: Path, shell: Shell) -> None:
    """`shell.f` lists the sources of both tops, in an order in which they can be read."""
    render("shell/wf_shell_pkg.sv.j2", folder / "wf_shell_pkg.sv", map=registers)
    sources = [RTL_SRC / name for name in SHARED_KERNELS] + sorted(RTL_SRC.glob("shell/*.sv"))
    for source in sources:
        shutil.copyfile(source, folder / source.name)
    for top in TOPS:
        render(f"shell/{top}.j2", folder / top, shell=shell)
    names = ["wf_shell_pkg.sv", *(source.name for source in sources), *TOPS]
    (folder / "shell.f").write_text("".join(f"{name}\n" for name in names))
    write_header(folder, shell)


def write_header(folder: Path, shell: Shell) -> None:
    render("shell/wf_registers.h.j2", folder / "wf_registers.h", map=registers, shell=shell)


def make_regmap(job: Job) -> None:
    write_shell(job.output("build/shell"), Shell.of(Plan.load(job.inputs["plan"])))
