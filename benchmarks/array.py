"""The array on large networks, counted by Verilator and Yosys, beside the peers' figures.

    python -m benchmarks.array FOLDER MODELS IMAGES [--only CASE ...]

MODELS holds timm's resnet18.a1_in1k and resnet50.a1_in1k as resnet18.onnx and resnet50.onnx. IMAGES
holds one picture of each ImageNet class, in the classes' order by name. VGG16's weights are random,
since no cycle depends on them. Results stay in FOLDER, so a second run is quick.
"""

import argparse
import json
from pathlib import Path
from typing import Any

import numpy as np
import yaml
from onnx import TensorProto, helper, numpy_helper, save
from PIL import Image, ImageOps

from benchmarks.projects import init_project, measure, print_table
from benchmarks.throughput import synthesised

SIDE, SHORT_SIDE = 224, 236
MOST_LUTS = 110_000
# The target in MAC/DSP/cycle, and the peer's published figure.
CASES = {
    "resnet18": (2.4, "AMD's DPU: 1.73"),
    "resnet50": (1.8, "AMD's DPU: 1.67"),
    "vgg16": (4.5, "WinoCNN: 3.1"),
}
VGG_STAGES = ((2, 64), (2, 128), (3, 256), (3, 512), (3, 512))  # convolutions, and their filters


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    for name in ("folder", "models", "images"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--only", nargs="+", choices=CASES, default=list(CASES))
    arguments = parser.parse_args()
    # One project, so that all the networks run on the one array that is compiled for the first.
    project = init_project(arguments.folder.absolute())
    write_data(project, arguments.images)
    write_vgg(project / "vgg16.onnx")
    header = ["Network", "Cycles (emulator)", "DSP", "LUT", "MAC/DSP/cycle", "Target"]
    header += ["Peer, on a board", "Accuracy (float)", "Compiling", "doit sim"]
    print_table(
        header, (row(project, name, arguments.models.absolute()) for name in arguments.only)
    )


def row(project: Path, name: str, models: Path) -> list[str]:
    # Accuracy is judged on ResNet-18. The others need only a few images for their ranges.
    judged = name == "resnet18"
    data = {"source": "calibration.npz", "test": "all.npz" if judged else "few.npz"}
    settings: dict[str, Any] = {
        "dataset": data | {"mean": [0.485, 0.456, 0.406], "std": [0.229, 0.224, 0.225]},
        "model": str(models / f"{name}.onnx"),
        "quantize": {"bits": 8, "max_accuracy_drop": 1},
        "hardware": {"architecture": "array", "multipliers": 690},
        "boards": ["kcu116"],
    }
    if not judged:
        settings["dataset"] |= {"source": "few.npz", "labels": "none"}
    if name == "vgg16":
        settings |= {"model": "vgg16.onnx", "objective": "values"}
    (project / "project.yaml").write_text(yaml.safe_dump(settings))
    before, _ = measure(project, "quantize")
    seconds, megabytes = measure(project, "plan")
    simulating, _ = measure(project, "sim")

    build = project / "build"
    gate, plan, sim = (
        json.loads((build / f"{n}.json").read_bytes()) for n in ("quantize", "plan", "sim")
    )
    used, (target, peer) = synthesised(build), CASES[name]
    use = plan["macs"] / used.dsp / sim["cycles_per_image"]
    return [
        name,
        f"{sim['cycles_per_image']:,} ({plan['cycles_per_image']:,})",
        f"{used.dsp}",
        f"{used.lut:,}",
        f"{use:.2f}",
        f"{target}: {'met' if use >= target and used.lut <= MOST_LUTS else 'MISSED'}",
        peer,
        f"{gate['fixed_accuracy']:.1%} ({gate['float_accuracy']:.1%})" if judged else "",
        f"{seconds:.0f} s, {megabytes:,.0f} MB",
        f"{before + seconds + simulating:.0f} s",
    ]


def write_data(project: Path, images: Path) -> None:
    if (project / "few.npz").exists():
        return
    margin = (SHORT_SIDE - SIDE) // 2
    pictures = []
    for file in sorted(images.glob("*.JPEG")):
        with Image.open(file) as image:
            square = ImageOps.fit(image.convert("RGB"), (SHORT_SIDE, SHORT_SIDE))
        pictures.append(np.asarray(ImageOps.crop(square, margin)))
    x, y = np.array(pictures), np.arange(len(pictures))
    # Every tenth picture sets the ranges, and the accuracy is that of the others.
    own = y % 10 == 9
    np.savez(project / "calibration.npz", x=x[own], y=y[own])
    np.savez(project / "all.npz", x=x[~own], y=y[~own])
    np.savez(project / "few.npz", x=x[::125])


def write_vgg(path: Path) -> None:
    rng, nodes, weights = np.random.default_rng(0), [], []

    def add(op: str, *others: str, **options: Any) -> None:
        name, source = f"{op.lower()}{len(nodes)}", nodes[-1].output[0] if nodes else "image"
        nodes.append(helper.make_node(op, [source, *others], [name], name, **options))

    channels = 3
    for count, filters in VGG_STAGES:
        for _ in range(count):
            kernel = rng.normal(0, (2 / 9 / channels) ** 0.5, (filters, channels, 3, 3))
            weights.append(numpy_helper.from_array(kernel.astype(np.float32), f"w{len(weights)}"))
            add("Conv", weights[-1].name, pads=[1] * 4)
            add("Relu")
            channels = filters
        add("MaxPool", kernel_shape=[2, 2], strides=[2, 2])
    image = helper.make_tensor_value_info("image", TensorProto.FLOAT, [1, 3, SIDE, SIDE])
    maps = helper.make_tensor_value_info(nodes[-1].output[0], TensorProto.FLOAT, [1, 512, 7, 7])
    graph = helper.make_graph(nodes, "vgg16", [image], [maps], weights)
    save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8), path)


if __name__ == "__main__":
    main()
