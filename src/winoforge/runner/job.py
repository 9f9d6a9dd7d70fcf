"""What a stage function is given. Every stage imports this, so it imports little itself."""

import fcntl
import json
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from winoforge.runner.places import cache_folder, write_atomically
from winoforge.runner.tools import Arguments, Tool, require_tool


@dataclass(frozen=True, kw_only=True)
class Job:
    params: Mapping[str, Any]
    inputs: Mapping[str, Path]  # absolute; an optional input that cannot be made here is absent
    root: Path  # the project's folder
    work: Path  # an empty scratch folder, removed after a success
    staging: Path  # stands for `root` while the outputs are being written
    log: Path
    threads: int = 1  # cores that the job may keep busy; results must not depend on it
    tools: Mapping[str, Tool] = field(default_factory=dict)
    progress_file: Path | None = None
    warnings: list[str] = field(default_factory=list)

    def output(self, path: str | Path) -> Path:
        """Where to write a declared output, such as "build/plan.json". Its parent exists."""
        target = self.staging / path
        target.parent.mkdir(parents=True, exist_ok=True)
        return target

    def scratch_cache(self, name: str) -> Path:
        """A folder that outlives the run and is shared between builds. It may only save time.

        `cache prune` removes only such files of it as `runner.ours` describes.
        """
        folder = cache_folder() / "scratch" / name
        try:
            folder.mkdir(parents=True, exist_ok=True)
            os.utime(folder)  # pruning goes by last use, and spares what is locked
            fcntl.flock(os.open(folder, os.O_RDONLY), fcntl.LOCK_SH)
        except OSError:  # a cache that cannot be written must not stop the build
            folder = self.work / "scratch" / name
            folder.mkdir(parents=True, exist_ok=True)
        return folder

    def progress(self, text: str) -> None:
        """Replaces the line shown beside the task's name."""
        self._note(text)
        if self.progress_file:
            write_atomically(self.progress_file, text.encode(errors="replace"))

    def warn(self, text: str) -> None:
        """Kept with the result, and shown by every build that makes or restores it."""
        self._note(f"warning: {text}")
        self.warnings.append(text)

    def tool(self, name: str) -> Tool:
        """The very program whose version is in the result's key."""
        return self.tools.get(name) or require_tool(name)

    def run(
        self,
        tool: str,
        args: Arguments,
        cwd: Path | None = None,
        env: Mapping[str, str] | None = None,
    ) -> str:
        """Runs in `work` unless told otherwise. Returns the output, which is logged as well."""
        return self.tool(tool).run(args, cwd or self.work, env, self.log)

    def _note(self, text: str) -> None:
        with self.log.open("a", encoding="utf-8", errors="replace") as file:
            print(text, file=file)


def local_job(
    folder: Path, params: Mapping[str, Any] | None = None, inputs: Mapping[str, Path] | None = None
) -> Job:
    """A job outside any build, for tests and benchmarks. Outputs go straight under `folder`."""
    import tempfile

    folder = folder.absolute()
    folder.mkdir(parents=True, exist_ok=True)
    return Job(
        params=json.loads(json.dumps(dict(params or {}))),  # as a build would deliver them
        inputs={role: folder / path for role, path in (inputs or {}).items()},
        root=folder,
        work=Path(tempfile.mkdtemp(prefix="work-", dir=folder)),
        staging=folder,
        log=folder / "job.log",
    )
