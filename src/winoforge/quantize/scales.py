"""The real value of one integer step of each tensor."""

from collections.abc import Mapping, Sequence
from math import inf, prod

import numpy as np

from winoforge.errors import WinoforgeError
from winoforge.ir.integer import Format, IntLayer, Range
from winoforge.ir.node import INPUT, Node
from winoforge.ir.walk import output_names
from winoforge.ops.table import op_of
from winoforge.quantize.calibration import Calibration, Statistics
from winoforge.quantize.formats import input_step, tensor_bounds
from winoforge.quantize.kept import kept_range, pin_scales, tensor_grids
from winoforge.quantize.pooled import refined_scale
from winoforge.quantize.ties import Group, scale_groups, score_groups

_CLIPPING_BITS = 8  # up to here clipping outliers pays; beyond, spare bits buy headroom
_CLIPPING_FRACTIONS = np.geomspace(1, 1 / 8, 25)
_BITS_PER_DOUBLED_RANGE = 4


def choose_scales(
    calibration: Calibration, layers: Sequence[IntLayer], formats: Mapping[str, Format]
) -> dict[str, float]:
    nodes = calibration.network.nodes
    bounds, grids = tensor_bounds(nodes, calibration.input_range), tensor_grids(nodes)
    needed = needed_ranges(layers, formats)
    limits = {
        name: (max(low, needed[name][0]), min(high, needed[name][1]))
        for name, (low, high) in bounds.items()
    }
    # Until the end, a finer mean counts as a tensor of its group's scale that is so much larger.
    gains = {INPUT: 1} | {layer.name: 1 << layer.fraction_bits for layer in layers}
    # A selection commutes with rounding, so only the error of the values that survive it matters.
    judged = {name for n in layers if not op_of(n).selects for name in n.inputs}
    judged.update(output_names(layers))
    routed = {INPUT, *(layer.name for layer in layers if op_of(layer).ties() == "format")}
    scores = score_groups(layers)
    groups = scale_groups(layers)

    scales: dict[str, float] = {}
    for group in groups:
        bits = formats[group[0]].bits
        own = [grids[name].bits for name in group if name in grids]
        # An addition ties several of a file's ranges to one scale, and the widest would waste it.
        if len(own) == 1 and own[0] <= bits and kept_range(group, grids, bounds):
            scale = max(_covering(bounds[name], formats[name]) for name in group)
        elif calibration.input_range and routed.issuperset(group):
            scale = input_step(bounds[INPUT], bits)
        else:
            seen = {n: _values(calibration.tensors[n], limits[n]) * gains[n] for n in group}
            scale = max(_covering((x.min(), x.max()), formats[n]) for n, x in seen.items()) or 1.0
            if bits > _CLIPPING_BITS:
                scale *= 2 ** ((bits - _CLIPPING_BITS) / _BITS_PER_DOUBLED_RANGE)
            elif group not in scores:
                sampled = [
                    (seen[name], formats[name], weight / gains[name] ** 2)
                    for name, weight in _importance(group, layers).items()
                    if name in judged
                ]
                scale = _least_error(scale, sampled)
                scale = refined_scale(calibration, group, formats, gains, scale)
            kept = {n: np.clip(calibration.tensors[n].kept, *limits[n]) * gains[n] for n in group}
            scale = max(
                scale, *(_covering((x.min(), x.max()), formats[n]) for n, x in kept.items())
            )
            scale = min(scale, max(_covering(limits[n], formats[n]) * gains[n] for n in group))
        scales |= dict.fromkeys(group, scale or 1.0)
    pin_scales(scales, nodes, groups, formats)
    _coarsen_for_weights(scales, gains, groups, layers, calibration)
    pin_scales(scales, nodes, groups, formats)
    return {name: scale / gains[name] for name, scale in scales.items()}


def needed_ranges(nodes: Sequence[Node], formats: Mapping[str, Format]) -> dict[str, Range]:
    """Clipping a tensor to this changes nothing, since all that reads it saturates anyway."""
    needed: dict[str, Range] = dict.fromkeys(output_names(nodes), (-inf, inf))
    for node in reversed(nodes):
        low, high = op_of(node).needed(node, needed[node.name], formats[node.name])
        for name in node.inputs:
            other_low, other_high = needed.get(name, (0, 0))
            needed[name] = (min(low, other_low), max(high, other_high))
    return needed


def _values(statistics: Statistics, limit: Range) -> np.ndarray:
    """The extremes count once each, as a peak that is too rare to be sampled may still matter."""
    ends = [statistics.extremes.min(), statistics.extremes.max()]
    return np.clip(np.concatenate([statistics.samples.ravel(), ends], dtype=np.float64), *limit)


def _covering(values: Range, form: Format) -> float:
    below, above = max(form.zero_point - form.low, 1), max(form.high - form.zero_point, 1)
    return float(max(-values[0] / below, values[1] / above, 0))


def _importance(group: Group, layers: Sequence[IntLayer]) -> dict[str, float]:
    """A squared error counts for 1/n if it leaves the group only in an average of n values."""
    weights = dict.fromkeys(group, 0.0)
    for layer in reversed(layers):
        weight = 1.0
        if layer.name in group and op_of(layer).ties() != "nothing":
            weight = weights[layer.name] or 1.0
            if not op_of(layer).selects:
                weight *= prod(layer.output_shape) / prod(layer.input_shape)
        for name in weights.keys() & layer.inputs:
            weights[name] = max(weights[name], weight)
    return {name: weight or 1.0 for name, weight in weights.items()}


def _least_error(widest: float, tensors: list[tuple[np.ndarray, Format, float]]) -> float:
    nonzero = [(x[x != 0], weight / x.size, form) for x, form, weight in tensors]

    def error(scale: float) -> float:
        total = 0.0
        for x, weight, form in nonzero:
            steps = np.rint(x / scale).clip(form.low - form.zero_point, form.high - form.zero_point)
            total += float(np.square(steps * scale - x).sum()) * weight
        return total

    return min((widest * float(fraction) for fraction in _CLIPPING_FRACTIONS), key=error)


def _coarsen_for_weights(
    scales: dict[str, float],
    gains: Mapping[str, int],
    groups: list[Group],
    layers: Sequence[IntLayer],
    calibration: Calibration,
) -> None:
    """A shift is never negative, so an output step is at least an input step times a weight step.

    Coarsening one tensor can oblige the next, and through a residual addition an earlier one.
    """
    group_of = {name: group for group in groups for name in group}
    kept = {
        node.name: node.stored.weights.bits
        for node in calibration.network.nodes
        if node.stored.weights and node.stored.whole
    }
    weight_steps = [
        (layer, float(np.abs(calibration.network.arrays[layer.name]["weights"]).max()) / largest)
        for layer in layers
        if layer.weight_bits and (largest := (1 << (layer.weight_bits - 1)) - 1)
        if layer.weight_bits < kept.get(layer.name, inf)
    ]
    for _ in range(len(groups) + 1):
        coarsened = []
        for layer, step in weight_steps:
            least = scales[layer.inputs[0]] * step / gains[layer.inputs[0]]
            if least > scales[layer.name]:
                scales.update(dict.fromkeys(group_of[layer.name], least))
                coarsened.append(layer.name)
        if not coarsened:
            return
    raise WinoforgeError(
        f"layer {coarsened[0]!r}: an addition or a concatenation ties its output's scale to an "
        "earlier tensor's, and the weights between the two are too large for their width. "
        "Raise quantize.weight_bits."
    )
