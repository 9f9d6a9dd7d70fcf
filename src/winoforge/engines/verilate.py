"""The `verilate` task: the core as a program. It reads its ROMs when it starts, so new weights
need no new program."""

import shutil
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from winoforge.engines.identity import LAYOUT, logic_digest, write_identity
from winoforge.engines.rtl import gather
from winoforge.pipeline.layout import Pipeline
from winoforge.render import render
from winoforge.resources import RTL_SRC
from winoforge.runner.job import Job

BENCH = RTL_SRC / "sim" / "bench.cpp"
PROGRAM = Path("sim", "wf_sim")  # under build/


def verilate(job: Job) -> None:
    parts = [folder for role, folder in job.inputs.items() if role != "pipeline"]
    pipeline = Pipeline.load(job.inputs["pipeline"])
    # Each Verilator release warns of other things, and `sim` checks every bit in any case.
    program = job.output("build" / PROGRAM)
    build_core(job, pipeline, parts, program, lint=False)
    layout = shutil.copyfile(job.inputs["pipeline"], program.with_name(LAYOUT))
    write_identity(program.parent, [program, layout], logic=logic_digest(parts))


def build_core(
    job: Job,
    pipeline: Pipeline,
    parts: Sequence[Path],
    program: Path,
    level: int = 1,
    lint: bool = True,
) -> None:
    sources = gather(parts, job.work)
    render("rtl/wf_probe.sv.j2", job.work / "wf_probe.sv", pipeline=pipeline)
    build_bench(job, [*sources, "wf_probe.sv"], program, level, lint, bool(pipeline.loaded))


def build_bench(
    job: Job,
    sources: Sequence[str],
    program: Path,
    level: int = 1,
    lint: bool = True,
    loaded: bool = False,
    bench: Path = BENCH,
    top: str = "wf_probe",
) -> None:
    """`sources` lie in the job's work folder. `level` is g++'s -O.
    With `lint`, any warning is an error. With `loaded`, the top has the port `weights`.

    g++ is called directly, since Verilator's makefiles refuse a folder with a space in its path.
    """
    job.progress("Verilator")
    warnings = "-Wall" if lint else "-Wno-fatal"
    options = ["--cc", "--assert", warnings, "-O3", "--x-assign", "fast", "--unroll-count", "65536"]
    job.run("verilator", [*options, "--top-module", top, "--Mdir", "model", *sources])
    include = Path(job.run("verilator", ["--getenv", "VERILATOR_ROOT"]).strip()) / "include"
    (job.work / "bench.cpp").write_bytes(bench.read_bytes())

    # Two translation units, so that Verilator's headers are parsed twice and not once a file.
    # The bench comes first, because it ends in macros that apply to the model.
    model = sorted(file.relative_to(job.work) for file in (job.work / "model").glob("*.cpp"))
    start_up = [file for file in model if file.stem.endswith("Slow")]
    units: dict[str, tuple[str, list[Path]]] = {
        "hot.o": (
            f"-O{level}",
            [Path("bench.cpp"), *(file for file in model if file not in start_up)],
        ),
        "cold.o": (
            "-O0",
            [include / "verilated.cpp", include / "verilated_threads.cpp", *start_up],
        ),
    }

    def compile_unit(name: str) -> None:
        optimisation, files = units[name]
        paths: list[str | Path] = ["-Imodel", "-isystem", include, "-isystem", include / "vltstd"]
        flags = [
            "-std=c++17",
            "-w",
            "-fno-gcse",
            "-DVL_TIME_CONTEXT",
            "-DVL_USER_STOP",
            *["-DWF_LOADED"] * loaded,
            optimisation,
        ]
        included: list[str | Path] = [part for file in files[:-1] for part in ("-include", file)]
        job.run("g++", [*flags, *paths, *included, "-c", files[-1], "-o", name])

    job.progress("g++")
    with ThreadPoolExecutor(job.threads) as pool:
        list(pool.map(compile_unit, units))
    job.run("g++", [*units, "-pthread", "-s", "-o", program])
