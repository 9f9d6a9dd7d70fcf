"""Compiles the C++ engine with g++, against AMD's open headers."""

import fcntl
import hashlib
import shutil
import zlib
from collections.abc import Iterable
from importlib.util import find_spec
from pathlib import Path

from winoforge.errors import WinoforgeError
from winoforge.resources import HLS_SRC
from winoforge.runner.job import Job

SIM = HLS_SRC / "sim"
PREFIX = "wf_sim.h"
# -O1 compiles in half the time of -O2 and runs nearly as fast. NDEBUG keeps the headers' absolute
# paths, which their assertions would quote, out of the objects.
FLAGS = ("-std=c++14", "-O1", "-DNDEBUG", "-pipe")


def open_headers() -> Path:
    """Found without importing hls4ml, which is slow. Vitis HLS has its own and rejects these."""
    spec = find_spec("hls4ml")
    if spec and spec.origin:
        folder = Path(spec.origin).parent / "templates/vivado/ap_types"
        if (folder / "ap_int.h").is_file():
            return folder
    raise WinoforgeError(
        "AMD's open ap_int.h was not found. It comes with `pip install 'hls4ml>=1.3.1'`."
    )


def compile_layer(job: Job) -> None:
    """The `compile:<layer>` task."""
    target = job.output(f"build/layers/{job.params['id']}/csim.o")
    compile_source(job, job.inputs["sources"] / "simulate.cpp", target)


def compile_source(job: Job, source: Path, target: Path) -> None:
    flags: list[str | Path] = [*FLAGS, "-isystem", open_headers(), "-include", _precompiled(job)]
    job.run("g++", [*flags, "-c", source.name, "-o", target], source.parent)


def link(job: Job, objects: Iterable[Path], program: Path) -> None:
    job.run("g++", [*FLAGS, "-s", "main.cpp", "queue.cpp", *objects, "-o", program], SIM)


def _precompiled(job: Job) -> Path:
    """The prefix header with its .gch, which saves each layer the parsing of AMD's headers."""
    headers = open_headers()
    key = hashlib.sha256(repr((job.tool("g++"), job.tool("g++").version, FLAGS, headers)).encode())
    for file in sorted([*SIM.glob("*.h"), *headers.rglob("*.h")]):
        key.update(hashlib.sha256(file.read_bytes()).digest())
    folder = job.scratch_cache(f"csim-{key.hexdigest()[:16]}")
    seal = folder / "crc32"
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not seal.is_file() or seal.read_bytes() != _checksum(folder):
            job.progress("compiling AMD's headers, once")
            for file in SIM.glob("*.h"):
                shutil.copyfile(file, folder / file.name)
            job.run("g++", [*FLAGS, "-isystem", headers, "-x", "c++-header", PREFIX], folder)
            seal.write_bytes(_checksum(folder))
    return folder / PREFIX


def _checksum(folder: Path) -> bytes:
    """g++ trusts a .gch, so a damaged or half-written one must be noticed here."""
    return b" ".join(b"%08x" % zlib.crc32(f.read_bytes()) for f in sorted(folder.glob("wf_*")))
