"""For `goal: latency`: choices in which a lone image comes out soon.

An image takes the slowest layer's cycles, plus what each layer lags behind its input. So for a
given pace, each layer can choose alone: it weighs its lag against its resources at a price, and the
price rises until all layers together fit.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from winoforge.config.board import Board
from winoforge.families.table import FAMILIES
from winoforge.kernels.kernel import Kernel
from winoforge.kernels.timeline import Floats, Timeline
from winoforge.pipeline.buffers import unbuffered
from winoforge.pipeline.choice import Choice, assembled
from winoforge.pipeline.estimates import available
from winoforge.pipeline.latency import latency
from winoforge.pipeline.options import Allowed, Options

_PACES = (1, 1.1, 1.2, 1.35, 1.5, 1.75, 2, 2.5)  # tried, as multiples of the quickest
_QUICKER = 1.15  # from each of a layer's candidates to the next
_AREA_WEIGHTS = (0.05, 0.5, 2)  # of a share of a board's logic or RAM, against one of multipliers
_FILLS = (1, 0.85, 0.7)  # of logic and RAM: the FIFOs are known only once the layers are joined
_PRICES = np.geomspace(1e-3, 1e3, 256)  # of the whole budget, in images at the quickest pace


@dataclass(frozen=True)
class _Candidates:
    """One layer's."""

    kernels: Sequence[Kernel]
    cycles: Floats
    lags: Floats
    shares: Floats  # a row each: of the multipliers, the LUTs and the block RAM


def by_latency(
    options: Options, allowed: Allowed, paces: range, budget: int, boards: Sequence[Board]
) -> list[Choice]:
    """Choices within the budget and `paces`, the soonest first. Not all of them fit the boards."""
    tried = {min(round(paces[0] * factor), paces[-1]) for factor in _PACES}
    layers = {
        name: _candidates(options, name, allowed[name], tried, budget, boards)
        for name in options.layers
    }
    found: dict[tuple[int, ...], Choice] = {}
    for pace, weight, fill in product(sorted(tried), _AREA_WEIGHTS, _FILLS):
        if chosen := _first_fit(options, layers, pace, _PRICES * paces[0], weight, fill):
            found[tuple(map(id, chosen.values()))] = chosen
    return sorted(found.values(), key=lambda chosen: latency(unbuffered(chosen)))


def _candidates(
    options: Options,
    name: str,
    allowed: tuple[str, ...],
    paces: set[int],
    budget: int,
    boards: Sequence[Board],
) -> _Candidates:
    found: list[Kernel] = []
    for kind in allowed:
        found += filter(None, (options.cheapest(name, (kind,), pace, budget) for pace in paces))
        pace = min(paces)
        while pace and (kernel := options.cheapest(name, (kind,), pace, budget)):
            found.append(kernel)
            pace = int(kernel.cycles / _QUICKER)
    distinct = {(kernel.name, kernel.unroll): kernel for kernel in found}
    kernels = [quicker for kernel in distinct.values() for quicker in kernel.hastened()]
    return _Candidates(
        kernels,
        np.array([kernel.cycles for kernel in kernels], float),
        np.array([_lag(kernel) for kernel in kernels]),
        np.array([_shares(kernel, budget, boards) for kernel in kernels]).reshape(-1, 3),
    )


def _lag(kernel: Kernel) -> float:
    """From its last input to its last output, when the input comes just as fast as it can work."""
    cycles = kernel.cycles
    given = [Timeline.of_bursts([0], cycles, values, cycles) for values in kernel.input_values]
    return float(kernel.earliest(given).times[-1] - cycles)


def _shares(kernel: Kernel, budget: int, boards: Sequence[Board]) -> tuple[float, float, float]:
    pairs = [(kernel.usual_resources(FAMILIES[board.family]), available(board)) for board in boards]
    return (
        kernel.multipliers / max(budget, 1),
        max((used.lut / max(room.lut, 1) for used, room in pairs), default=0),
        max((used.bram / max(room.bram, 1) for used, room in pairs), default=0),
    )


def _first_fit(
    options: Options,
    layers: Mapping[str, _Candidates],
    pace: int,
    prices: Floats,
    weight: float,
    fill: float,
) -> Choice | None:
    """At the lowest of the prices at which the layers' shares together fit."""
    picks, spent = {}, np.zeros((len(prices), 3))
    for name, layer in layers.items():
        in_pace = np.flatnonzero(layer.cycles <= pace)
        if not in_pace.size:
            return None
        costs = layer.lags[in_pace] + np.outer(prices, layer.shares[in_pace] @ (1, weight, weight))
        picks[name] = in_pace[costs.argmin(axis=1)]
        spent += layer.shares[picks[name]]
    fitting = np.flatnonzero((spent <= np.array([1, fill, fill]) + 1e-9).all(axis=1))
    if not fitting.size:
        return None
    return assembled(options, lambda name: layers[name].kernels[picks[name][fitting[0]]])
