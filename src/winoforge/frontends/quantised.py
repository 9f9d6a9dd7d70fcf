"""Arranges the layers of a quantised file so that our arithmetic can keep what it stores.

From 8 bits up, rounding is a little noise, so a file keeps its widths and its ranges, and is
rounded afresh. A file with anything narrower was trained on its very roundings, and keeps them all,
with its integer weights. Our layers rescale only by shifts. Where that is not enough, the layer
gives its bare sums, and a `requantize` layer behind it multiplies each once.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from winoforge.frontends.builder import Builder
from winoforge.ir.grid import Grid, StoredWeights, is_whole, whole_shifts
from winoforge.ops.activation import Activation
from winoforge.ops.add import Add
from winoforge.ops.dropout import Dropout
from winoforge.ops.op import Computed, Op, Routing
from winoforge.ops.prelu import Prelu
from winoforge.ops.requantize import Requantize
from winoforge.ops.reshape import Reshape
from winoforge.ops.softmax import Softmax
from winoforge.ops.weighted import Weighted
from winoforge.ops.zero_pad import ZeroPad

_FINE_BITS = 8


def settle(
    builder: Builder, weight_bits: Mapping[str, int], outputs: Collection[str]
) -> tuple[dict[str, str], dict[str, StoredWeights]]:
    """Changes the builder's layers. Gives the layer that now stands for each, and the weights."""
    grids = [grid for layer in builder.layers.values() if (grid := _grid_of(layer))]
    exact = any(bits < _FINE_BITS for bits in (*weight_bits.values(), *(g.bits for g in grids)))
    stored = {name: StoredWeights(bits=bits) for name, bits in weight_bits.items()}
    names, known = _without_idle_grids(builder, exact)
    if exact:
        exactly = _Exact(builder, known, stored, [names[name] for name in outputs])
        moved = exactly.rebuild()
        names = {name: moved.get(now, now) for name, now in names.items()}
    return names, stored


def _without_idle_grids(builder: Builder, exact: bool) -> tuple[dict[str, str], dict[str, Grid]]:
    """Also gives the grid that each layer's values lie on, where they do."""
    multiplied: set[str] = set()
    for layer in reversed(builder.layers.values()):
        if isinstance(layer, Weighted) or layer.name in multiplied:
            multiplied.update(layer.inputs)
    names = {name: name for name in builder.shapes}
    known: dict[str, Grid] = {}
    layers, builder.layers = builder.layers, {}
    for name, given in layers.items():
        layer = given.model_copy(update={"inputs": tuple(names[each] for each in given.inputs)})
        source, before = layer.inputs[0], [known.get(each) for each in layer.inputs]
        if grid := _grid_of(layer):
            # Scores keep more bits than the file gives them, so that the top classes do not tie.
            if grid.bits >= _FINE_BITS and not (exact and name in multiplied):
                grid = grid.model_copy(update={"rounding": "none"})
                layer = layer.model_copy(update={"grid": grid})
            averaged = _averages(builder.layers.get(source))
            if before[0] and _holds(grid, before[0], averaged):
                names[name] = source
                continue
            known[name] = grid
        elif _keeps_values(layer) or (not exact and isinstance(layer, Routing)):
            common = _common(before)
            if common and (not exact or len(set(before)) == 1):
                known[name] = common
        builder.layers[name] = layer
    return names, known


class _Exact:
    def __init__(
        self,
        builder: Builder,
        known: dict[str, Grid],
        stored: dict[str, StoredWeights],
        outputs: Collection[str],
    ) -> None:
        self.builder, self.stored, self.outputs = builder, stored, outputs
        self.known = {name: grid for name, grid in known.items() if grid.rounds}
        self.readers: dict[str, list[Op]] = defaultdict(list)
        for layer in builder.layers.values():
            for name in layer.inputs:
                self.readers[name].append(layer)

    def rebuild(self) -> dict[str, str]:
        """Gives the layers for which another now stands."""
        builder, moved = self.builder, dict[str, str]()
        layers, builder.layers = builder.layers, {}
        for name, layer in layers.items():
            inputs = [moved.get(each, each) for each in layer.inputs]
            if _shares_scale(layer) and name not in self.known:
                inputs = [
                    builder.add("requantize", f"{name}/wide", now) if each in self.known else now
                    for each, now in zip(layer.inputs, inputs, strict=True)
                ]
            builder.layers[name] = layer.model_copy(update={"inputs": tuple(inputs)})
            if name in self.stored and self.stored[name].bits <= _FINE_BITS:
                moved[name] = self._keep_weights(layer)
        return moved

    def _keep_weights(self, layer: Op) -> str:
        name, arrays = layer.name, self.builder.weights[layer.name]
        kernel = arrays["kernel"].reshape(-1, self.builder.shapes[name][2]).astype(np.float64)
        bias = arrays.get("bias", np.zeros(1, np.float32))
        shared = _steps(kernel.reshape(-1, 1), self.stored[name].bits)
        steps = _steps(kernel, self.stored[name].bits) if shared is None else shared
        if steps is None:  # as with a scale for each block of a filter
            del self.stored[name]
            return name
        codes = np.rint(kernel / steps)
        # Weights with a zero point may need one bit more, once that is taken off.
        bits = max(self.stored[name].bits, int(max(codes.max(), -1 - codes.min())).bit_length() + 1)
        step = 1.0 if shared is None else float(shared[0])
        if self._shift_will_do(layer, kernel, bits, None if shared is None else step, bias):
            self.stored[name] = StoredWeights(bits=bits, whole=True, step=step)
            return name
        self.stored[name] = StoredWeights(bits=bits, whole=True)
        arrays["kernel"] = codes.reshape(arrays["kernel"].shape).astype(np.float32)
        if "bias" in arrays:
            arrays["bias"] = np.zeros_like(bias)
        sums = self.builder.add("requantize", f"{name}/scale", name)
        return self.builder.rescale(f"{name}/step", sums, steps, bias)

    def _shift_will_do(
        self, layer: Op, kernel: NDArray[Any], bits: int, step: float | None, bias: NDArray[Any]
    ) -> bool:
        """Follows the layer's sums to where the file next rounds them, or to an output."""
        if not (given := self.known.get(layer.inputs[0])):
            return False
        name, grid, added = layer.name, None, list[float]()
        while not grid and self.readers[name]:
            reader, *others = self.readers[name]
            if others or name in self.outputs:
                return False
            if isinstance(reader, Add):
                terms = [self.known.get(each) for each in reader.inputs if each != name]
                if None in terms:
                    return False
                added += [term.step for term in terms if term]
            elif not (grid := _grid_of(reader)) and not _passes_sums(reader):
                return False
            name = reader.name
        if grid and grid.rounds and not added:
            scaled = kernel * given.step / grid.step
            return grid.rounding != "sign" and whole_shifts(scaled, bits) is not None
        terms_in_steps = step and np.concatenate([bias, added]) / (step * given.step)
        return step is not None and bool(is_whole(np.asarray(terms_in_steps)).all())


def _steps(kernel: NDArray[Any], bits: int) -> NDArray[np.float64] | None:
    """For each column, the largest step of which its values are multiples, within that width."""
    sizes = np.abs(kernel)
    if kernel.shape[1] == 1:
        sizes = np.unique(sizes)[:, None]
    peaks = sizes.max(axis=0)
    steps = np.where(peaks > 0, 0.0, 1.0)
    for count in range(1, 1 << bits):
        left = np.flatnonzero(steps == 0)
        # A few rows rule most counts out, at a fraction of the cost.
        for rows in (sizes[:16], sizes):
            left = left[is_whole(rows[:, left] * (count / peaks[left])).all(axis=0)]
        steps[left] = peaks[left] / count
    return steps if steps.all() else None


def _grid_of(layer: Op) -> Grid | None:
    return layer.grid if isinstance(layer, Requantize) else None


def _holds(grid: Grid, before: Grid, averaged: bool) -> bool:
    """Whether `grid` leaves values on `before` as they are.

    A mean's narrower range is only what calibration saw of it, unless it is there as a ReLU.
    """
    if grid == before or (averaged and not grid.rounds and (grid.least or not before.least)):
        return True
    if grid.rounding == "sign" or (grid.rounds and not is_whole(np.array(before.step / grid.step))):
        return False
    (low, high), slack = grid.range, grid.step / 2
    inside = low - slack < before.range[0] and before.range[1] < high + slack
    return inside and (not grid.rounds or (before.rounds and before.step > slack))


def _common(grids: list[Grid | None]) -> Grid | None:
    """The one among them that holds all the others."""
    for grid in filter(None, grids):
        if all(other and _holds(grid, other, False) for other in grids):
            return grid
    return None


def _keeps_values(layer: Op) -> bool:
    moves = isinstance(layer, Computed) and layer.selects
    return moves or isinstance(layer, Reshape | Dropout | ZeroPad)


def _averages(layer: Op | None) -> bool:
    return isinstance(layer, Routing) and not layer.selects


def _passes_sums(layer: Op) -> bool:
    rectifies = isinstance(layer, Activation) and layer.function == "relu"
    return rectifies or isinstance(layer, Softmax) or (_keeps_values(layer) and not layer.joins)


def _shares_scale(layer: Op) -> bool:
    """Whether its output would be held to the grid of its inputs."""
    return isinstance(layer, Prelu) or (isinstance(layer, Computed) and layer.ties() != "nothing")
