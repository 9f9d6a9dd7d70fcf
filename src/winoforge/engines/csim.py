"""The `csim` task: the C++ engine against the integer reference, and its loops against the plan."""

import re
import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from winoforge.engines.cxx import link
from winoforge.errors import WinoforgeError
from winoforge.frozen import Frozen
from winoforge.pipeline.design import Design
from winoforge.pipeline.model import LayerPlan, Plan
from winoforge.pipeline.stages import Stages, design_cycles
from winoforge.runner.job import Job
from winoforge.runner.tools import Tool

Codes = NDArray[np.int16]
Trips = dict[str, int]  # an image, by stage

PROGRAM = "simulate"
BATCH_VALUES = 1 << 22  # in the largest stream of the images that go back to back


class LayerTrips(Frozen):
    name: str
    id: str
    planned: Trips
    counted: Trips


class CsimResult(Frozen):
    """What csim.json holds."""

    version: Literal[1] = 1
    basis: Literal["counted"] = "counted"
    images: int
    mismatches: int  # output values
    layers: tuple[LayerTrips, ...]


def csim(job: Job) -> None:
    plan = Plan.load(job.inputs["plan"])
    program = job.output(f"build/csim/{PROGRAM}")
    link(job, (job.inputs[f"object:{layer.id}"] for layer in plan.layers), program)
    shutil.copyfile(job.inputs["plan"], program.parent / "plan.json")
    with np.load(job.inputs["vectors"]) as vectors:
        inputs, expected = vectors["inputs"], vectors["expected"]

    outputs, trips = _run_network(program, plan, inputs, job)
    wrong = np.argwhere(outputs != expected)
    if len(wrong):
        image, index = wrong[0]
        raise WinoforgeError(
            f"The C++ engine differs from the integer reference in {len(wrong)} of "
            f"{expected.size} values. The first is output {index} of image {image}: "
            f"{outputs[image, index]}, not {expected[image, index]}."
        )
    faults = [fault for layer in plan.layers for fault in _plan_faults(layer, trips[layer.id])]
    if faults:
        raise WinoforgeError("The C++ engine does not follow the plan.\n" + "\n".join(faults))

    layers = tuple(
        LayerTrips(
            name=layer.name,
            id=layer.id,
            planned=Stages.of(layer.design).steps,
            counted=trips[layer.id],
        )
        for layer in plan.layers
    )
    result = CsimResult(images=len(inputs), mismatches=len(wrong), layers=layers)
    job.output("build/csim.json").write_text(
        result.model_dump_json(indent=2) + "\n", encoding="utf-8"
    )


def run_csim(build: Path, q: NDArray[Any]) -> Codes:
    """From [n][H][W][C] to [n][outputs], by the simulator that `csim` left in `build`."""
    folder = build.absolute() / "csim"
    if not ((folder / PROGRAM).is_file() and (folder / "plan.json").is_file()):
        raise WinoforgeError(f"{folder}: holds no C++ simulator. Run `doit csim` to make it.")
    return _run_network(folder / PROGRAM, Plan.load(folder / "plan.json"), q)[0]


def simulate_layer(
    program: Path, design: Design, inputs: Sequence[NDArray[Any]]
) -> tuple[Codes, Trips]:
    """Each input has a row an image, and so has the output."""
    images = len(inputs[0])
    with tempfile.TemporaryDirectory(prefix="winoforge-") as name:
        folder, files = Path(name), [f"in{port}" for port in range(len(inputs))]
        for file, values in zip(files, inputs, strict=True):
            np.asarray(values, np.int16).tofile(folder / file)
        try:
            text = Tool(PROGRAM, (str(program),)).run([design.id, images, "out", *files], folder)
        except WinoforgeError as error:
            raise WinoforgeError(f"Layer '{design.layer.name}' in C++: {error}") from error
        output = np.fromfile(folder / "out", np.int16)
    if output.size != images * design.output_values:
        raise WinoforgeError(
            f"Layer '{design.layer.name}' in C++ gave {output.size} values for {images} images, "
            f"not {images * design.output_values}."
        )
    # Each input has a stage called unpack, and the busiest speaks for them all.
    trips: Trips = {}
    for stage, count in sorted(re.findall(r"^trips (\w+) (\d+)$", text, re.MULTILINE)):
        trips[stage] = max(trips.get(stage, 0), -(-int(count) // images))
    return output.reshape(images, -1), trips


def trip_faults(design: Design, trips: Mapping[str, int]) -> Iterator[str]:
    """A stage that the plan counts must take just that many trips, and none more than the layer."""
    planned, cycles = Stages.of(design).steps, design_cycles(design)
    for stage in sorted({*planned, *trips}):
        counted = trips.get(stage, 0)
        if stage in planned and counted != planned[stage]:
            yield f"{stage} takes {counted} trips an image, but {planned[stage]} are planned"
        elif counted > cycles:
            yield f"{stage} takes {counted} trips an image, but the layer has {cycles} cycles"


def _plan_faults(layer: LayerPlan, trips: Trips) -> Iterator[str]:
    for fault in trip_faults(layer.design, trips):
        yield f"  Layer '{layer.name}': {fault}."


def _run_network(
    program: Path, plan: Plan, q: NDArray[Any], job: Job | None = None
) -> tuple[Codes, dict[str, Trips]]:
    largest = max(plan.input.values, *(layer.design.output_values for layer in plan.layers))
    size = max(BATCH_VALUES // largest, 2)
    sources = {(each.sink, each.port): each.source for each in plan.links}
    outputs, trips = np.empty((len(q), plan.output.values), np.int16), {}
    for start in range(0, len(q), size):
        streams: dict[str | None, NDArray[Any]] = {None: q[start : start + size]}
        for layer in plan.layers:
            if job:
                job.progress(f"{layer.id}, from image {start + 1} of {len(q)}")
            ports = range(len(layer.design.input_lanes))
            inputs = [streams[sources[layer.id, port]] for port in ports]
            streams[layer.id], trips[layer.id] = simulate_layer(program, layer.design, inputs)
        outputs[start : start + size] = streams[sources[None, 0]]
    return outputs, trips
