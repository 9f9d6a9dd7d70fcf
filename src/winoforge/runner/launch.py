"""Starts a stage's process, here or on a cluster's worker, and leaves nothing of it running."""

import contextlib
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from winoforge.runner.outputs import delete
from winoforge.runner.places import read_sealed
from winoforge.runner.tools import ending, tail

STEADY_ENVIRONMENT = {
    # A library's own threads would oversubscribe the cores, and can reorder floating-point sums.
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    # No key covers a plugin, and pydantic reads every installed package's metadata to find them.
    "PYDANTIC_DISABLE_PLUGINS": "__all__",
    "PYTHONHASHSEED": "0",
    "PYTHONUNBUFFERED": "1",
}
_WORK_PREFIX = "winoforge-work-"
_running: set[int] = set()


class Outcome(NamedTuple):
    folder: Path  # holds out/ and work/
    warnings: list[str]
    error: str | None


def launch(request_file: Path) -> Outcome:
    """Each call has a folder of its own, because a cluster repeats a call whose worker died."""
    request = json.loads(request_file.read_bytes())
    folder = Path(tempfile.mkdtemp(prefix="try-", dir=request_file.parent))
    (folder / "out").mkdir()
    if re.fullmatch(r"[\w./+-]+", str(folder.resolve()), re.ASCII):
        (folder / "work").mkdir()
    else:
        # Make and AMD's tools cannot work under a path with spaces or other odd characters.
        (folder / "work").symlink_to(tempfile.mkdtemp(prefix=_WORK_PREFIX))
    log = Path(request["log"])
    with (
        log.open("ab") as output,
        subprocess.Popen(
            [sys.executable, "-P", "-m", "winoforge.runner.worker", request_file, folder],
            cwd=request["root"],
            env=os.environ | request["environment"] | STEADY_ENVIRONMENT,
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=output,
            start_new_session=True,
        ) as process,
    ):
        _running.add(process.pid)
        try:
            status = process.wait()
        finally:
            _kill(process.pid)
            _running.discard(process.pid)
    reply = read_sealed(folder / "reply")
    if "error" in reply or (status == 0 and "warnings" in reply):
        return Outcome(folder, reply.get("warnings", []), reply.get("error"))
    how = ending(status) if status else "ended before its work was done"
    return Outcome(folder, [], f"The task {how}. Its last lines:\n{log_tail(log)}")


def kill_all() -> None:
    for group in list(_running):
        _kill(group)


def remove_attempt(attempt: Path) -> None:
    """Whatever cannot go yet, because a dying process still writes there, goes next time."""
    with contextlib.suppress(OSError):
        (attempt / "request.json").unlink(missing_ok=True)
        for work in attempt.glob("try-*/work"):
            if work.is_symlink() and work.readlink().name.startswith(_WORK_PREFIX):
                delete(work.readlink())
    with contextlib.suppress(OSError):
        delete(attempt)


def log_tail(log: Path) -> str:
    with log.open("rb") as file:
        file.seek(max(0, log.stat().st_size - 16_384))
        return tail(file.read().decode(errors="replace"))


def _kill(group: int) -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(group, signal.SIGKILL)
