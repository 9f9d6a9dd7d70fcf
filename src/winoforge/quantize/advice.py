"""What to tell the user when the float network does badly."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from winoforge.data.store import Dataset
from winoforge.network.evaluate import run_float
from winoforge.network.lower import Lowered
from winoforge.quantize.evaluation import Measures
from winoforge.quantize.reference import classify

_NEAR_CHANCE = 0.1  # above it, in mean recall
_CLEARLY_BETTER = 0.2
_TRIAL_IMAGES = 256
_USUAL_SCALINGS = {
    "scale: 1": (1.0, 0.0, 1.0),
    "scale: 0.00392157": (1 / 255, 0.0, 1.0),
    "scale: 1, mean: 127.5, std: 127.5": (1.0, 127.5, 127.5),
}


def spare_scores_warning(scores: int, classes: int) -> str | None:
    if scores <= classes:
        return None
    return (
        f"The network gives {scores} scores, but the dataset has {classes} classes, which are "
        "taken to be its first. If they are not, list all of its classes under dataset.classes."
    )


def misfit_warning(measures: Measures) -> str | None:
    """If a float output is no closer to its labels than a constant would be."""
    for output in measures.outputs:
        if output.float_accuracy is not None and output.float_accuracy <= 0:
            return (
                f"In float, the output {output.name!r} has a {measures.metric} of "
                f"{output.float_accuracy:.1%}, so the gate can tell little. Check dataset.scale, "
                "and that the labels are on the output's scale: they are never scaled. For an "
                "autoencoder, set dataset.labels: inputs."
            )
    return None


def scaling_warning(network: Lowered, dataset: Dataset, predicted: NDArray[np.int64]) -> str | None:
    """If the float network's classes for the test split are no better than guesses."""
    labels = dataset.split("test").labels
    present = len(np.unique(labels))
    chance, recall = 1 / present, _mean_recall(labels, predicted)
    if present == 1 or recall > chance + _NEAR_CHANCE:
        return None
    text = (
        f"The float network gets {np.mean(predicted == labels):.1%} of the test images right, "
        "which is near chance. Check the scaling: dataset.scale, mean and std must give the values "
        f"that it was trained on, and dataset.scale is now {dataset.preprocessing.scale:g}. "
    )
    trials = {
        keys: _recall_with(network, dataset, scale=scale, mean=(mean,), std=(std,))
        for keys, (scale, mean, std) in _USUAL_SCALINGS.items()
    }
    keys = max(trials, key=lambda keys: trials[keys])
    # The splits may differ by more than the scalings do, so the present one is tried there too.
    if trials[keys] > max(recall, _recall_with(network, dataset)) + _CLEARLY_BETTER:
        return text + f"With `{keys}` it gets {trials[keys]:.0%} of some validation images right."
    return text + "Check the order of the classes too, or train for longer."


def _recall_with(network: Lowered, dataset: Dataset, **changes: Any) -> float:
    preprocessing = replace(dataset.preprocessing, **changes)
    split = replace(dataset, preprocessing=preprocessing).split("validation")
    labels = split.labels[:_TRIAL_IMAGES]
    with np.errstate(over="ignore", invalid="ignore"):
        scores = [run_float(network, split.read([index])) for index in range(len(labels))]
    return _mean_recall(labels, classify(network.nodes, np.concatenate(scores)))


def _mean_recall(labels: NDArray[np.int64], predicted: NDArray[np.int64]) -> float:
    """Unlike accuracy, this is not flattered by always naming the commonest class."""
    counts, right = np.bincount(labels), np.bincount(labels, predicted == labels)
    return float(np.mean(right[counts > 0] / counts[counts > 0]))
