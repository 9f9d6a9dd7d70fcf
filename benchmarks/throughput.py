"""Cycles and resources of the benchmark networks, counted, beside the plan, targets and peers.

    python -m benchmarks.throughput FOLDER TRAINED [--only CASE ...]

TRAINED holds MLPerf Tiny's mlperf_resnet8.h5 and mlperf_vww96.h5. Each case is a real project. Its
images are noise and its training is one epoch, since neither cycles nor resources depend on the
weights. Results stay in FOLDER, so a second run is quick.
"""

import argparse
import hashlib
import json
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

from benchmarks.cores import CORES, DATA, ROUTED, Case
from benchmarks.projects import build_project, print_table
from winoforge.config.board import load_board
from winoforge.config.hardware import HardwareSettings
from winoforge.engines.sim import SimResult
from winoforge.families.resources import Resources
from winoforge.flows.open.synthesis import count_resources
from winoforge.ir.integer import IntNetwork
from winoforge.pipeline.model import Plan
from winoforge.pipeline.planner import make_plan
from winoforge.runner.job import local_job
from winoforge.runner.tools import require_tool

SCHEDULES: tuple[int | str, ...] = (1, 2, 3, 4, "suitability", "balanced")
# How far the plan may be from what is counted.
AGREEMENT = {"cycles": 0.02, "latency": 0.05, "dsp": 0.02, "bram": 0.15, "lut": 0.15}
PLANNING_SECONDS = 10


def main() -> None:
    names = [*CORES, *ROUTED, "schedules", "reference"]
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("trained", type=Path, nargs="?", default=Path())
    parser.add_argument("--only", nargs="+", choices=names, default=names)
    arguments = parser.parse_args()
    folder, trained = arguments.folder.absolute(), arguments.trained.absolute()

    if cores := [name for name in CORES if name in arguments.only]:
        counted = [f"{name} (plan)" for name in ("Cycles", "Latency", "DSP", "BRAM36", "LUT")]
        header = ["Case", *counted, "MAC/DSP/cycle", "Planning, s", "Targets", "Peer, on a board"]
        print_table(header, (core_row(folder, name, trained) for name in cores))
    if routed := [name for name in ROUTED if name in arguments.only]:
        rates = "Clock, MHz", "Fmax, MHz", "Images/s in the core", "Through the link, at most"
        header = ["Case", "Cycles", *rates, "DSP", "LUT4, block RAM (plan)", "Targets"]
        print_table(header, (routed_row(folder, name) for name in routed))
    if "schedules" in arguments.only:
        header = ["Schedule", "IIs", "Multipliers", "Cycles (plan)", "MAC/multiplier/cycle"]
        print_table(header, [schedule_row(folder, schedule) for schedule in SCHEDULES])
    if "reference" in arguments.only:
        # In a process of its own, so that the other cases need not load TensorFlow and hls4ml.
        subprocess.run([sys.executable, "-m", "benchmarks.reference"], check=True)


def build(folder: Path, name: str, case: Case, task: str = "sim", trained: Path = Path()) -> Path:
    shape, classes = DATA[case.model]
    data = folder / f"{Path(case.model).name}.npz"
    if not data.exists():
        folder.mkdir(parents=True, exist_ok=True)
        noise = np.random.default_rng(0).integers(0, 256, (10 * classes, *shape), np.uint8)
        np.savez(data, x=noise, y=np.arange(len(noise)) % classes)
    source = {"model": case.model, "train": {"epochs": 1}}
    project = {
        "dataset": {"source": f"../{data.name}"},
        **({"model": str(trained / case.model)} if case.model.endswith(".h5") else source),
        "quantize": {"bits": case.bits, "max_accuracy_drop": 1, **case.quantize},
        "hardware": case.hardware,
        "boards": [case.board],
    }
    return build_project(folder / name, project, task)


def planning_seconds(built: Path, case: Case) -> float:
    layers = IntNetwork.load(built / "quantized.npz").graph.layers
    boards, started = [load_board(built.parent, case.board)], time.process_time()
    make_plan(layers, HardwareSettings.model_validate(case.hardware), boards)
    return time.process_time() - started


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


def core_row(folder: Path, name: str, trained: Path) -> list[str]:
    case = CORES[name]
    built = build(folder, name, case, trained=trained)
    (plan, counted), used = simulated(built), synthesised(built)
    figures = used.model_dump() | {
        "cycles": counted.cycles_per_image,
        "latency": counted.latency_cycles,
        "use": plan.macs / used.dsp / counted.cycles_per_image,
    }
    planned = plan.resources["xcup"].model_dump()
    planned |= {"cycles": plan.cycles_per_image, "latency": plan.latency_cycles}
    missed = [
        f"the plan's {key}"
        for key, share in AGREEMENT.items()
        if abs(planned[key] - figures[key]) > share * figures[key]
    ]
    seconds = planning_seconds(built, case)
    return [
        name,
        *(f"{figures[key]:,g} ({planned[key]:,g})" for key in AGREEMENT),
        f"{figures['use']:.2f}",
        f"{seconds:.1f}",
        verdict(case, figures, missed + ["planning"] * (seconds > PLANNING_SECONDS)),
        case.peer,
    ]


def routed_row(folder: Path, name: str) -> list[str]:
    case = ROUTED[name]
    plan, counted = simulated(build(folder, name, case))
    built = build(folder, name, case, "bitstream:ulx3s")
    routed = json.loads((built / "ulx3s" / "bitstream.json").read_text())
    rate = routed["clock_mhz"] * 1e6 / counted.cycles_per_image
    planned = plan.resources["ecp5"]
    return [
        name,
        f"{counted.cycles_per_image:,}",
        f"{routed['clock_mhz']:g}",
        f"{routed['fmax_mhz']:.1f}",
        f"{rate:.0f}",
        f"{plan.boards['ulx3s'].link_images_per_second:.1f}",
        f"{routed['dsp']}",
        f"{routed['lut']:,} ({planned.lut:,}), {routed['bram']:g} ({planned.bram:g})",
        verdict(case, routed | {"images_per_second": rate}, []),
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
