"""A serial board's top for an array: the link, the SDRAM's controller and the PLL."""

import shutil
from pathlib import Path

from winoforge.array.logic import Logic
from winoforge.links.board_top import copy_sources, held_pins
from winoforge.links.clock import Clock
from winoforge.links.litedram import controller_verilog
from winoforge.links.serial import SDRAM_MEGABYTES, Serial
from winoforge.links.uart_files import ARRAY_TEMPLATE, array_top_sources, top_file
from winoforge.pipeline.layout import Port
from winoforge.render import render
from winoforge.runner.job import Job

CONTROLLER = "wf_litedram.v"
_WORDS = Port(values=4, lanes=4, field_bits=8)  # the link's streams, both ways


def write_array_top(
    folder: Path, word_bytes: int, clock: Clock, chip: str, constraints: str, serial: Serial
) -> None:
    """Its sources are to be read after those of the core and of the array's shell."""
    render(
        ARRAY_TEMPLATE,
        folder / top_file(clock),
        input=_WORDS,
        output=_WORDS,
        clock=clock,
        held=held_pins(constraints),
        serial=serial,
        weights=None,
        word_bits=8 * word_bytes,
        address_bits=(SDRAM_MEGABYTES[chip] << 19).bit_length() - 1,
    )
    (folder / CONTROLLER).write_text(controller_verilog(chip, clock.mhz))
    copy_sources(folder, array_top_sources(clock), [CONTROLLER, top_file(clock)])


def make_array_top(job: Job) -> None:
    params, shape = job.params, Logic.load(job.inputs["logic"]).shape
    folder = job.output(f"build/{params['board']}/top")
    clock, serial = Clock.model_validate(params["clock"]), Serial.model_validate(params["serial"])
    write_array_top(folder, shape.word_bytes, clock, params["chip"], params["constraints"], serial)
    # It changes only with the logic, so it is routed as it is, and no ROM is replaced afterwards.
    shutil.copyfile(job.inputs["identity"], folder / "identity.mem")
    (folder / f"board{params['suffix']}").write_text(params["constraints"], encoding="utf-8")
