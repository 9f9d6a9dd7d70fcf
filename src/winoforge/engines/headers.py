"""The `headers:<layer>` task: a folder with all that Vitis HLS needs to build one layer."""

import shutil
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from winoforge.engines.hls_files import copied_files, sources_folder
from winoforge.ir.bundle import Arrays
from winoforge.ir.integer import Codes
from winoforge.kernels.design import Design, load_layer
from winoforge.quantize.reference import run_layer
from winoforge.render import render
from winoforge.runner.job import Job

COSIM_IMAGES = 2  # the second shows that the first left no state behind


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
    folder = job.output(sources_folder(design.id))
    write_sources(folder, design, arrays, job.params["cosim"], job.params.get("macros", ()))


def write_sources(
    folder: Path, design: Design, arrays: Arrays, cosim: bool = False, macros: Iterable[str] = ()
) -> None:
    top, tables = f"wf_layer_{design.id}", _tables(design, arrays)
    body = design.kernel.hls(design)
    ports = zip(design.input_bits, design.input_lanes, design.input_values, strict=True)
    values: dict[str, Any] = {
        "design": design,
        "top": top,
        "body": body,
        "tables": tables,
        "loading": design.kernel.loading,
        "inputs": [Port(f"in{number}", *port) for number, port in enumerate(ports)],
        "weights": [Port("weights", 8, 1, design.loaded_bytes)] if design.loaded_bytes else [],
        "output": Port("out0", design.output_bits, design.output_lanes, design.output_values),
        "cosim": cosim,
        "cflags": ["-std=c++14", *(f"-D{macro}" for macro in macros)],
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
    for source in copied_files(body.header, cosim):
        shutil.copyfile(source, folder / source.name)
    if cosim:
        _write_cosim_vectors(folder, design, arrays)


def stream_output(design: Design, arrays: Arrays, inputs: list[Codes]) -> Codes:
    """What the reference says that the output port gives, which a fused pool changes."""
    return design.kernel.port_output(inputs, partial(run_layer, design.layer, arrays))


def _tables(design: Design, arrays: Arrays) -> list[Table]:
    """An array for each field of each port."""
    return [
        Table(
            field.name,
            field.bits + (not field.signed),  # every entry has a sign
            values.shape[:1] if port.readers else values.shape,
            values.ravel().tolist(),
        )
        for port, words in design.kernel.built_in(arrays)
        for field, values in zip(port.fields, port.arranged(words), strict=True)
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
