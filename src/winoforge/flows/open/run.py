"""Runs the open tools, native or YoWASP's. The latter see only paths relative to `folder`."""

import fcntl
import os
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

from platformdirs import user_cache_dir

from winoforge.errors import WinoforgeError
from winoforge.runner.job import Job
from winoforge.runner.tools import Arguments


def run_open_tool(job: Job, tool: str, args: Arguments, folder: Path) -> str:
    _compile(job, tool)
    return job.run(tool, args, folder)


@contextmanager
def compiling(job: Job, tools: Iterable[str | None]) -> Iterator[None]:
    """Meanwhile gets these tools ready, so that their first use need not wait."""
    with ThreadPoolExecutor(1) as pool:
        for tool in filter(None, tools):
            pool.submit(_compile, job, tool)  # a fault shows when the tool is used
        yield


def _compile(job: Job, tool: str) -> None:
    """YoWASP's first call compiles the tool into a file that other calls map into memory.

    It is not written atomically, so a second first call would crash the first. The lock lies
    beside that file, since builds with different caches of ours still share it.
    """
    if job.tool(tool).program.startswith("yowasp-"):
        compiled = Path(os.environ.get("YOWASP_CACHE_DIR", user_cache_dir("YoWASP")))
        compiled.mkdir(parents=True, exist_ok=True)
        with (compiled / f"{tool}.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            with suppress(WinoforgeError):  # ecpunpack has no such option, but is compiled by then
                job.tool(tool).run(["--version"], job.work)
