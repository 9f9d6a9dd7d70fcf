"""Tells what winoforge wrote into the cache from whatever else lies there. No link is ours."""

import hashlib
import os
import re
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path

PARTIAL = re.compile(r"\.[0-9a-f]{16}\.partial")  # see `places.partial_beside`
_DIGEST = re.compile(r"[0-9a-f]{64}")


def plain_files(folder: Path) -> list[Path]:
    return [Path(entry) for entry in _entries(folder) if entry.is_file(follow_symlinks=False)]


def plain_folders(folder: Path) -> list[Path]:
    return [Path(entry) for entry in _entries(folder) if entry.is_dir(follow_symlinks=False)]


def looks_sealed(file: Path) -> bool:
    """Spares reading the whole of a large file that is no result."""
    return _begins(file, rb"[0-9a-f]{64}\n\{")


def stored_files(folder: Path) -> Iterator[Path]:
    """By name alone, with the partial ones. `has_its_digest` judges the content."""
    for shelf in plain_folders(folder):
        if re.fullmatch("[0-9a-f]{2}", shelf.name):
            for file in plain_files(shelf):
                stored = _DIGEST.fullmatch(file.name) and file.name.startswith(shelf.name)
                if stored or PARTIAL.fullmatch(file.name):
                    yield file


def has_its_digest(file: Path) -> bool:
    with file.open("rb") as opened:
        return hashlib.file_digest(opened, "sha256").hexdigest() == file.name


def scratch_files(folder: Path) -> list[Path]:
    """By name alone. `is_scratch` judges the content."""
    for name, (inside, _) in _SCRATCH.items():
        if re.fullmatch(name, folder.name):
            files = _below(folder)
            return [file for file in files if re.fullmatch(inside, str(file.relative_to(folder)))]
    return []


def is_scratch(folder: Path, file: Path) -> bool:
    checks = (check for name, (_, check) in _SCRATCH.items() if re.fullmatch(name, folder.name))
    try:
        return next(checks)(file)
    except OSError:
        return False


def _is_decoded_image(file: Path) -> bool:
    content, key = file.read_bytes(), file.parent.name + file.name
    return content[:4] == zlib.crc32(content[4:], zlib.crc32(key.encode())).to_bytes(4)


def _is_precompiled(file: Path) -> bool:
    beginnings = {
        "lock": rb"\Z",
        "crc32": rb"[0-9a-f]{8}( [0-9a-f]{8})*\Z",
        ".h": rb"(//.*\n)+#ifndef WF_",
        ".gch": rb"gpch|CPCH",
    }
    return _begins(file, beginnings[file.suffix or file.name])


def _is_vivados(file: Path) -> bool:
    """Vivado keeps each synthesised cell in a folder named by a hash, with <hash>.xci in it."""
    return (file.parent / f"{file.parent.name}.xci").is_file()


# For each name that `Job.scratch_cache` is given: the paths inside, and a test of their contents.
_SCRATCH: dict[str, tuple[str, Callable[[Path], bool]]] = {
    "images": (r"[0-9a-f]{2}/[0-9a-f]{62}", _is_decoded_image),
    # Only release 0.1 writes this one.
    r"csim-[0-9a-f]{16}": (r"lock|crc32|wf_[a-z]+\.h(\.gch)?", _is_precompiled),
    "vivado-ip": (r"(.*/)?[0-9a-f]{16}/([^/]+\.(xci|dcp|v|vhdl)|stats\.txt)", _is_vivados),
}


def _begins(file: Path, pattern: bytes) -> bool:
    try:
        with file.open("rb") as opened:
            return re.match(pattern, opened.read(4096)) is not None
    except OSError:
        return False


def _below(folder: Path) -> Iterator[Path]:
    yield from plain_files(folder)
    for inner in plain_folders(folder):
        yield from _below(inner)


def _entries(folder: Path) -> list[os.DirEntry[str]]:
    try:
        return list(os.scandir(folder))
    except OSError:
        return []
