"""What `hardware.weights: loadable` costs on LeNet-5, and what runs again after retraining.

    python -m benchmarks.loadable FOLDER

Verilator counts the cycles, and Yosys the cells for the KCU116.
"""

import argparse
import json
import subprocess
import sys
from pathlib import Path

from benchmarks.projects import build_project, print_table
from winoforge.flows.open.synthesis import count_resources
from winoforge.runner.job import local_job

TASKS = ("sim", "deploy:kcu116", "blockdesign:kcu116")
PROJECT = {
    "dataset": {"source": "builtin:mnist5k"},
    "model": "lenet5",
    "train": {"epochs": 1},
    "boards": ["kcu116"],
}


def rows(folder: Path, weights: str) -> list[list[str]]:
    hardware = {"multipliers": 24, "weights": weights}
    built = build_project(folder, PROJECT | {"hardware": hardware}, "sim")
    subprocess.run(
        [sys.executable, "-m", "doit", *TASKS], cwd=folder, check=True, stdout=sys.stderr
    )
    sim, found = json.loads((built / "sim.json").read_bytes()), []
    for part, listing, top in (
        ("Core", "rtl/core.f", "wf_core"),
        ("Shell", "shell/shell.f", "wf_shell_ddr_top"),
    ):
        sources = [
            (built / listing).with_name(name) for name in (built / listing).read_text().split()
        ]
        roms = built / "rtl" if top == "wf_core" else built
        used = count_resources(local_job(folder / "yosys"), roms, sources, top, "xcup")
        cycles = [sim["cycles_per_image"], sim["latency_cycles"]]
        figures = [f"{count:,g}" for count in (used.lut, used.ff, used.bram, used.dsp, *cycles)]
        found.append(
            [f"{part}, {weights}", *(figures if top == "wf_core" else [*figures[:4], "", ""])]
        )
    return found


def after_retraining(folder: Path) -> list[str]:
    """The tasks that really run with another seed."""
    command = [
        sys.executable,
        "-m",
        "doit",
        "run",
        "-r",
        "json",
        "-o",
        "ran.json",
        *TASKS,
        "seed=1",
    ]
    subprocess.run(command, cwd=folder, check=True, stdout=sys.stderr)
    tasks = json.loads((folder / "ran.json").read_bytes())["tasks"]
    return [task["name"] for task in tasks if task["result"] == "success"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder.absolute()
    header = ["Part", "LUTs", "Flip-flops", "Block RAMs", "DSPs", "Cycles per image", "Latency"]
    print_table(header, sorted([*rows(folder, "fixed"), *rows(folder, "loadable")]))
    print("After retraining:", ", ".join(after_retraining(folder)))


if __name__ == "__main__":
    main()
