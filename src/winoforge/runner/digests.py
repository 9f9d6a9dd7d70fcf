"""Content hashes of files and folders. Only what `stat` shows to have changed is read again."""

import hashlib
import json
import os
import stat
import time
from collections.abc import Callable, Iterable, Iterator
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

from winoforge.runner.places import STATE, read_sealed, write_memo

MISSING = "missing"
FOLDER = "folder"
EXECUTABLE = "+x"  # follows the hash of a file that may be run
MANY_FILES = 200  # from here on, a folder's hashes are also remembered file by file

# What an output holds: each name in it, "" being the output itself, with a hash or FOLDER.
Listing = dict[str, str]
Entries = list[tuple[str, os.stat_result | None]]


class Seen(NamedTuple):
    digest: str
    # Modification times, summed. They give away an edit that was undone again.
    stamp: int


def digest_of(value: Any) -> str:
    """Of plain JSON values. The order of a mapping counts."""
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()


def listing_of(path: Path) -> Listing:
    return {name: _content(f"{path}{name}", status) for name, status in _entries(path)}


def listing_digest(listing: Listing) -> str:
    """A single file's is its plain SHA-256, which anyone can check."""
    if not listing:
        return MISSING
    return digest_of(listing) if listing.get("") == FOLDER else listing.get("", MISSING)


class Digests:
    def __init__(self, root: Path) -> None:
        self.root = root
        self._folder = root / STATE / "hashes"
        self._known = read_sealed(self._folder / "index.memo")
        self._changed = False
        self._once: dict[Path | tuple[str, ...], Seen] = {}

    def look(self, what: Path | tuple[str, ...]) -> Seen:
        """At a file or folder, or at a tuple of files. Paths are relative to the project."""
        started = time.time_ns()
        if isinstance(what, Path):
            label, base, entries = str(what), str(self.root / what), _entries(self.root / what)
        else:
            label, base = f"list of {what[:1]}", ""
            entries = [(file, _status(file)) for file in _absolute(self.root, what)]
        marks = [_mark(status) for _, status in entries]
        names = [name for name, _ in entries]
        text = "\0".join(names + marks)
        signature = hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()
        stamp = sum(s.st_mtime_ns for _, s in entries if s and not stat.S_ISDIR(s.st_mode))
        match self._known.get(label):
            case [known, str(digest)] if known == signature:
                return Seen(digest, stamp)

        table = self._folder / f"{digest_of(label)[:16]}.memo"
        earlier = read_sealed(table) if len(entries) >= MANY_FILES else {}
        contents, settled = [], {}
        for (name, status), mark in zip(entries, marks, strict=True):
            contents.append(earlier.get(mark + name) or _content(base + name, status))
            if _has_settled(status, started):
                settled[mark + name] = contents[-1]
        if len(entries) >= MANY_FILES:
            write_memo(table, settled)
        if isinstance(what, Path):
            digest = listing_digest(dict(zip(names, contents, strict=True)))
        else:
            digest = digest_of(contents)
        if len(settled) == len(set(names)):
            self._known[label], self._changed = [signature, digest], True
        return Seen(digest, stamp)

    def look_once(self, what: Path | tuple[str, ...]) -> Seen:
        """For a user's data, which is too much to scan twice in a run that has nothing to do."""
        if what not in self._once:
            self._once[what] = self.look(what)
        return self._once[what]

    def save(self) -> None:
        if self._changed:
            write_memo(self._folder / "index.memo", dict(self._known))
            self._changed = False


def _absolute(root: Path, files: Iterable[str]) -> Iterator[str]:
    prefix = f"{root}/"
    return (file if file.startswith("/") else prefix + file for file in files)


def _status(path: str | Path) -> os.stat_result | None:
    try:
        return os.stat(path)  # noqa: PTH116 (a Path for each of 120,000 files doubles the time)
    except (OSError, ValueError):
        return None


def walk(
    folder: Path, skip: Callable[[str], bool] | None = None, strict: bool = False
) -> Iterator[tuple[str, os.DirEntry[str]]]:
    """All below a folder, sorted, with links followed. A name starts with a slash.

    A folder's hash covers just this listing, so whoever reads the folder must list it here too.
    `strict` raises for a folder that cannot be listed.
    """

    def visit(
        path: str, name: str, above: frozenset[tuple[int, int]]
    ) -> Iterator[tuple[str, os.DirEntry[str]]]:
        try:
            status = os.stat(path)  # noqa: PTH116
            if (identity := (status.st_dev, status.st_ino)) in above:
                return
            with os.scandir(path) as entries:
                children = sorted(entries, key=attrgetter("name"))
        except OSError:
            if strict:
                raise
            return
        for child in children:
            nested = is_folder(child)
            if (skip and skip(child.name)) or (nested and child.name in ("__pycache__", STATE)):
                continue
            yield f"{name}/{child.name}", child
            if nested:
                yield from visit(child.path, f"{name}/{child.name}", above | {identity})

    return visit(str(folder), "", frozenset())


def is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:  # a link to itself
        return False


def _entries(path: Path) -> Entries:
    top = _status(path)
    if top is None:
        return []
    return [("", top), *((name, _status(entry.path)) for name, entry in walk(path))]


def _mark(status: os.stat_result | None) -> str:
    """The change time is in it because no program can set that back."""
    if status is None:
        return MISSING
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {status.st_ino} "


def _has_settled(status: os.stat_result | None, now: int) -> bool:
    """Whether another write would get a later time. Some file systems count whole seconds."""
    if status is None:
        return True
    tick = 20_000_000 if status.st_ctime_ns % 10**9 else 2 * 10**9
    return status.st_ctime_ns + tick < now


def _content(path: str, status: os.stat_result | None) -> str:
    if status is None:
        return MISSING
    if not stat.S_ISREG(status.st_mode):
        return FOLDER if stat.S_ISDIR(status.st_mode) else "special"
    digest = hashlib.sha256()
    try:
        with open(path, "rb", buffering=0) as file:  # noqa: PTH123
            while block := file.read(min(status.st_size + 4096, 1 << 20)):
                digest.update(block)
    except OSError:
        return "unreadable"
    return digest.hexdigest() + (EXECUTABLE if status.st_mode & stat.S_IXUSR else "")
