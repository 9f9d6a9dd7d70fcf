"""The `headers:<layer>` task: a folder with all that Vitis HLS needs to build one layer."""

import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from winoforge.engines.hls_config import config_sections
from winoforge.engines.hls_files import KERNELS, copied_files
from winoforge.engines.roms import roms
from winoforge.flows.amd.hls_layout import sources_folder
from winoforge.ir.bundle import Arrays
from winoforge.pipeline.design import Design, load_layer
from winoforge.pipeline.winograd import WINOGRAD
from winoforge.quantize.reference import Codes, run_layer
from winoforge.render import render
from winoforge.runner.job import Job

COSIM_IMAGES = 2  # the second shows that the first left no state behind
ARRAY_NAMES = {
    "weights": ("weights",),
    "requantize": ("biases", "shifts"),
    "table": ("bases", "slopes"),
}


@dataclass(frozen=True)
class Port:
    name: str
    bits: int
    lanes: int
    values: int  # an image


@dataclass(frozen=True)
class Table:
    name: str
    bits: int
    shape: tuple[int, ...]
    values: list[int]


def headers(job: Job) -> None:
    design, arrays = load_layer(job.inputs["layer"])
    write_sources(job.output(sources_folder(design.id)), design, arrays, job.params["cosim"])


def write_sources(folder: Path, design: Design, arrays: Arrays, cosim: bool = False) -> None:
    top, tables = f"wf_layer_{design.id}", _tables(design, arrays)
    ports = zip(design.input_bits, design.input_lanes, design.input_values, strict=True)
    values: dict[str, Any] = {
        "design": design,
        "top": top,
        "sections": config_sections(design),
        "tables": tables,
        "inputs": [Port(f"in{number}", *port) for number, port in enumerate(ports)],
        "output": Port("out0", design.output_bits, design.output_lanes, design.output_values),
        "kernel": _kernel(design),
        "kernel_header": KERNELS[design.algorithm],
        "cosim": cosim,
        "images": COSIM_IMAGES,
    }
    files = {"top.h": f"{top}.h", "top.cpp": f"{top}.cpp"}
    files |= {name: name for name in ("config.h", "layer.tcl", "simulate.cpp")}
    if tables:
        files["weights.h"] = "weights.h"
    if cosim:
        files["testbench.cpp"] = "testbench.cpp"
    for template, name in files.items():
        render(f"hls/{template}.j2", folder / name, **values)
    for source in copied_files(design.algorithm, cosim):
        shutil.copyfile(source, folder / source.name)
    if cosim:
        _write_cosim_vectors(folder, design, arrays)


def stream_output(design: Design, arrays: Arrays, inputs: list[Codes]) -> Codes:
    """What the reference says that the output port gives, which a fused pool changes."""
    if design.algorithm == "fused":
        return inputs[0]
    output = run_layer(design.layer, arrays, inputs)
    if not design.fused_pool:
        return output
    images, height, width, channels = output.shape
    even = output[:, : height // 2 * 2, : width // 2 * 2]
    blocks = even.reshape(images, height // 2, 2, width // 2, 2, channels)
    return np.asarray(blocks.max(axis=(2, 4)))


def _kernel(design: Design) -> str:
    if design.algorithm in WINOGRAD:
        return "winograd_pooled" if design.fused_pool else "winograd"
    if design.algorithm in ("direct", "depthwise"):
        return "convolution"
    if design.algorithm == "lookup" and design.layer.fraction_bits:
        return "interpolate"
    return design.algorithm


def _tables(design: Design, arrays: Arrays) -> list[Table]:
    """An array for each field of each ROM."""
    return [
        Table(
            name,
            bits + (name == "shifts"),  # the others have a sign already
            field.shape[:1] if kind == "table" else field.shape,
            field.ravel().tolist(),
        )
        for kind, rom in roms(design, arrays).items()
        for name, bits, field in zip(
            ARRAY_NAMES[kind], rom.shape.field_bits, rom.fields, strict=False
        )
    ]


def _write_cosim_vectors(folder: Path, design: Design, arrays: Arrays) -> None:
    form, random = design.layer.input_format, np.random.default_rng(0)
    inputs = [
        random.integers(form.low, form.high + 1, (COSIM_IMAGES, values), np.int16)
        for values in design.input_values
    ]
    for number, values in enumerate(inputs):
        values.tofile(folder / f"in{number}.bin")
    stream_output(design, arrays, inputs).tofile(folder / "expected.bin")
