"""Really routes a small network for the Tang Nano 20K, and then gives it new weights.

python -m benchmarks.gowin [FOLDER]
"""

import argparse
import json
import tempfile
from pathlib import Path

import numpy as np
from onnx import TensorProto, helper, numpy_helper, save

from benchmarks.projects import init_project, measure, print_table

PROJECT = """
dataset: {source: data.npz}
model: model.onnx
quantize: {max_accuracy_drop: 1}
hardware: {multipliers: 4, algorithm: direct}
boards: [tangnano20k]
"""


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


def rows(project: Path) -> list[list[str]]:
    (project / "project.yaml").write_text(PROJECT)
    pixels = np.random.default_rng(0).integers(0, 256, (80, 8, 8, 1), "u1")
    np.savez(project / "data.npz", x=pixels, y=np.arange(80) % 4)
    found = []
    for seed, name in enumerate(("From nothing", "New weights")):
        write_model(project, seed)
        seconds, _ = measure(project, "bitstream:tangnano20k")
        result = json.loads((project / "build/tangnano20k/bitstream.json").read_text())
        figures = (result[key] for key in ("dsp", "lut", "bram", "clock_mhz", "fmax_mhz"))
        found.append([name, f"{seconds:.0f}", *(f"{figure:,g}" for figure in figures)])
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?", help="a new folder, to keep the project in")
    folder = parser.parse_args().folder
    if folder and folder.exists():
        parser.error(f"{folder} exists, so its build would not be cold")
    with tempfile.TemporaryDirectory() as temporary:
        project = init_project((folder or Path(temporary, "project")).absolute())
        header = ["Build", "Seconds", "DSPs", "LUTs", "Block RAMs", "Clock, MHz", "fmax, MHz"]
        print_table(header, rows(project))


if __name__ == "__main__":
    main()
