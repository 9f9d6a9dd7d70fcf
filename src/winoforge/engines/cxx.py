"""Compiles the C++ engine with g++, against our stand-ins for AMD's headers."""

from collections.abc import Iterable
from pathlib import Path

from winoforge.resources import HLS_SRC
from winoforge.runner.job import Job

SIM = HLS_SRC / "sim"
TYPES = SIM / "types"  # ap_int.h and hls_stream.h
# -O1 compiles in half the time of -O2 and runs nearly as fast.
FLAGS = ("-std=c++14", "-O1", "-pipe")


def compile_layer(job: Job) -> None:
    """The `compile:<layer>` task."""
    target = job.output(f"build/layers/{job.params['id']}/csim.o")
    compile_source(job, job.inputs["sources"] / "simulate.cpp", target)


def compile_source(job: Job, source: Path, target: Path) -> None:
    flags: list[str | Path] = [*FLAGS, "-isystem", TYPES, "-include", SIM / "wf_sim.h"]
    job.run("g++", [*flags, "-c", source.name, "-o", target], source.parent)


def link(job: Job, objects: Iterable[Path], program: Path) -> None:
    job.run("g++", [*FLAGS, "-s", "main.cpp", "queue.cpp", *objects, "-o", program], SIM)
