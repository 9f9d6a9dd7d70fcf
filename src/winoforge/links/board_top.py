"""A serial board's top: the link, and any PLL, around the core. It holds no trained value."""

import json
import re
import shutil
from pathlib import Path

from winoforge.links.clock import Clock
from winoforge.links.serial import Serial
from winoforge.links.uart_files import top_file, top_sources, top_template
from winoforge.links.weights_check import WeightsCheck, weights_check
from winoforge.pipeline.layout import Pipeline, Port
from winoforge.render import render
from winoforge.runner.job import Job

IDENTITY_ROM = {"file": "identity.mem", "width": 32, "depth": 4}


def held_pins(constraints: str) -> dict[str, bool]:
    """The ports that only keep a pin at a level, and whether each is driven.

    The constraints name them: `held_*` is an input, for its pull resistor, and `high_*` gives a 1.
    """
    ports = re.findall(r'"((?:held|high)_\w+)"', re.sub(r"(#|//).*", "", constraints), re.ASCII)
    return {port: port.startswith("high_") for port in ports}


def copy_sources(folder: Path, sources: list[Path], generated: list[str]) -> None:
    """top.f lists them all."""
    for source in sources:
        shutil.copyfile(source, folder / source.name)
    names = [*(source.name for source in sources), *generated]
    (folder / "top.f").write_text("".join(f"{name}\n" for name in names))


def write_top(
    folder: Path,
    input: Port,
    output: Port,
    clock: Clock,
    constraints: str = "",
    serial: Serial | None = None,
    weights: WeightsCheck | None = None,
) -> None:
    render(
        top_template(clock),
        folder / top_file(clock),
        input=input,
        output=output,
        clock=clock,
        held=held_pins(constraints),
        serial=serial or Serial(),
        weights=weights,
    )
    copy_sources(folder, top_sources(clock), [top_file(clock)])
    (folder / "roms.json").write_text(json.dumps([IDENTITY_ROM], indent=2) + "\n")


def make_top(job: Job) -> None:
    params, pipeline = job.params, Pipeline.load(job.inputs["pipeline"])
    folder = job.output(f"build/{params['board']}/top")
    clock = Clock.model_validate(params["clock"])
    serial = Serial.model_validate(params["serial"])
    ports, weights = (pipeline.input, pipeline.output), weights_check(job, pipeline)
    write_top(folder, *ports, clock, params["constraints"], serial, weights)
    (folder / f"board{params['suffix']}").write_text(params["constraints"], encoding="utf-8")
