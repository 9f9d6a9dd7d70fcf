"""What the benchmarks of one board share: a small network, routed and then given new weights."""

import argparse
import atexit
import json
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import yaml
from onnx import TensorProto, helper, numpy_helper, save

from benchmarks.projects import init_project, measure, print_table

HEADER = ["Build", "Seconds", "DSPs", "LUTs", "Block RAMs", "Clock, MHz", "fmax, MHz"]


def write_model(project: Path, seed: int) -> None:
    """A convolution and a dense layer. No logic depends on the weights, so they are random."""
    rng = np.random.default_rng(seed)
    shapes = {"kernel": (2, 1, 3, 3), "matrix": (72, 4)}
    graph = helper.make_graph(
        [
            helper.make_node("Conv", ["x", "kernel"], ["map"], name="conv"),
            helper.make_node("Relu", ["map"], ["rectified"]),
            helper.make_node("Flatten", ["rectified"], ["flat"]),
            helper.make_node("MatMul", ["flat", "matrix"], ["y"], name="dense"),
        ],
        "small",
        [helper.make_tensor_value_info("x", TensorProto.FLOAT, [1, 1, 8, 8])],
        [helper.make_tensor_value_info("y", TensorProto.FLOAT, [1, 4])],
        [
            numpy_helper.from_array(rng.normal(size=shapes[name]).astype("f4"), name)
            for name in shapes
        ],
    )
    save(helper.make_model(graph), project / "model.onnx")


def rows(project: Path, board: str, hardware: dict[str, Any]) -> Iterator[list[str]]:
    settings = {
        "dataset": {"source": "data.npz"},
        "model": "model.onnx",
        "quantize": {"max_accuracy_drop": 1},
        "hardware": hardware,
        "boards": [board],
    }
    (project / "project.yaml").write_text(yaml.safe_dump(settings))
    pixels = np.random.default_rng(0).integers(0, 256, (80, 8, 8, 1), "u1")
    np.savez(project / "data.npz", x=pixels, y=np.arange(80) % 4)
    for seed, name in enumerate(("From nothing", "New weights")):
        write_model(project, seed)
        seconds, _ = measure(project, f"bitstream:{board}")
        result = json.loads((project / "build" / board / "bitstream.json").read_text())
        figures = (result[key] for key in ("dsp", "lut", "bram", "clock_mhz", "fmax_mhz"))
        yield [name, f"{seconds:.0f}", *(f"{figure:,g}" for figure in figures)]


def route(description: str | None, board: str, hardware: dict[str, Any]) -> Path:
    """Prints the table, and gives the project. It is in the command line's folder, if any."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("folder", type=Path, nargs="?", help="a new folder, to keep the project in")
    folder = parser.parse_args().folder
    if folder is None:
        temporary = tempfile.TemporaryDirectory()
        atexit.register(temporary.cleanup)
        folder = Path(temporary.name, "project")
    elif folder.exists():
        parser.error(f"{folder} exists, so its build would not be cold")
    project = init_project(folder.absolute())
    print_table(HEADER, rows(project, board, hardware))
    return project
