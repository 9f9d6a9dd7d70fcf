"""The `csim` task: the C++ engine against the integer reference, and its loops against the plan."""

import io
import re
import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from winoforge.engines.cxx import link
from winoforge.engines.identity import LAYOUT, write_identity
from winoforge.engines.weights_file import core_bytes
from winoforge.errors import WinoforgeError
from winoforge.frozen import Frozen
from winoforge.kernels.design import Design
from winoforge.pipeline.layout import Pipeline
from winoforge.pipeline.model import Plan
from winoforge.runner.job import Job
from winoforge.runner.tools import Tool
from winoforge.runtime.weights import FILE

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
    pipeline = Pipeline.load(job.inputs["pipeline"])
    program = job.output(f"build/csim/{PROGRAM}")
    link(job, (job.inputs[f"object:{design.id}"] for design in pipeline.designs), program)
    files = [program, shutil.copyfile(job.inputs["pipeline"], program.with_name(LAYOUT))]
    if pipeline.loaded:
        files.append(shutil.copyfile(job.inputs["weights"] / FILE, program.with_name(FILE)))
    write_identity(program.parent, files, job.inputs["network"])
    with np.load(job.inputs["vectors"]) as vectors:
        inputs, expected = vectors["inputs"], vectors["expected"]

    outputs, trips = _run_network(program, pipeline, inputs, job)
    wrong = np.argwhere(outputs != expected)
    if len(wrong):
        image, index = wrong[0]
        raise WinoforgeError(
            f"The C++ engine differs from the integer reference in {len(wrong)} of "
            f"{expected.size} values. The first is output {index} of image {image}: "
            f"{outputs[image, index]}, not {expected[image, index]}."
        )
    faults = [
        fault for design in pipeline.designs for fault in _plan_faults(design, trips[design.id])
    ]
    if faults:
        raise WinoforgeError("The C++ engine does not follow the plan.\n" + "\n".join(faults))

    layers = tuple(
        LayerTrips(
            name=design.layer.name,
            id=design.id,
            planned=design.kernel.steps,
            counted=trips[design.id],
        )
        for design in pipeline.designs
    )
    result = CsimResult(images=len(inputs), mismatches=len(wrong), layers=layers)
    job.output("build/csim.json").write_text(
        result.model_dump_json(indent=2) + "\n", encoding="utf-8"
    )


def run_csim(build: Path, q: NDArray[Any]) -> Codes:
    """From [n][H][W][C] to [n][outputs], by the simulator that `csim` left in `build`."""
    folder = build.absolute() / "csim"
    described, planned = folder / LAYOUT, folder / "plan.json"  # format 1 has the latter
    if not ((folder / PROGRAM).is_file() and (described.is_file() or planned.is_file())):
        raise WinoforgeError(f"{folder}: holds no C++ simulator. Run `doit csim` to make it.")
    pipeline = Pipeline.load(described) if described.is_file() else Plan.load(planned).pipeline
    return _run_network(folder / PROGRAM, pipeline, q)[0]


def simulate_layer(
    program: Path, design: Design, inputs: Sequence[NDArray[Any]], weights: bytes = b""
) -> tuple[Codes, Trips]:
    """Each input has a row an image, and so has the output. `weights` are a loadable layer's."""
    images = len(inputs[0])
    inputs = [*inputs, np.frombuffer(weights, np.int8)] if weights else inputs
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
    planned, cycles = design.kernel.steps, design.cycles
    for stage in sorted({*planned, *trips}):
        counted = trips.get(stage, 0)
        if stage in planned and counted != planned[stage]:
            yield f"{stage} takes {counted} trips an image, but {planned[stage]} are planned"
        elif counted > cycles:
            yield f"{stage} takes {counted} trips an image, but the layer has {cycles} cycles"


def _plan_faults(design: Design, trips: Trips) -> Iterator[str]:
    for fault in trip_faults(design, trips):
        yield f"  Layer '{design.layer.name}': {fault}."


def _run_network(
    program: Path, pipeline: Pipeline, q: NDArray[Any], job: Job | None = None
) -> tuple[Codes, dict[str, Trips]]:
    largest = max(pipeline.input.values, *(design.output_values for design in pipeline.designs))
    size = max(BATCH_VALUES // largest, 2)
    sources = {(each.sink, each.port): each.source for each in pipeline.links}
    outputs, trips = np.empty((len(q), pipeline.output.values), np.int16), {}
    loaded = io.BytesIO(core_bytes(pipeline, program.parent))
    weights = {design.id: loaded.read(design.loaded_bytes) for design in pipeline.designs}
    for start in range(0, len(q), size):
        streams: dict[str | None, NDArray[Any]] = {None: q[start : start + size]}
        for design in pipeline.designs:
            if job:
                job.progress(f"{design.id}, from image {start + 1} of {len(q)}")
            ports = range(len(design.input_lanes))
            inputs = [streams[sources[design.id, port]] for port in ports]
            simulated = simulate_layer(program, design, inputs, weights[design.id])
            streams[design.id], trips[design.id] = simulated
        outputs[start : start + size] = streams[sources[None, 0]]
    return outputs, trips
