"""The accuracy of files that other people trained or quantised, beside their own runtimes'.

python -m benchmarks.quantised TRAINED CIFAR KEYWORDS [--only NAME ...] [--runtimes]

TRAINED holds the files named in `FILES`. CIFAR holds CIFAR-10 images as train.npz and test.npz, and
KEYWORDS is an .npz of MLPerf Tiny's 1,000 keyword features. Each has the arrays x and y.
"""

import argparse
import json
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.projects import build_project, print_table

NORMALISED = {"scale": 1 / 255, "mean": [0.4914, 0.4822, 0.4465], "std": [0.247, 0.243, 0.261]}
FILES: dict[str, dict[str, Any]] = {
    "mlperf_resnet8_int8.tflite": {"scale": 1},
    "mlperf_kws_int8.tflite": {"scale": 1},
    "nn2fpga_resnet8_4bit.onnx": NORMALISED,
    "mlperf_resnet8.h5": {"scale": 1},
    "mlperf_resnet8_float.tflite": {"scale": 1},
}


def in_own_runtime(model: Path, test: Path) -> float:
    scaling, data = FILES[model.name], np.load(test)
    x = (data["x"] * scaling["scale"] - scaling.get("mean", 0)) / np.array(scaling.get("std", 1))
    x = x.astype(np.float32)
    if model.suffix == ".tflite":
        from tests.network.tflite_files import interpreted

        scores = interpreted(model, x)
    elif model.suffix == ".onnx":
        import onnx

        from tests.network.test_onnx_quantised import in_qonnx

        scores = in_qonnx(onnx.load(model), x.transpose(0, 3, 1, 2))
    else:
        import keras

        scores = keras.saving.load_model(model, compile=False).predict(x, verbose=0)
    return float(np.mean(scores.argmax(axis=1) == data["y"]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("trained", "cifar", "keywords"):
        parser.add_argument(name, type=lambda text: Path(text).resolve())
    parser.add_argument("--only", nargs="+", choices=FILES, default=list(FILES))
    parser.add_argument("--runtimes", action="store_true", help="run each file's own too (slow)")
    arguments = parser.parse_args()

    def row(name: str, scratch: Path) -> list[str]:
        model = arguments.trained / name
        train, test = (arguments.cifar / f"{split}.npz" for split in ("train", "test"))
        if "kws" in name:
            # There are no others to calibrate on, so each half is scored after the other's turn.
            data, test = np.load(arguments.keywords), arguments.keywords
            halves = [scratch / f"half{start}.npz" for start in (0, 1)]
            for start, half in enumerate(halves):
                np.savez(half, x=data["x"][start::2], y=data["y"][start::2])
            turns = [halves, halves[::-1]]
        else:
            turns = [[train, test]]
        results = []
        for source, scored in turns:
            project = {
                "dataset": {"source": str(source), "test": str(scored), **FILES[name]},
                "model": str(model),
                "quantize": {"max_accuracy_drop": 1},
                "boards": ["kcu116"],
            }
            build = build_project(scratch / model.stem, project, "quantize")
            results.append(json.loads((build / "quantize.json").read_text()))
        found = [
            np.mean([each[f"{key}_accuracy"] for each in results]) for key in ("float", "fixed")
        ]
        own = f"{in_own_runtime(model, test):.2%}" if arguments.runtimes else ""
        return [f"`{name}`", own, *(f"{accuracy:.2%}" for accuracy in found)]

    with tempfile.TemporaryDirectory() as scratch:
        rows = (row(name, Path(scratch)) for name in arguments.only)
        print_table(["File", "Its own runtime", "Float", "Fixed point"], rows)


if __name__ == "__main__":
    main()
