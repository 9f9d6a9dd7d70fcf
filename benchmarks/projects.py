"""What the benchmarks share: real projects, and Markdown tables."""

import os
import subprocess
import sys
import time
from collections.abc import Iterable
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any

import psutil
import yaml


def init_project(folder: Path) -> Path:
    if not folder.exists():
        init = [Path(sys.executable).with_name("winoforge"), "init", folder]
        subprocess.run(init, check=True, stdout=subprocess.DEVNULL)
    return folder


def build_project(folder: Path, project: dict[str, Any], task: str) -> Path:
    """Runs `task` with these settings, and gives the build folder. The cache is the user's own."""
    (init_project(folder) / "project.yaml").write_text(yaml.safe_dump(project))
    subprocess.run([sys.executable, "-m", "doit", task], cwd=folder, check=True, stdout=sys.stderr)
    return folder / "build"


def measure(project: Path, *arguments: str) -> tuple[float, float]:
    """Seconds, and the peak of the megabytes that doit and all its processes hold together."""
    started, peak = time.perf_counter(), 0
    with (project / "doit.log").open("w") as log:
        process = psutil.Popen(
            [sys.executable, "-m", "doit", *arguments],
            cwd=project,
            env=os.environ | {"WINOFORGE_CACHE": str(project / "cache")},
            stdout=log,
            stderr=subprocess.STDOUT,
        )
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))
            time.sleep(0.2)  # looking more often would itself take a tenth of a core
    if process.returncode:
        sys.exit((project / "doit.log").read_text())
    return time.perf_counter() - started, peak / 1e6


def print_table(header: list[str], rows: Iterable[list[str]]) -> None:
    """Prints each row as it comes, since one can take minutes."""
    for row in chain([header, ["---"] * len(header)], rows):
        print("|", " | ".join(row), "|", flush=True)
    print(flush=True)
