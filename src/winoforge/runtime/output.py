"""Writes a file for the user, so that a failure leaves the earlier one as it was."""

from __future__ import annotations

import os
import stat
from contextlib import suppress
from pathlib import Path

from winoforge.runtime.errors import WinoforgeError


def can_write(path: Path) -> bool:
    if path.is_dir() or (path.exists() and not os.access(path, os.W_OK)):
        return False
    folder = Path(os.path.realpath(path)).parent
    return _is_stream(path) or (folder.is_dir() and os.access(folder, os.W_OK))


def write_output(path: Path, content: bytes) -> None:
    """A symbolic link stays, and the file that it leads to is replaced."""
    try:
        if _is_stream(path):
            descriptor = _descriptor(path)
            with (
                path.open("wb")
                if descriptor is None
                else os.fdopen(os.dup(descriptor), "wb") as stream
            ):
                stream.write(content)
        else:
            _replace(Path(os.path.realpath(path)), content)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise WinoforgeError(f"{path}: cannot be written ({error.strerror}).") from error


def _replace(target: Path, content: bytes) -> None:
    partial = target.with_name(f".{os.urandom(8).hex()}.partial")
    try:
        with partial.open("xb") as file:
            with suppress(FileNotFoundError):
                earlier = target.stat()
                for owner in ((-1, earlier.st_gid), (earlier.st_uid, -1)):
                    with suppress(OSError):  # not everyone may give a file away
                        os.fchown(file.fileno(), *owner)
                os.fchmod(file.fileno(), stat.S_IMODE(earlier.st_mode))
            file.write(content)
            file.flush()
            os.fsync(file.fileno())  # a full disk may show only here
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def _is_stream(path: Path) -> bool:
    """A device, a pipe, or a file that the caller holds open. A rename would miss its reader."""
    return path.exists() and (not path.is_file() or _descriptor(path) is not None)


def _descriptor(path: Path) -> int | None:
    """The number behind a name such as /dev/stdout or /dev/fd/3. `path` must exist."""
    while path.parent.resolve() != Path("/dev/fd").resolve():
        if not path.is_symlink():
            return None
        path = path.parent / path.readlink()
    return int(path.name)
