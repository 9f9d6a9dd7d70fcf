"""Runs the stored vectors, and compares every output with the integer reference's."""

from __future__ import annotations

import time
import zipfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from winoforge.runtime.accelerator import SOFTWARE, Accelerator, run_integers
from winoforge.runtime.errors import WinoforgeError

FILE = "vectors.npz"
BOARD_SECONDS = 1.0  # a shorter run would mostly time the cost of starting it


@dataclass(frozen=True)
class Outcome:
    images: int
    wrong_images: int
    wrong_scores: int
    first_wrong: str  # in words, or empty
    images_per_second: float
    core_images_per_second: float | None = None  # on a board, by the plan


def selftest(accelerator: Accelerator, folder: Path) -> Outcome:
    """A board goes through the vectors as many times as it takes to time it well."""
    accelerator._check_part(FILE, "vectors")
    try:
        with np.load(folder / FILE, allow_pickle=False) as vectors:
            inputs, expected = vectors["inputs"], vectors["expected"]
    except (OSError, EOFError, KeyError, ValueError, zipfile.BadZipFile) as error:
        raise WinoforgeError(f"{folder / FILE}: cannot be read ({error}). Run doit.") from error

    model = accelerator._model
    shapes = (inputs.shape[1:], expected.shape[1:])
    if shapes != (tuple(model.preprocessing.shape), (model.outputs,)):
        raise WinoforgeError(f"{folder / FILE}: is another network's. Copy the folder again.")

    order = np.arange(len(inputs))
    while True:
        start = time.perf_counter()
        scores = run_integers(accelerator, len(order), lambda part: inputs[order[part]])  # noqa: B023
        seconds = time.perf_counter() - start
        wrong = scores != expected[order]
        if wrong.any() or accelerator.on in SOFTWARE or seconds >= BOARD_SECONDS:
            break
        order = np.tile(order, 4)

    first = ""
    if wrong.any():
        row, column = np.argwhere(wrong)[0]
        first = (
            f"vector {order[row]}, output {column}: {scores[row, column]} "
            f"instead of {expected[order[row], column]}"
        )
    return Outcome(
        len(order),
        int(wrong.any(axis=1).sum()),
        int(wrong.sum()),
        first,
        len(order) / seconds,
        accelerator._core_rate,
    )
