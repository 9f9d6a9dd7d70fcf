"""Has the work done in a process of its own.

So the caller's folder, signal handlers and streams stay as they are, whatever dodo.py does, and a
notebook that has been open for days still builds with the code and versions that are installed now.
"""

import contextlib
import json
import os
import signal
import subprocess
import sys
from collections import deque
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from winoforge.api.progress import Progress
from winoforge.errors import WinoforgeError
from winoforge.runner.places import cache_folder
from winoforge.runner.tools import ending

EVENT = "\x1ewinoforge:"  # the rest of the line is JSON
SECONDS_TO_STOP = 20  # enough to cancel a cluster's jobs
LINES_KEPT = 60


def call(root: Path, request: dict[str, Any], progress: Progress) -> Any:
    """The result of `child`, or its error."""
    environment = {"WINOFORGE_CACHE": str(cache_folder().parent), "PYTHONIOENCODING": "utf-8"}
    with subprocess.Popen(
        [sys.executable, "-P", "-u", "-m", "winoforge.api.child"],
        cwd=root,
        env=os.environ | environment,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
        start_new_session=True,
    ) as process:
        assert process.stdin and process.stdout
        try:
            print(json.dumps(request), file=process.stdin, flush=True)
            result, errors, lines = _listen(process.stdout, progress)
            status = process.wait()
        except BaseException:
            _stop(process)
            progress.show("Stopped. Finished tasks are kept.", [])
            raise
    if status == 0 and result is not None:
        return result
    progress.show("Failed.", [])
    raise WinoforgeError("\n".join(errors) or _last_words(lines, status))


def _listen(output: Iterable[str], progress: Progress) -> tuple[Any, list[str], list[str]]:
    result, errors, lines = None, [], deque[str](maxlen=LINES_KEPT)
    for line in output:
        text, marked, rest = line.removesuffix("\n").partition(EVENT)
        if text or not marked:
            lines.append(text)
            progress.say(text)
        # A task of the user's may print on the same line.
        match json.JSONDecoder().raw_decode(rest)[0] if marked else None:
            case {"status": status, "running": running}:
                progress.show(status, running)
            case {"error": error}:
                errors.append(error)
            case {"result": found}:
                result = found
    return result, errors, list(lines)


def _last_words(lines: list[str], status: int) -> str:
    """doit prints an error that stops it before any task as "ERROR: ..."."""
    _, found, message = "\n".join(["", *lines]).rpartition("\nERROR: ")
    return message.strip() if found else "\n".join([f"The build {ending(status)}.", *lines])


def _stop(process: "subprocess.Popen[str]") -> None:
    """Closing its input asks it to stop. A second interrupt does not wait for that."""
    try:
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.communicate(timeout=SECONDS_TO_STOP)
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
