"""The search from AlexNet, and whether starting from the parent's filters pays.

python -m benchmarks.search alexnet DATA    DATA holds train/ and test/, each of class folders
python -m benchmarks.search inherit
"""

import argparse
import resource
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import mean

import numpy as np

from benchmarks.projects import build_project, print_table
from winoforge.data.store import Dataset
from winoforge.network.graph import TrainedNetwork
from winoforge.network.lower import lower
from winoforge.pipeline.model import Plan
from winoforge.quantize.evaluation import Evaluation
from winoforge.quantize.measure import float_classes
from winoforge.search.result import SearchResult
from winoforge.train.history import WEIGHTS, History

ALEXNET_CONV_MACS = 1_072_835_712
TARGET_REDUCTION = 12.5
# AlexNet's layers are some 30 times as wide as the candidates', and need a gentler start.
ALEXNET_TRAINING = {"learning_rate": 1e-4, "initialization": "glorot", "threads": 2}


@dataclass(frozen=True)
class AlexNetSearch:
    search: SearchResult
    plan: Plan
    evaluation: Evaluation  # of the chosen candidate, on the test split
    alexnet_validation: float
    alexnet_test: float
    wall_seconds: float
    cpu_seconds: float

    @property
    def reduction(self) -> float:
        candidates = self.search.candidates
        return candidates[0].conv_macs / candidates[self.search.chosen].conv_macs

    def summary(self) -> str:
        used, free = self.plan.boards["kcu116"].used, self.plan.boards["kcu116"].available
        return (
            f"{self.reduction:.1f} times fewer convolution MACs; "
            f"{self.evaluation.float_accuracy:.2%} in float and "
            f"{self.evaluation.fixed_accuracy:.2%} at 8 bits, against {self.alexnet_test:.2%} for "
            f"`alexnet`; an estimated {used.dsp} of {free.dsp} DSP and {used.bram:g} of "
            f"{free.bram:g} BRAM36 on the KCU116; {self.wall_seconds / 60:.0f} min "
            f"({self.cpu_seconds / 60:.0f} CPU min)"
        )

    def show(self) -> None:
        rows = []
        for index, candidate in enumerate(self.search.candidates):
            accuracy = candidate.validation_accuracy if index else self.alexnet_validation
            if accuracy is not None:
                name = f"{index}{' (chosen)' * (index == self.search.chosen)}"
                filters = " ".join(map(str, candidate.filters))
                cycles = f"{candidate.cycles:,}" if candidate.cycles else ""
                rows.append([name, filters, f"{candidate.conv_macs:,}", cycles, f"{accuracy:.1%}"])
        header = ["Candidate", "Filters", "Convolution MACs", "Cycles (estimated)", "Validation"]
        print_table(header, rows)
        print(f"On the test split: {self.summary()}.")


def alexnet_search(data: Path, work: Path) -> AlexNetSearch:
    """Builds two projects under `work`. The test split is read once, after the choice."""
    train = {"epochs": 10, "batch_size": 16, "augment": {"flip": "both"}, "threads": 1}
    search = {
        "iterations": 12,
        "max_macs": int(ALEXNET_CONV_MACS / TARGET_REDUCTION),
        "min_filters": 8,
        "filter_step": 4,
        "max_head_weights": 2048,
    }
    project = {
        "dataset": {
            "source": str(data.resolve() / "train"),
            "test": str(data.resolve() / "test"),
            "validation_fraction": 0.2,
            "mean": 0.5,
            "std": 0.3,
        },
        "model": "alexnet",
        "train": train,
        "search": search,
        "quantize": {"bits": 8, "max_accuracy_drop": 1},
        "boards": ["kcu116"],
    }
    original = {
        "train": train | ALEXNET_TRAINING,
        "search": search | {"baseline": True},
    }
    started, cpu = time.monotonic(), _children_cpu()
    searched = build_project(work / "searched", project, "plan")
    baseline = build_project(work / "alexnet", project | original, "train:0")
    return AlexNetSearch(
        search=SearchResult.load(searched / "search.json"),
        plan=Plan.load(searched / "plan.json"),
        evaluation=Evaluation.model_validate_json((searched / "evaluation.json").read_bytes()),
        alexnet_validation=History.load(baseline / "train/0").validation_accuracy,
        wall_seconds=time.monotonic() - started,
        cpu_seconds=_children_cpu() - cpu,
        alexnet_test=_test_accuracy(baseline, 0),
    )


def inheritance(work: Path, epochs: int, seeds: int) -> None:
    """LeNet-5's ladder on 5,000 digits, afresh and from each parent, with the same training."""
    accuracies: dict[tuple[int, bool], list[float]] = {}
    for seed in range(seeds):
        for inherit in (False, True):
            project = {
                "seed": seed,
                "dataset": {"source": "builtin:mnist5k"},
                "model": "lenet5",
                "train": {"epochs": epochs},
                "search": {"iterations": 3, "inherit": inherit},
            }
            build = build_project(work / f"inherit-{seed}-{inherit}", project, "search")
            candidates = SearchResult.load(build / "search.json").candidates
            for index in range(len(candidates)):
                accuracies.setdefault((index, inherit), []).append(_test_accuracy(build, index))
    rows = []
    for index, candidate in enumerate(candidates):
        cells = [
            f"{mean(found):.1%} ({min(found):.1%} to {max(found):.1%})"
            for found in (accuracies[index, False], accuracies[index, True])
        ]
        filters = " ".join(map(str, candidate.filters))
        rows.append([str(index), candidate.rule, filters, *cells])
    print_table(["Candidate", "Rule", "Filters", "Afresh", "From its parent"], rows)
    print(f"Test accuracy after {epochs} epochs, over {seeds} seeds.")


def _test_accuracy(build: Path, candidate: int) -> float:
    test = Dataset.open(build / "data").split("test")
    network = lower(TrainedNetwork.load(build / "train" / str(candidate) / WEIGHTS))
    return float(np.mean(float_classes(network, test) == test.labels))


def _children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description="Benchmarks of the search.")
    parser.add_argument("--work", type=Path, help="keep the projects in this folder")
    cases = parser.add_subparsers(dest="case", required=True)
    cases.add_parser("alexnet").add_argument("data", type=Path)
    inherit = cases.add_parser("inherit")
    inherit.add_argument("--epochs", type=int, default=5)
    inherit.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        work = arguments.work or Path(temporary)
        if arguments.case == "alexnet":
            alexnet_search(arguments.data, work).show()
        else:
            inheritance(work, arguments.epochs, arguments.seeds)


if __name__ == "__main__":
    main()
