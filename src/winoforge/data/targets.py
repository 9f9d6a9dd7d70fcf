"""Stores the labels that are no classes: values, masks, or the samples themselves."""

from collections.abc import Iterator, Mapping, Sequence
from math import prod

import numpy as np

from winoforge.data.preprocess import Preprocessing
from winoforge.data.samples import Samples, Stack, some
from winoforge.data.store import Split
from winoforge.errors import WinoforgeError
from winoforge.objectives.objective import Objective
from winoforge.runtime.arrangement import interleaved, text
from winoforge.runtime.outputs import Array
from winoforge.runtime.preprocess import check_finite

_VALUES = 1 << 20  # at a time


def copy_targets(
    samples: Samples,
    slots: Mapping[int, tuple[Split, int]],
    objective: Objective,
    preprocessing: Preprocessing,
) -> None:
    """`slots` gives the split and the row of each sample that is used."""
    start = 0
    for labels in _in_step(_stacks(samples, objective)):
        for array in labels:
            check_finite(array, f"{samples.origin}: y", start)
        try:
            targets = objective.targets(labels, preprocessing.shape)
        except WinoforgeError as error:
            culprit = samples.describe(start) if len(labels[0]) == 1 else samples.origin
            raise WinoforgeError(f"{culprit}: {error}") from error
        rows: dict[Split, dict[int, int]] = {}
        for place in range(len(targets)):
            if slot := slots.get(start + place):
                rows.setdefault(slot[0], {})[slot[1]] = place
        for split, places in rows.items():
            split.write_targets(list(places), targets[list(places.values())])
        start += len(targets)


def inputs_as_targets(split: Split, objective: Objective, preprocessing: Preprocessing) -> None:
    """Each sample as the network takes it, in the order of the model's own input."""
    values, outputs = prod(preprocessing.shape), objective.outputs
    if [output.size for output in outputs] != [values]:
        shapes = " and ".join(text(output.shape) for output in outputs)
        raise WinoforgeError(
            f"dataset.labels: is `inputs`, but the model takes {text(preprocessing.shape)} values "
            f"and gives {shapes}. Remove the key."
        )
    step = max(_VALUES // values, 1)
    for start in range(0, len(split), step):
        rows = range(len(split))[start : start + step]
        own = interleaved(split.read(rows), values // preprocessing.planes, (1, 1, values))
        split.write_targets(list(rows), objective.targets([own], preprocessing.shape))


def _stacks(samples: Samples, objective: Objective) -> list[Stack]:
    """One for each output."""
    wanted = [f"y_{output.name}" for output in objective.outputs]
    for names in (wanted, ["y"] * (len(wanted) == 1)):
        if set(names) == set(samples.targets):
            return [samples.targets[name] for name in names]
    raise WinoforgeError(
        f"{samples.origin}: has the labels {some(list(samples.targets))}, but the model needs "
        f"{', '.join(wanted) if len(wanted) > 1 else 'y'}. Save them under those names, or set "
        "dataset.labels: none."
    )


def _in_step(stacks: Sequence[Stack]) -> Iterator[list[Array]]:
    """The same rows of each, though their own chunks differ in length."""
    chunks = [stack.chunks() for stack in stacks]
    held = [np.empty(0)] * len(stacks)
    while True:
        held = [
            rest if len(rest) else next(more, rest) for rest, more in zip(held, chunks, strict=True)
        ]
        if not (count := min(map(len, held))):
            return
        yield [rest[:count] for rest in held]
        held = [rest[count:] for rest in held]
