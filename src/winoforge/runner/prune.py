"""Measures the cache, and cuts it down by last use. A build that runs meanwhile only misses."""

import contextlib
import fcntl
import os
import time
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from winoforge.runner import ours
from winoforge.runner.cache import Cache, Result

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
    results = _results(cache)
    return Usage(
        len(results),
        _size(results) + _size(ours.stored_files(cache.files)),
        sum(map(_size, _scratch(cache).values())),
    )


def prune(cache: Cache, max_bytes: float, max_age_seconds: float) -> None:
    """Keeps the most recently used results and scratch folders, within both limits."""
    now = time.time()
    results, scratch = _results(cache), _scratch(cache)
    kept: set[str] = set()
    dropped: set[str] = set()
    total = 0
    for used, item in sorted(((_used(item), item) for item in (*results, *scratch)), reverse=True):
        hashes = results[item].hashes() if item in results else set()
        size = _size(scratch.get(item, [item])) + _size(map(cache.file, hashes - kept))
        if now - used < max_age_seconds and total + size <= max_bytes:
            total += size
            kept |= hashes
        elif item in results:
            item.unlink(missing_ok=True)
            dropped |= hashes
        else:
            _remove_unless_in_use(item, scratch[item])

    partials = [f for f in ours.plain_files(cache.results) if ours.PARTIAL.fullmatch(f.name)]
    for file in (*partials, *ours.stored_files(cache.files)):
        abandoned = now - _used(file) > GRACE_SECONDS
        if ours.PARTIAL.fullmatch(file.name):
            if abandoned:
                file.unlink(missing_ok=True)
        elif file.name in kept:
            continue
        elif file.name in dropped or abandoned or total + _size([file]) > max_bytes:
            with contextlib.suppress(FileNotFoundError, PermissionError):
                if ours.has_its_digest(file):
                    file.unlink()
        else:
            total += _size([file])


def _results(cache: Cache) -> dict[Path, Result]:
    sealed = filter(ours.looks_sealed, ours.plain_files(cache.results))
    return {file: result for file in sealed if (result := cache.find(file.name))}


def _scratch(cache: Cache) -> dict[Path, list[Path]]:
    folders = ours.plain_folders(cache.folder / "scratch")
    return {folder: files for folder in folders if (files := ours.scratch_files(folder))}


def _remove_unless_in_use(folder: Path, files: list[Path]) -> None:
    """`Job.scratch_cache` holds a shared lock for as long as its task runs."""
    with contextlib.suppress(FileNotFoundError), contextlib.ExitStack() as stack:
        handle = os.open(folder, os.O_RDONLY)
        stack.callback(os.close, handle)
        try:
            fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return
        except OSError:
            pass  # NFS cannot lock a folder
        doomed = [file for file in files if ours.is_scratch(folder, file)]
        for file in doomed:
            file.unlink(missing_ok=True)
        emptied = {up for file in doomed for up in file.parents if up.is_relative_to(folder)}
        for inner in sorted(emptied, reverse=True):
            with contextlib.suppress(OSError):  # it still holds something that is not ours
                inner.rmdir()


def _used(path: Path) -> float:
    try:
        return path.stat().st_mtime
    except FileNotFoundError:
        return 0


def _size(files: Iterable[Path]) -> int:
    total = 0
    for file in files:
        with contextlib.suppress(OSError):
            total += file.stat().st_size
    return total
