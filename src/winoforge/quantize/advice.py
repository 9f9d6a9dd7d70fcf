"""What to tell the user when a network does badly."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from winoforge.config.quantize import MAX_BITS, QuantizeSettings
from winoforge.data.store import Dataset
from winoforge.ir.node import INPUT
from winoforge.network.evaluate import run_float
from winoforge.network.lower import Lowered
from winoforge.quantize.evaluation import Evaluation, LayerEvaluation
from winoforge.quantize.reference import classify

_NEAR_CHANCE = 0.1  # above it, in mean recall
_CLEARLY_BETTER = 0.2
_TRIAL_IMAGES = 256
_USUAL_SCALINGS = {
    "scale: 1": (1.0, 0.0, 1.0),
    "scale: 0.00392157": (1 / 255, 0.0, 1.0),
    "scale: 1, mean: 127.5, std: 127.5": (1.0, 127.5, 127.5),
}
_NAMED_LAYERS = 3


def spare_scores_warning(scores: int, classes: int) -> str | None:
    if scores <= classes:
        return None
    return (
        f"The network gives {scores} scores, but the dataset has {classes} classes, which are "
        "taken to be its first. If they are not, list all of its classes under dataset.classes."
    )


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
    trials = {keys: _recall_with(network, dataset, *s) for keys, s in _USUAL_SCALINGS.items()}
    keys = max(trials, key=lambda keys: trials[keys])
    if trials[keys] > recall + _CLEARLY_BETTER:
        return text + f"With `{keys}` it gets {trials[keys]:.0%} of some validation images right."
    return text + "Check the order of the classes too, or train for longer."


def gate_message(
    evaluation: Evaluation, score_errors: dict[str, float], settings: QuantizeSettings
) -> str:
    drop = evaluation.float_accuracy - evaluation.fixed_accuracy
    worst = sorted(evaluation.layers, key=lambda row: -score_errors[row.name])[:_NAMED_LAYERS]
    worst = [row for row in worst if score_errors[row.name] > 0] or worst
    return "\n".join(
        [
            f"Accuracy on {evaluation.test_images:,} test images falls from "
            f"{evaluation.float_accuracy:.2%} in float to {evaluation.fixed_accuracy:.2%} in fixed "
            f"point. That is a drop of {drop:.4g}, and quantize.max_accuracy_drop is "
            f"{settings.max_accuracy_drop:g}.",
            "The layers that lose most, by how far each one alone moves the scores:",
            *(f"  {_described(row)}: {score_errors[row.name]:.1%}" for row in worst),
            "Try one of these:",
            *(f"  {remedy}" for remedy in _remedies(worst[0], settings)),
            *evaluation.warnings,
        ]
    )


def _described(row: LayerEvaluation) -> str:
    if row.name == INPUT:
        return f"the input ({row.activation_bits} bits)"
    weights = f"{row.weight_bits}-bit weights, " if row.weight_bits else ""
    return f"{row.name} ({weights}{row.activation_bits}-bit output)"


def _remedies(worst: LayerEvaluation, settings: QuantizeSettings) -> list[str]:
    accept = "Raise quantize.max_accuracy_drop, if this accuracy will do."
    if settings.format:
        return ["Remove quantize.format, so that each layer gets a scale of its own.", accept]
    remedies = []
    widths = {
        "weight_bits": worst.weight_bits or MAX_BITS,
        "activation_bits": worst.activation_bits,
    }
    wider = {key: min(bits + 2, MAX_BITS) for key, bits in widths.items() if bits < MAX_BITS}
    if wider and worst.name == INPUT:
        remedies.append(f"Widen the input: set quantize.input_bits to {wider['activation_bits']}.")
    elif wider:
        changes = " and ".join(f"{key} to {bits}" for key, bits in wider.items())
        remedies.append(f"Widen the first: under quantize.layers.{worst.name}, set {changes}.")
    if settings.bits == "auto":
        remedies.append("Raise dataset.validation_fraction, so that `auto` judges on more images.")
    elif settings.bits < MAX_BITS:
        remedies.append("Raise quantize.bits, or set it to auto.")
    return [*remedies, accept]


def _recall_with(
    network: Lowered, dataset: Dataset, scale: float, mean: float, std: float
) -> float:
    preprocessing = replace(dataset.preprocessing, scale=scale, mean=(mean,), std=(std,))
    split = replace(dataset, preprocessing=preprocessing).split("validation")
    labels = split.labels[:_TRIAL_IMAGES]
    with np.errstate(over="ignore", invalid="ignore"):
        scores = [run_float(network, split.read([index])) for index in range(len(labels))]
    return _mean_recall(labels, classify(network.nodes, np.concatenate(scores)))


def _mean_recall(labels: NDArray[np.int64], predicted: NDArray[np.int64]) -> float:
    """Unlike accuracy, this is not flattered by always naming the commonest class."""
    return float(np.mean([np.mean(predicted[labels == c] == c) for c in np.unique(labels)]))
