"""The `program:<board>` stage: loads a bitstream into the FPGA. It is lost at power-off."""

import importlib.util

from winoforge.errors import WinoforgeError
from winoforge.runner.job import Job


def over_jtag(job: Job) -> None:
    job.run("openFPGALoader", ["-b", job.params["loader_name"], job.inputs["bitstream"]])
    if job.params["afterwards"]:
        job.warn(job.params["afterwards"])


def as_overlay(job: Job) -> None:
    """JTAG would leave Linux's clocks and bus bridges as they were, so PYNQ has to do it."""
    board = job.params["board"]
    if importlib.util.find_spec("pynq") is None:
        raise WinoforgeError(
            f"{board}: an overlay is loaded by the board itself. Copy build/{board}/deploy/ to "
            "it and run `python3 run.py selftest` there, which loads it."
        )
    import pynq

    pynq.PL.reset()  # or PYNQ may use the description of an earlier design.bit
    pynq.Overlay(str(job.inputs["bitstream"]))
