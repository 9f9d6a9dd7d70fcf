"""Twenty plans of a trained ResNet-8, as one `winoforge sweep`.

    python -m benchmarks.sweep MODEL DATA FOLDER

MODEL is MLPerf Tiny's ResNet-8, and DATA an .npz of CIFAR-10 pictures. FOLDER must be new.
"""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path

from benchmarks.projects import print_table
from winoforge import Project

GRID = ("hardware.multipliers=24,32,48,64,96,128,160,220,320,440", "hardware.algorithm=direct,auto")


def row(case: str, folder: Path) -> list[str]:
    command = [Path(sys.executable).with_name("winoforge"), "sweep", *GRID]
    cache = {"WINOFORGE_CACHE": str(folder / ".cache")}
    started, before = time.perf_counter(), os.times()
    subprocess.run(command, cwd=folder, env=os.environ | cache, stdout=sys.stderr, check=True)
    cpu = sum(os.times()[2:4]) - sum(before[2:4])
    return [case, f"{time.perf_counter() - started:.0f}", f"{cpu:.0f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    for name in ("model", "data", "folder"):
        parser.add_argument(name, type=Path)
    arguments = parser.parse_args()
    if arguments.folder.exists():
        parser.error("FOLDER must be new, so that its cache is empty")
    folder = Project.create(
        arguments.folder, arguments.model, arguments.data, dataset={"scale": 1}, boards=["kcu116"]
    ).folder
    rows = (row(case, folder) for case in ("empty cache", "again"))
    print_table(["Sweep", "Seconds", "CPU seconds"], rows)


if __name__ == "__main__":
    main()
