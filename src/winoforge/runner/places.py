"""Where the runner keeps things, and how a small file is written so that it is never half done."""

import contextlib
import hashlib
import json
import os
from pathlib import Path
from typing import Any

BUILD = "build"
STATE = ".winoforge"  # in the project: records, logs and work folders; safe to delete


def cache_folder() -> Path:
    """A subfolder of our own, so that pruning is safe wherever WINOFORGE_CACHE points."""
    user = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache")
    return (
        Path(os.environ.get("WINOFORGE_CACHE") or user / "winoforge").expanduser().absolute() / "v1"
    )


def partial_beside(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path.with_name(f".{os.urandom(8).hex()}.partial")


def write_atomically(path: Path, content: bytes) -> None:
    partial = partial_beside(path)
    try:
        partial.write_bytes(content)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_sealed(path: Path, content: dict[str, Any]) -> None:
    """JSON on one line, after a line with its SHA-256."""
    body = json.dumps(content).encode()
    write_atomically(path, hashlib.sha256(body).hexdigest().encode() + b"\n" + body)


def read_sealed(path: Path) -> dict[str, Any]:
    """Empty if the file is missing or damaged: all that is kept like this can be made again."""
    try:
        seal, _, body = path.read_bytes().partition(b"\n")
    except OSError:
        return {}
    return dict(json.loads(body)) if seal == hashlib.sha256(body).hexdigest().encode() else {}


def write_memo(path: Path, memo: dict[str, Any]) -> None:
    """A memo only saves time, so failing to write it is no error."""
    with contextlib.suppress(OSError):
        write_sealed(path, memo)
