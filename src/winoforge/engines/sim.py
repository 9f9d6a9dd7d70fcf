"""The `sim` task: the RTL against the integer reference, with its cycles counted."""

import json
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from winoforge.engines.identity import LAYOUT
from winoforge.engines.weights_file import core_bytes
from winoforge.errors import WinoforgeError
from winoforge.frozen import Frozen
from winoforge.pipeline.layout import Pipeline, Port
from winoforge.pipeline.model import Plan
from winoforge.runner.job import Job
from winoforge.runner.tools import Tool

Mode = Literal["once", "steady", "stalls"]  # see rtl_src/sim/bench.cpp
_STALLED_CYCLES = 1_000_000  # about as many are spent under stalls, on three images at the least


class LayerActivity(Frozen):
    """Cycles an image of a layer's arithmetic stage, in steady state."""

    name: str
    id: str
    busy: int
    starved: int  # it had no input
    blocked: int  # its output had no room


class SimResult(Frozen):
    version: Literal[1] = 1
    basis: Literal["counted"] = "counted"
    images: int
    stalled_images: int  # of those, run again under random stalls
    mismatches: int
    cycles_per_image: int
    latency_cycles: int  # from an idle core's first input to that image's last score
    bottleneck: str  # the busiest layer
    layers: tuple[LayerActivity, ...]  # a fused pool has no stage of its own, and is left out


@dataclass(frozen=True)
class Run:
    outputs: NDArray[np.int16]  # [image][value]
    finished: list[int]  # the cycle of each image's last output
    busy: list[int]  # by layer, from the first image's last output on
    blocked: list[int]

    @property
    def cycles_per_image(self) -> int:
        """Over the later half of the images, by when the buffers have filled."""
        settled = self.finished[(len(self.finished) - 1) // 2 :]
        return round((settled[-1] - settled[0]) / (len(settled) - 1))


@dataclass(frozen=True)
class Simulator:
    program: Path
    roms: Path  # the folder of the .mem files
    input: Port
    output: Port
    period: int  # planned cycles an image
    weights: bytes = b""  # for the core's port, if it has one

    @classmethod
    def of(cls, pipeline: Pipeline, program: Path, roms: Path, weights: bytes = b"") -> "Simulator":
        ports = (pipeline.input, pipeline.output)
        return cls(program.absolute(), roms, *ports, pipeline.cycles_per_image, weights)

    def run(self, images: NDArray[Any], mode: Mode = "once") -> Run:
        with tempfile.TemporaryDirectory() as folder:
            given, made = Path(folder, "input"), Path(folder, "output")
            given.write_bytes(images.astype(f"<i{self.input.field_bits // 8}").tobytes())
            sizes = [
                n for p in (self.input, self.output) for n in (p.bits // 8, p.values // p.lanes)
            ]
            loaded = [Path(folder, "weights")] if self.weights else []
            for file in loaded:
                file.write_bytes(self.weights)
            printed = Tool("simulator", (str(self.program),)).run(
                [given, made, *sizes, self.period, mode, *loaded], self.roms
            )
            outputs = np.fromfile(made, f"<i{self.output.field_bits // 8}").astype(np.int16)
        counts = json.loads(printed.splitlines()[-1])
        return Run(outputs.reshape(len(images), self.output.values), **counts)


def run_sim(build: Path, images: NDArray[Any]) -> NDArray[np.int16]:
    """The RTL's integer outputs for quantised images."""
    own = build / "sim" / LAYOUT  # which format 1 lacks
    pipeline = Pipeline.load(own) if own.is_file() else Plan.load(build / "plan.json").pipeline
    weights = core_bytes(pipeline, build / "weights")
    simulator = Simulator.of(pipeline, build / "sim" / "wf_sim", build / "rtl", weights)
    return simulator.run(images).outputs


def sim(job: Job) -> None:
    pipeline = Pipeline.load(job.inputs["pipeline"])
    weights = core_bytes(pipeline, job.inputs["weights"]) if pipeline.loaded else b""
    simulator = Simulator.of(pipeline, job.inputs["program"] / "wf_sim", job.inputs["rtl"], weights)
    with np.load(job.inputs["vectors"]) as vectors:
        result = check(job, pipeline, simulator, vectors["inputs"], vectors["expected"])
    if abs(result.cycles_per_image / pipeline.cycles_per_image - 1) > 0.02:
        job.warn(
            f"the RTL takes {result.cycles_per_image:,} cycles an image, where the plan has "
            f"{pipeline.cycles_per_image:,}. build/sim.json shows which layers wait."
        )
    job.output("build/sim.json").write_text(result.model_dump_json(indent=1) + "\n", "utf-8")


def check(
    job: Job, pipeline: Pipeline, simulator: Simulator, inputs: NDArray[Any], expected: NDArray[Any]
) -> SimResult:
    """Runs the images back to back, then the last of them under stalls. Raises on a wrong bit."""
    job.progress(f"{len(inputs)} images back to back")
    steady = simulator.run(inputs, "steady")
    count = min(max(_STALLED_CYCLES // pipeline.cycles_per_image, 3), len(inputs))
    job.progress(f"{count} images under random stalls")
    stalled = simulator.run(inputs[-count:], "stalls")

    wrong = np.concatenate([steady.outputs != expected, stalled.outputs != expected[-count:]])
    if wrong.any():
        row, score = np.argwhere(wrong)[0]
        where = f"image {row}" if row < len(inputs) else f"image {row - count}, under stalls"
        raise WinoforgeError(
            f"The RTL disagrees with the integer reference on {wrong.sum()} scores, first on score "
            f"{score} of {where}. If the kernels are unchanged, this is a fault in winoforge."
        )

    images, span = len(inputs) - 1, steady.finished[-1] - steady.finished[0]
    layers = tuple(
        LayerActivity(
            name=design.layer.name,
            id=design.id,
            busy=round(busy / images),
            starved=round((span - busy - blocked) / images),
            blocked=round(blocked / images),
        )
        for design, busy, blocked in zip(
            pipeline.working, steady.busy, steady.blocked, strict=False
        )
    )
    return SimResult(
        images=len(inputs),
        stalled_images=count,
        mismatches=int(wrong.sum()),
        cycles_per_image=steady.cycles_per_image,
        latency_cycles=steady.finished[0],
        # Layers before the slowest are blocked, and those after it starved: it waits least.
        bottleneck=max(layers, key=lambda layer: layer.busy).name,
        layers=layers,
    )
