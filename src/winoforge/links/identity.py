"""The build identity: 128 bits by which the host knows that a bitstream is the one it expects."""

import hashlib
import struct
from pathlib import Path

from winoforge.engines.identity import logic_digest
from winoforge.links.shell import Shell
from winoforge.pipeline.layout import Pipeline
from winoforge.runner.job import Job


def build_identity(quantized: Path, shell: Shell) -> bytes:
    """Covers what the host relies on: the integer network, and how its data lies in memory.

    Bitstreams that differ only in their plan give the same scores, and may share an identity.
    """
    with quantized.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256")
    digest.update(struct.pack("<2Q", shell.image.stride, shell.scores.stride))
    return digest.digest()[:16]


def logic_identity(layout: Path, rtl: Path) -> bytes:
    """For loadable weights, and an array. It covers the sources, which say what the bytes mean."""
    return hashlib.sha256(layout.read_bytes() + logic_digest([rtl]).encode()).digest()[:16]


def read_identity(path: Path) -> bytes:
    return struct.pack("<4I", *(int(word, 16) for word in path.read_text().split()))


def write_identity(path: Path, identity: bytes) -> None:
    path.write_text("".join(f"{word:08x}\n" for word in struct.unpack("<4I", identity)))


def make_identity(job: Job) -> None:
    pipeline = Pipeline.load(job.inputs["pipeline"])
    if pipeline.loaded:
        identity = logic_identity(job.inputs["pipeline"], job.inputs["rtl"])
    else:
        identity = build_identity(job.inputs["quantized"], Shell.of(pipeline))
    write_identity(job.output("build/identity.mem"), identity)
