"""Whether the parts of a build belong together, by their contents. A copy has nothing else."""

import json
import zipfile
from pathlib import Path

import numpy as np

from winoforge.data.store import Dataset, Split
from winoforge.errors import WinoforgeError
from winoforge.ir.integer import Codes, IntNetwork
from winoforge.quantize.reference import quantize_input, run_network, to_classes

_SAMPLES = 3  # the vectors begin with at least so many test samples, if there are as many
_BATCH = 64


def check_data(folder: Path, dataset: Dataset, network: IntNetwork) -> None:
    """Refuses data, and so classes and preprocessing, that `network` was not made from."""
    try:
        belongs = _data_belongs(folder, dataset, network)
    except (OSError, EOFError, KeyError, ValueError) as error:
        raise WinoforgeError(f"{folder}: is damaged ({error}). Run doit.") from error
    if not belongs:
        raise WinoforgeError(
            f"{folder}: data/ and quantized.npz come from different builds. Run `doit vectors`."
        )


def check_vectors(file: Path, network: IntNetwork) -> None:
    if _inputs_if_own(file, network, slice(None)) is None:
        raise WinoforgeError(
            f"{file}: is damaged, or was made for another quantized.npz than the one that was "
            "opened. Run `doit vectors`, and open it again."
        )


def _data_belongs(folder: Path, dataset: Dataset, network: IntNetwork) -> bool:
    if tuple(dataset.preprocessing.shape) != network.graph.input_shape:
        return False
    evaluation, summary = folder / "evaluation.json", folder / "quantize.json"
    if evaluation.is_file():
        classes = json.loads(evaluation.read_bytes())["classes"]
        if tuple(classes[: len(dataset.classes)]) != dataset.classes:
            return False
    if not (dataset.folder / "test.npy").is_file():  # a copy may leave the samples out
        return True
    test = dataset.split("test")
    first = slice(min(_SAMPLES, len(test)))
    inputs = _inputs_if_own(folder / "vectors.npz", network, first)
    if inputs is not None:
        return np.array_equal(inputs, quantize_input(network.graph, test.read(first)))
    if not summary.is_file():
        return True
    # With no vectors of this network, what is left is to repeat its evaluation.
    facts = json.loads(summary.read_bytes())
    if not dataset.by_class:
        return bool(facts["test_images"] == len(test))
    right = round(facts["fixed_accuracy"] * facts["test_images"])
    return bool(facts["test_images"] == len(test) and right == _right_answers(network, test))


def _right_answers(network: IntNetwork, test: Split) -> int:
    graph = network.graph
    return sum(
        int((to_classes(graph, run_network(network, quantize_input(graph, x))) == labels).sum())
        for x, labels in test.batches(_BATCH)
    )


def _inputs_if_own(file: Path, network: IntNetwork, rows: slice) -> Codes | None:
    """These rows of the vectors' inputs, if the network gives them the stored outputs."""
    try:
        with np.load(file, allow_pickle=False) as vectors:
            inputs: Codes = vectors["inputs"][rows]
            expected = vectors["expected"][rows]
    except (OSError, EOFError, KeyError, ValueError, zipfile.BadZipFile):
        return None
    form = network.graph.input_format
    if inputs.shape[1:] != network.graph.input_shape:
        return None
    if ((inputs < form.low) | (inputs > form.high)).any():
        return None
    return inputs if np.array_equal(run_network(network, inputs), expected) else None
