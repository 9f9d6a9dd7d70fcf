"""Cycles and resources of the benchmark networks, counted, beside the plan and the targets.

    python -m benchmarks.throughput FOLDER [--only CASE ...]

Each case is a real project. Its images are noise and its training is one epoch, since neither
cycles nor resources depend on the weights. Results stay in FOLDER, so a second run is quick.
"""

import argparse
import hashlib
import json
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.projects import build_project, print_table
from winoforge.engines.sim import SimResult
from winoforge.families.resources import Resources
from winoforge.flows.open.synthesis import count_resources
from winoforge.pipeline.model import Plan
from winoforge.runner.job import local_job
from winoforge.runner.tools import require_tool

DATA = {"alexnet_s": ((224, 224, 3), 2), "lenet5": ((28, 28, 1), 10), "radar": ((32, 3, 4), 2)}
PUBLISHED_LIMITS = {"dsp": 85, "lut": 40_337, "bram": 125.5}


@dataclass(frozen=True)
class Case:
    model: str
    bits: int
    hardware: dict[str, Any]
    most: dict[str, float] = field(default_factory=dict)
    least: dict[str, float] = field(default_factory=dict)
    board: str = "kcu116"


CORES = {
    "alexnet_s-16": Case(
        "alexnet_s", 16, {"multipliers": 85}, {"cycles": 400_000, **PUBLISHED_LIMITS}, {"use": 2.0}
    ),
    "alexnet_s-8": Case(
        "alexnet_s", 8, {"multipliers": 85}, {"cycles": 400_000, **PUBLISHED_LIMITS}, {"use": 3.2}
    ),
    "alexnet_s-600": Case("alexnet_s", 8, {"multipliers": 600}, {"cycles": 60_000, "dsp": 600}),
    "lenet5": Case("lenet5", 8, {"multipliers": 220}, {"cycles": 2_700, "dsp": 220}),
    "radar": Case(
        "radar",
        8,
        {"images_per_second": 2_446_520, "clock_mhz": 300},
        {"cycles": 123, "dsp": 1_824, "lut": 216_960, "bram": 480},
    ),
}
ULX3S = Case(
    "alexnet_s",
    8,
    {"images_per_second": 230, "clock_mhz": 75, "algorithm": "winograd2"},
    least={"fmax_mhz": 75, "images_per_second": 230},
    board="ulx3s",
)
SCHEDULES: tuple[int | str, ...] = (1, 2, 3, 4, "suitability", "balanced")


def main() -> None:
    names = [*CORES, "ulx3s", "schedules", "reference"]
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", nargs="+", choices=names, default=names)
    arguments = parser.parse_args()
    folder = arguments.folder.absolute()

    if cores := [name for name in CORES if name in arguments.only]:
        columns = "Cycles (plan)", "DSP (plan)", "BRAM36 (plan)", "LUT (plan)", "MAC/DSP/cycle"
        print_table(["Case", *columns, "Targets"], [core_row(folder, name) for name in cores])
    if "ulx3s" in arguments.only:
        columns = "Cycles", "Fmax, MHz", "Images/s at 75 MHz", "DSP", "LUT4, block RAM (plan)"
        print_table([*columns, "Targets"], [ulx3s_row(folder)])
    if "schedules" in arguments.only:
        header = ["Schedule", "IIs", "Multipliers", "Cycles (plan)", "MAC/multiplier/cycle"]
        print_table(header, [schedule_row(folder, schedule) for schedule in SCHEDULES])
    if "reference" in arguments.only:
        # In a process of its own, so that the other cases need not load TensorFlow and hls4ml.
        subprocess.run([sys.executable, "-m", "benchmarks.reference"], check=True)


def build(folder: Path, name: str, case: Case, task: str = "sim") -> Path:
    shape, classes = DATA[case.model]
    data = folder / f"{case.model}.npz"
    if not data.exists():
        folder.mkdir(parents=True, exist_ok=True)
        noise = np.random.default_rng(0).integers(0, 256, (10 * classes, *shape), np.uint8)
        np.savez(data, x=noise, y=np.arange(len(noise)) % classes)
    project = {
        "dataset": {"source": f"../{data.name}"},
        "model": case.model,
        "train": {"epochs": 1},
        "quantize": {"bits": case.bits, "max_accuracy_drop": 1},
        "hardware": case.hardware,
        "boards": [case.board],
    }
    return build_project(folder / name, project, task)


def simulated(built: Path) -> tuple[Plan, SimResult]:
    """`sim` has failed the build if any bit was wrong."""
    counted = SimResult.model_validate_json((built / "sim.json").read_bytes())
    return Plan.load(built / "plan.json"), counted


def synthesised(built: Path) -> Resources:
    """The whole of wf_core under `synth_xilinx -family xcup`, kept for as long as the RTL is."""
    rtl = built / "rtl"
    contents = [(file.name, file.read_bytes()) for file in sorted(rtl.iterdir())]
    key = hashlib.sha256(repr((require_tool("yosys").version, contents)).encode()).hexdigest()
    kept = built.parent / "yosys" / f"{key}.json"
    if not kept.exists():
        sources = (rtl / "core.f").read_text().split()
        used = count_resources(local_job(kept.parent), rtl, sources, "wf_core", "xcup")
        kept.write_text(used.model_dump_json())
    return Resources.model_validate_json(kept.read_bytes())


def core_row(folder: Path, name: str) -> list[str]:
    built = build(folder, name, CORES[name])
    (plan, counted), used = simulated(built), synthesised(built)
    planned, cycles = plan.resources["xcup"], counted.cycles_per_image
    figures = {"cycles": cycles, "use": plan.macs / used.dsp / cycles, **used.model_dump()}
    agreement = {
        "cycles": (plan.cycles_per_image, 0.02),
        "dsp": (planned.dsp, 0.02),
        "bram": (planned.bram, 0.15),
    }
    missed = [
        f"the plan's {key}"
        for key, (estimate, share) in agreement.items()
        if abs(estimate - figures[key]) > share * figures[key]
    ]
    return [
        name,
        f"{cycles:,} ({plan.cycles_per_image:,})",
        f"{used.dsp} ({planned.dsp})",
        f"{used.bram:g} ({planned.bram:g})",
        f"{used.lut:,} ({planned.lut:,})",
        f"{figures['use']:.2f}",
        verdict(CORES[name], figures, missed),
    ]


def ulx3s_row(folder: Path) -> list[str]:
    plan, counted = simulated(build(folder, "ulx3s", ULX3S))
    built = build(folder, "ulx3s", ULX3S, "bitstream:ulx3s")
    routed = json.loads((built / "ulx3s" / "bitstream.json").read_text())
    rate = routed["clock_mhz"] * 1e6 / counted.cycles_per_image
    planned = plan.resources["ecp5"]
    return [
        f"{counted.cycles_per_image:,}",
        f"{routed['fmax_mhz']:.1f}",
        f"{rate:.0f}",
        f"{routed['dsp']}",
        f"{routed['lut']:,} ({planned.lut:,}), {routed['bram']:g} ({planned.bram:g})",
        verdict(ULX3S, routed | {"images_per_second": rate}, []),
    ]


def schedule_row(folder: Path, schedule: int | str) -> list[str]:
    case = Case("alexnet_s", 16, {"multipliers": 85, "schedule": schedule})
    plan, counted = simulated(build(folder, "schedules", case))
    cycles = counted.cycles_per_image
    return [
        f"II {schedule}" if isinstance(schedule, int) else schedule,
        " ".join(str(layer.ii) for layer in plan.layers if layer.op == "conv"),
        f"{plan.multipliers}",
        f"{cycles:,} ({plan.cycles_per_image:,})",
        f"{plan.macs / plan.multipliers / cycles:.2f}",
    ]


def verdict(case: Case, figures: dict[str, float], missed: list[str]) -> str:
    over = [key for key, limit in case.most.items() if figures[key] > limit]
    under = [key for key, limit in case.least.items() if figures[key] < limit]
    return f"MISSED: {', '.join([*over, *under, *missed])}" if over or under or missed else "met"


if __name__ == "__main__":
    main()
