"""MLPerf Tiny's ResNet-8 at 4 bits, after quantisation-aware training.

    python -m benchmarks.aware FOLDER TRAINED CIFAR [--epochs N] [--threads N]

TRAINED holds mlperf_resnet8.h5, and CIFAR holds train.npz and test.npz. The project is made in
FOLDER. The time is that of this run, so it means nothing if the result comes from the cache.
"""

import argparse
import json
import os
import time
from pathlib import Path

from benchmarks.projects import build_project, print_table
from winoforge.config.quantize import AwareSettings

TARGET, MOST_MINUTES = 0.839, 30


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    for name in ("folder", "trained", "cifar"):
        parser.add_argument(name, type=lambda text: Path(text).resolve())
    for name in ("epochs", "threads"):
        parser.add_argument(f"--{name}", type=int, default=getattr(AwareSettings(), name))
    arguments = parser.parse_args()
    train, test = (str(arguments.cifar / f"{name}.npz") for name in ("train", "test"))
    aware = {"epochs": arguments.epochs, "threads": arguments.threads}
    project = {
        "dataset": {"source": train, "test": test, "scale": 1},
        "model": str(arguments.trained / "mlperf_resnet8.h5"),
        "quantize": {"bits": 4, "max_accuracy_drop": 1, "aware": aware},
        "boards": ["kcu116"],
    }
    started = time.perf_counter()
    build = build_project(arguments.folder, project, "quantize")
    minutes = (time.perf_counter() - started) / 60
    cpu_minutes = (os.times().children_user + os.times().children_system) / 60
    result = json.loads((build / "quantize.json").read_text())
    met = (result["fixed_accuracy"] >= TARGET, minutes <= MOST_MINUTES)
    accuracies = (f"{result[key]:.2%}" for key in ("float_accuracy", "fixed_accuracy"))
    times = (f"{each:.1f}" for each in (minutes, cpu_minutes))
    goals = [f"{TARGET:.1%}", f"{MOST_MINUTES} minutes"]
    print_table(
        ["Epochs", "Float", "4 bits", "Minutes", "CPU minutes", *goals],
        [[str(arguments.epochs), *accuracies, *times, *("met" if ok else "missed" for ok in met)]],
    )


if __name__ == "__main__":
    main()
