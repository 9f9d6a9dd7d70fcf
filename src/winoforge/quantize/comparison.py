"""The gate where samples have no class: by the objective's measure, or by the float outputs."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from winoforge.data.store import Dataset
from winoforge.ir.integer import IntNetwork
from winoforge.ir.node import batch_size
from winoforge.network.evaluate import run_float
from winoforge.network.lower import Lowered
from winoforge.objectives.objective import Tally
from winoforge.quantize.evaluation import Counts, Measures, OutputMeasures
from winoforge.quantize.reference import quantize_input, run_network, to_scores
from winoforge.quantize.view import View
from winoforge.runtime.outputs import Array

_HELD_VALUES = 1 << 25  # of the float outputs; more are computed anew for each trial
_ROUNDING = 1e-12  # a spread below this share of the values' energy is none
_MARGIN = 0.5  # of the allowed drop: what a trial on other samples may use


@dataclass(frozen=True)
class Difference:
    """What `gate.Verdict` is to classes."""

    measures: Measures
    float_counts: Counts  # of pixels; empty for other objectives
    fixed_counts: Counts

    @property
    def drop(self) -> float:
        return self.measures.worst.drop

    def passes(self, allowed: float) -> bool:
        return self.drop <= allowed

    def surely_passes(self, allowed: float) -> bool:
        return allowed >= 1 or self.passes(_MARGIN * allowed)

    @property
    def outcome(self) -> str:
        worst = self.measures.worst
        return f"{worst.agreement if worst.fixed_accuracy is None else worst.fixed_accuracy:.2%}"


class Comparison:
    def __init__(self, network: Lowered, dataset: Dataset, judged: View) -> None:
        self._network, self._labelled, self._judged = network, dataset.labelled, judged
        self._objective = dataset.objective_for(network.outputs)
        self._size = batch_size(network.nodes)
        self._held: list[Array] = []

    def judge(self, fixed: IntNetwork) -> Difference:
        objective, graph = self._objective, fixed.graph
        errors = [_Errors() for _ in objective.outputs]
        tallies = [np.zeros(()), np.zeros(())]
        for part, x, exact in self._in_float():
            streams = (exact, to_scores(graph, run_network(fixed, quantize_input(graph, x))))
            for own, *pair in zip(errors, *map(objective.given, streams), strict=True):
                own.see(*pair)
            if self._labelled:
                targets = part.split.targets(part.rows)
                pairs = zip(tallies, streams, strict=True)
                tallies = [tally + objective.tally(stream, targets) for tally, stream in pairs]

        unknown = [None] * len(errors)
        accuracies = [objective.accuracies(t) if self._labelled else unknown for t in tallies]
        outputs = tuple(
            OutputMeasures(
                name=output.name,
                shape=output.shape,
                float_accuracy=in_float,
                fixed_accuracy=in_fixed,
                agreement=own.agreement,
                largest_error=own.largest_error,
                largest_value=own.largest_value,
            )
            for output, own, in_float, in_fixed in zip(
                objective.outputs, errors, accuracies[0], accuracies[1], strict=True
            )
        )
        metric = objective.metric if self._labelled else None
        counts = (_counts(objective.confusion(t) if self._labelled else None) for t in tallies)
        return Difference(
            Measures(metric=metric, samples=len(self._judged), outputs=outputs), *counts
        )

    def _in_float(self) -> Iterator[tuple[View, Array, Array]]:
        for number, x in enumerate(self._judged.batches(self._size)):
            part = self._judged[number * self._size : (number + 1) * self._size]
            if number < len(self._held):
                yield part, x, self._held[number]
                continue
            exact = run_float(self._network, x)
            if number == len(self._held) and (number + 1) * exact.size <= _HELD_VALUES:
                self._held.append(exact)
            yield part, x, exact


class _Errors:
    """Of one output in fixed point, against the same in float."""

    def __init__(self) -> None:
        self.largest_error = self.largest_value = 0.0
        self._sums = np.zeros(4)

    def see(self, exact: Array, found: Array) -> None:
        y = exact.astype(np.float64)
        error = np.abs(found - y)
        self.largest_error = max(self.largest_error, float(error.max()))
        self.largest_value = max(self.largest_value, float(np.abs(y).max()))
        self._sums += [y.size, y.sum(), np.square(y).sum(), np.square(error).sum()]

    @property
    def agreement(self) -> float:
        count, total, energy, error = self._sums
        spread = energy - total * total / count
        return float(1 - error / (spread if spread > _ROUNDING * energy else energy or 1))


def _counts(confusion: Tally | None) -> Counts:
    if confusion is None:
        return ()
    return tuple((int(a), int(b), int(confusion[a, b])) for a, b in np.argwhere(confusion))
