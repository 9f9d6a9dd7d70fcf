"""The `verilate` task: the core as a program. It reads its ROMs when it starts, so new weights
need no new program."""

import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from winoforge.engines.identity import LAYOUT, logic_digest, write_identity
from winoforge.engines.rtl import gather
from winoforge.pipeline.layout import Pipeline
from winoforge.render import render
from winoforge.resources import RTL_SRC
from winoforge.runner.cache import Cache, Result
from winoforge.runner.digests import digest_of, listing_of
from winoforge.runner.job import Job
from winoforge.runner.places import cache_folder

BENCH = RTL_SRC / "sim" / "bench.cpp"
PROGRAM = Path("sim", "wf_sim")  # under build/
FLAGS = ("-std=c++17", "-w", "-DVL_TIME_CONTEXT", "-DVL_USER_STOP")
# Nothing catches an exception, and the code to clean up after one slows the compiler.
MODEL_FLAGS = ("-fno-exceptions", "-fno-asynchronous-unwind-tables", "-fno-gcse")
LIBRARY = "verilated.o"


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
    (job.work / "bench.cpp").write_bytes(bench.read_bytes())

    # One translation unit, so that Verilator's headers are parsed once and not once a file.
    # The bench comes first, because it ends in macros that apply to the model.
    model = sorted((job.work / "model").glob("*.cpp"))
    start_up = [file for file in model if file.stem.endswith("Slow")]
    lines = [
        '#include "bench.cpp"',
        *(f'#include "{file.name}"' for file in model if file not in start_up),
        '#pragma GCC optimize "O0"',
        *(f'#include "{file.name}"' for file in start_up),
    ]
    (job.work / "all.cpp").write_text("\n".join(lines) + "\n")

    job.progress("g++")
    include = include_folder(job)
    _make_library(job, include)
    flags = [*common_flags(include), *MODEL_FLAGS, f"-O{level}", *["-DWF_LOADED"] * loaded]
    job.run("g++", [*flags, "-Imodel", "all.cpp", LIBRARY, "-pthread", "-s", "-o", program])


def include_folder(job: Job) -> Path:
    return Path(job.run("verilator", ["--getenv", "VERILATOR_ROOT"]).strip()) / "include"


def common_flags(include: Path) -> list[str | Path]:
    return [*FLAGS, "-isystem", include, "-isystem", include / "vltstd"]


def _make_library(job: Job, include: Path) -> None:
    """Verilator's own code takes longer to compile than a small core, so designs share it."""
    cache = Cache(cache_folder())
    key = digest_of([LIBRARY, FLAGS, job.tool("g++").version, listing_of(include)])
    if cache.restore(key, [LIBRARY], job.work):
        return
    sources: list[str | Path] = ["-include", "verilated.cpp", include / "verilated_threads.cpp"]
    job.run("g++", [*common_flags(include), "-c", *sources, "-o", LIBRARY])
    with suppress(OSError):  # the build says so if the cache cannot be written
        cache.store(key, Result({LIBRARY: listing_of(job.work / LIBRARY)}, []), job.work)
