"""Projects of the real graph that are small enough to build in seconds."""

import shutil

import numpy as np
import onnx
from onnx import helper, numpy_helper
from PIL import Image

from tests.runner.project import Project
from winoforge.resources import PACKAGE

IMPORTED = """\
dataset: {source: images}
model: model.onnx
quantize: {bits: 8, max_accuracy_drop: 1}
hardware: {multipliers: 4, algorithm: direct, clock_mhz: {ulx3s: 25}}
boards: [kcu116, ulx3s]
"""
SEARCHED = """\
dataset: {source: images}
model: model.yaml
train: {epochs: 1}
search: {iterations: 0}
quantize: {max_accuracy_drop: 1}
"""
DEFINITION = """\
input: [6, 6, 1]
layers:
  - {op: conv, filters: 2, kernel: 5, padding: same, activation: relu}
  - {op: flatten}
  - {op: dense, units: classes}
"""


def add_image(root, label, number):
    pixels = np.random.default_rng([label, number]).integers(0, 128, (6, 6)) + 100 * label
    (root / f"images/{label}").mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels.astype(np.uint8)).save(root / f"images/{label}/{number}.png")


def write_model(root, seed, conv="conv"):
    rng = np.random.default_rng(seed)
    shapes = {"w": (2, 1, 3, 3), "b": (2,), "v": (2, 32), "c": (2,)}
    graph = helper.make_graph(
        [
            helper.make_node("Conv", ["x", "w", "b"], ["y"], conv),
            helper.make_node("Relu", ["y"], ["r"], "relu"),
            helper.make_node("Flatten", ["r"], ["f"], "flatten"),
            helper.make_node("Gemm", ["f", "v", "c"], ["scores"], "dense", transB=1),
        ],
        "tiny",
        [helper.make_tensor_value_info("x", onnx.TensorProto.FLOAT, [1, 1, 6, 6])],
        [helper.make_tensor_value_info("scores", onnx.TensorProto.FLOAT, [1, 2])],
        [
            numpy_helper.from_array(rng.normal(size=shape).astype(np.float32), name)
            for name, shape in shapes.items()
        ],
    )
    onnx.save(helper.make_model(graph), root / "model.onnx")


def new_project(root, cache, site, settings):
    for label in (0, 1):
        for number in range(12):
            add_image(root, label, number)
    write_model(root, 0)
    project = Project(root, cache)
    project.environment = {"PYTHONPATH": str(site)}
    project.write("project.yaml", settings)
    project.write("model.yaml", DEFINITION)
    shutil.copy(PACKAGE / "templates/init/dodo.py.txt", root / "dodo.py")
    return project
