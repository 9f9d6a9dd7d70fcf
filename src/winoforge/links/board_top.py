"""`wf_board` for an ECP5: PLL, reset and serial link around the core. It holds no trained value."""

import json
import shutil
from pathlib import Path

from winoforge.links.ecp5_clock import Clock, clock_for
from winoforge.links.identity import ROM
from winoforge.pipeline.layout import Port
from winoforge.pipeline.model import Plan
from winoforge.render import render
from winoforge.resources import RTL_SRC
from winoforge.runner.job import Job


def write_top(folder: Path, input: Port, output: Port, clock: Clock) -> None:
    render("shell/wf_board.sv.j2", folder / "wf_board.sv", input=input, output=output, clock=clock)
    sources = [
        RTL_SRC / "wf_rom.sv",
        RTL_SRC / "shell" / "wf_repack.sv",
        *sorted(RTL_SRC.glob("ulx3s/*.sv")),
    ]
    for source in sources:
        shutil.copyfile(source, folder / source.name)
    names = [*(source.name for source in sources), "wf_board.sv"]
    (folder / "top.f").write_text("".join(f"{name}\n" for name in names))
    (folder / "roms.json").write_text(json.dumps([ROM], indent=2) + "\n")


def make_top(job: Job) -> None:
    board, plan = job.params["board"], Plan.load(job.inputs["plan"])
    folder = job.output(f"build/{board}/top")
    write_top(folder, plan.input, plan.output, clock_for(board, job.params["clock_mhz"]))
    (folder / "board.lpf").write_text(job.params["constraints"], encoding="utf-8")
