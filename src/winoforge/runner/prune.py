"""Measures the cache, and cuts it down by last use. A build that runs meanwhile only misses."""

import contextlib
import fcntl
import os
import shutil
import time
from dataclasses import dataclass
from pathlib import Path

from winoforge.runner.cache import Cache

# A file that no entry names may belong to a result that another build is storing right now.
GRACE_SECONDS = 3600


@dataclass(frozen=True)
class Usage:
    results: int
    result_bytes: int
    scratch_bytes: int  # what only saves time within a task, such as decoded images

    @property
    def total(self) -> int:
        return self.result_bytes + self.scratch_bytes


def usage(cache: Cache) -> Usage:
    return Usage(
        len(list(cache.results.glob("[!.]*"))),
        _size(cache.results) + _size(cache.files),
        _size(cache.folder / "scratch"),
    )


def prune(cache: Cache, max_bytes: float, max_age_seconds: float) -> None:
    """Keeps the most recently used results and scratch folders, within both limits."""
    now = time.time()
    items = [*cache.results.glob("*"), *(cache.folder / "scratch").glob("*")]
    kept: set[str] = set()
    dropped: set[str] = set()
    total = 0
    for used, item in sorted(((_used(item), item) for item in items), reverse=True):
        result = None if item.is_dir() else cache.find(item.name)
        if not (result or item.is_dir()):
            if item.suffix != ".partial" or now - used > GRACE_SECONDS:
                item.unlink(missing_ok=True)
            continue
        hashes = result.hashes() if result else set()
        size = _size(item) + sum(_size(cache.file(digest)) for digest in hashes - kept)
        if now - used < max_age_seconds and total + size <= max_bytes:
            total += size
            kept |= hashes
        elif result:
            item.unlink(missing_ok=True)
            dropped |= hashes
        else:
            _remove_unless_in_use(item)
    for file in cache.files.glob("*/*"):
        if file.name in kept:
            continue
        if (
            file.name in dropped
            or now - _used(file) > GRACE_SECONDS
            or total + _size(file) > max_bytes
        ):
            file.unlink(missing_ok=True)
        else:
            total += _size(file)


def _remove_unless_in_use(folder: Path) -> None:
    """`Job.scratch_cache` holds a shared lock for as long as its task runs."""
    with contextlib.suppress(FileNotFoundError):
        handle = os.open(folder, os.O_RDONLY)
        try:
            fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return
        except OSError:
            pass  # NFS cannot lock a folder
        finally:
            os.close(handle)
        shutil.rmtree(folder)


def _used(path: Path) -> float:
    try:
        return path.stat().st_mtime
    except FileNotFoundError:
        return 0


def _size(path: Path) -> int:
    try:
        return sum(map(_size, path.iterdir())) if path.is_dir() else path.stat().st_size
    except FileNotFoundError:
        return 0
