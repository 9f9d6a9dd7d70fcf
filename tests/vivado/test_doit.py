"""`doit bitstream:<board>` as a user types it, in a project that needs no training."""

import shutil
import subprocess
import sys

import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper, save

from winoforge.cli.main import main
from winoforge.runner.tools import find_tool

PROJECT = """
dataset: {source: data.npz}
model: model.onnx
quantize: {max_accuracy_drop: 1}
hardware: {multipliers: 2}
boards: [KCU116]
"""


def write_project(root):
    assert main(["init", str(root)]) == 0
    (root / "project.yaml").write_text(PROJECT)
    rng = np.random.default_rng(0)
    np.savez(root / "data.npz", x=rng.integers(0, 256, (40, 3, 3, 1), "u1"), y=np.arange(40) % 2)
    graph = helper.make_graph(
        [
            helper.make_node("Flatten", ["x"], ["flat"]),
            helper.make_node("MatMul", ["flat", "w"], ["y"], name="dense"),
        ],
        "tiny",
        [helper.make_tensor_value_info("x", TensorProto.FLOAT, [1, 1, 3, 3])],
        [helper.make_tensor_value_info("y", TensorProto.FLOAT, [1, 2])],
        [numpy_helper.from_array(rng.normal(size=(9, 2)).astype("f4"), "w")],
    )
    save(helper.make_model(graph), root / "model.onnx")


def test_without_vivado_and_then_with_it(programs, tmp_path):
    install = tmp_path / "Xilinx/bin"
    install.mkdir(parents=True)
    shutil.move(programs / "vivado", install)
    if find_tool("vivado"):
        pytest.skip("a real Vivado is on PATH")
    root = tmp_path / "my $project [1]"
    write_project(root)

    def doit(*arguments):
        command = [sys.executable, "-m", "doit", "bitstream:kcu116", *arguments]
        result = subprocess.run(command, cwd=root, capture_output=True, text=True, check=False)
        return result.returncode, " ".join((result.stdout + result.stderr).split())

    folder = root / "build/kcu116"
    status, output = doit()
    assert status != 0
    assert "Install AMD Vivado" in output
    assert "build/kcu116/" in output
    assert "run by hand" in output
    assert "Traceback" not in output
    assert (folder / "hls/dense/run_hls.tcl").is_file()
    assert not (folder / "design.bit").exists()

    status, output = doit(f"vendor.vivado={install.parent}", "hardware.engine=rtl")
    assert status == 0, output
    assert (folder / "design.bit").is_file()
    assert (folder / "deploy/design.bit").is_file()
    assert not (folder / "hls").exists()
