"""What a simulator's folder says of itself, as a bitstream does by its build identity."""

import hashlib
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from winoforge.frozen import Frozen

FILE = "identity.json"
LAYOUT = "pipeline.json"  # beside a simulator's program: the pipeline that it was compiled from


class Identity(Frozen):
    """Each value is a SHA-256."""

    version: Literal[1] = 1
    files: dict[str, str]  # those of the folder that a simulation reads
    network: str | None = None  # quantized.npz, if they hold trained values
    logic: str | None = None  # the SystemVerilog that a program is, or that ROM files are for


def write_identity(
    folder: Path, files: Iterable[Path], network: Path | None = None, logic: str | None = None
) -> None:
    identity = Identity(
        files={file.name: file_digest(file) for file in sorted(files)},
        network=file_digest(network) if network else None,
        logic=logic,
    )
    (folder / FILE).write_text(identity.model_dump_json(indent=1) + "\n", "utf-8")


def checked_identity(folder: Path) -> Identity | None:
    """None for a folder of format 1. A ValueError if one of its files has changed."""
    if folder.is_dir() and not (folder / FILE).exists():
        return None
    identity = Identity.model_validate_json((folder / FILE).read_bytes())
    for name, digest in identity.files.items():
        if file_digest(folder / name) != digest:
            raise ValueError(f"{folder.name}/{name} has changed")
    return identity


def logic_digest(parts: Iterable[Path]) -> str:
    sources = {file.name: file_digest(file) for part in parts for file in part.glob("*.sv")}
    return hashlib.sha256(repr(sorted(sources.items())).encode()).hexdigest()


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
