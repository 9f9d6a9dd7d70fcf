"""Results by key, and their files by content. Every write is a rename, so builds can share it."""

import contextlib
import os
import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from winoforge.runner.digests import EXECUTABLE, FOLDER, Listing, listing_of
from winoforge.runner.places import partial_beside, read_sealed, write_sealed


@dataclass(frozen=True)
class Result:
    outputs: dict[str, Listing]
    warnings: list[str]

    def hashes(self) -> set[str]:
        contents = {content for listing in self.outputs.values() for content in listing.values()}
        return {content.removesuffix(EXECUTABLE) for content in contents - {FOLDER}}


class Cache:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.results = folder / "results"
        self.files = folder / "files"

    def find(self, key: str) -> Result | None:
        """The entry, if it is whole. Its files are checked when they are restored."""
        content = read_sealed(self.results / key)
        if content.get("key") != key:
            return None
        result = Result(content["outputs"], content["warnings"])
        names = (name for listing in result.outputs.values() for name in listing)
        if any(name[:1] not in ("", "/") or ".." in name.split("/") for name in names):
            return None
        if not all(re.fullmatch("[0-9a-f]{64}", digest) for digest in result.hashes()):
            return None
        return result

    def restore(self, key: str, outputs: list[str], staging: Path) -> Result | None:
        """Copies a result to `staging` and hashes the copy. Anything wrong makes it a miss."""
        result = self.find(key)
        if result is None or list(result.outputs) != outputs:
            return None
        for output, listing in result.outputs.items():
            for name, content in listing.items():
                target = staging / f"{output}{name}"
                (target if content == FOLDER else target.parent).mkdir(parents=True, exist_ok=True)
                if content == FOLDER:
                    continue
                try:
                    shutil.copyfile(self.file(content), target)
                except (FileNotFoundError, PermissionError, IsADirectoryError):
                    return None
                if content.endswith(EXECUTABLE):
                    mode = target.stat().st_mode
                    target.chmod(mode | (mode & 0o444) >> 2)
            if listing_of(staging / output) != listing:
                return None
        with contextlib.suppress(OSError):
            os.utime(self.results / key)  # pruning goes by last use
        return result

    def store(self, key: str, result: Result, staging: Path) -> None:
        """Files that are there already are written again, which mends damaged ones."""
        for output, listing in result.outputs.items():
            for name, content in listing.items():
                if content != FOLDER:
                    partial = partial_beside(self.file(content))
                    try:
                        shutil.copyfile(staging / f"{output}{name}", partial)
                        partial.replace(self.file(content))
                    finally:
                        partial.unlink(missing_ok=True)
        write_sealed(self.results / key, {"key": key, **vars(result)})

    def file(self, content: str) -> Path:
        digest = content.removesuffix(EXECUTABLE)
        return self.files / digest[:2] / digest
