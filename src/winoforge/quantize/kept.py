"""What is kept of a quantised file: its ranges and, below 8 bits, its steps and integer weights.

`frontends/quantised.py` has arranged the layers so that this is possible.
"""

from collections.abc import Mapping, Sequence
from math import ceil, log2

import numpy as np

from winoforge.ir.bundle import Arrays
from winoforge.ir.grid import Grid, whole_shifts
from winoforge.ir.integer import Format, IntLayer, Range
from winoforge.ir.node import INPUT, Node
from winoforge.ops.table import op_of
from winoforge.ops.weighted import bias_bits
from winoforge.quantize.ties import Group

_SLACK = 1e-3  # of a step, so that float32 does not move a bias off a whole number


def tensor_grids(nodes: Sequence[Node]) -> dict[str, Grid]:
    grids = {node.name: node.stored.grid for node in nodes if node.stored.grid}
    given = next(filter(None, (node.stored.input_grid for node in nodes)), None)
    return grids | ({INPUT: given} if given else {})


def is_exact(nodes: Sequence[Node]) -> bool:
    """Whether the file's own roundings are part of what the network computes."""
    rounds = any(grid.rounds for grid in tensor_grids(nodes).values())
    return rounds or any(node.stored.whole for node in nodes)


def only_rescales(node: Node) -> bool:
    return op_of(node).terms(node) == 1 and not node.stored.weights


def kept_grid(group: Group, grids: Mapping[str, Grid], bits: int) -> Grid | None:
    """The grid that tied tensors are rounded to, if they have one and their width holds it."""
    rounding = [grids[name] for name in group if name in grids and grids[name].rounds]
    if not rounding or max(grid.bits for grid in rounding) > bits:
        return None
    step = min(grid.step for grid in rounding)
    least = min(round(grid.range[0] / step) for grid in rounding)
    most = max(round(grid.range[1] / step) for grid in rounding)
    return Grid(step=step, least=least, most=most, bits=bits) if most - least < 1 << bits else None


def kept_range(
    group: Group, grids: Mapping[str, Grid], bounds: Mapping[str, Range]
) -> Range | None:
    """All that tied tensors can hold, if the file gives them a range."""
    low, high = min(bounds[name][0] for name in group), max(bounds[name][1] for name in group)
    known = not grids.keys().isdisjoint(group) and 0 < high - low < np.inf
    return (low, high) if known else None


def kept_format(
    group: Group, grids: Mapping[str, Grid], bounds: Mapping[str, Range], bits: int
) -> Format | None:
    signed = Format(bits=bits)
    if grid := kept_grid(group, grids, bits):
        centred = signed.low <= grid.least < 0 and grid.most <= signed.high
        return signed if centred else Format(bits=bits, zero_point=signed.low - grid.least)
    if ends := kept_range(group, grids, bounds):
        below = round(-ends[0] / (ends[1] - ends[0]) * (signed.high - signed.low))
        return Format(bits=bits, zero_point=signed.low + below)
    return None


def pin_scales(
    scales: dict[str, float],
    nodes: Sequence[Node],
    groups: Sequence[Group],
    formats: Mapping[str, Format],
) -> None:
    """A rounded tensor gets its own step. Bare sums get one that a shift leads to."""
    grids, free = tensor_grids(nodes), dict[str, Group]()
    for group in groups:
        if grid := kept_grid(group, grids, formats[group[0]].bits):
            scales.update(dict.fromkeys(group, grid.step))
        else:
            free |= dict.fromkeys(group, group)
    for node in nodes:
        if node.stored.weights and node.stored.whole and node.name in free:
            unit = scales[node.inputs[0]] * node.stored.weights.step
            shift = max(ceil(log2(scales[node.name] / unit)), 0)
            scales.update(dict.fromkeys(free[node.name], unit * 2.0**shift))


def fit_exactly(
    node: Node, layer: IntLayer, arrays: Arrays, input_scale: float, output_scale: float
) -> Arrays | None:
    """The file's own integers, or one product for each value. None if the widths forbid it."""
    shape, top = arrays["weights"].shape, 1 << (bias_bits(layer) - 1)
    taps, groups = shape[0] * shape[1], len(arrays["bias"]) // shape[3]
    by_filter = arrays["weights"].reshape(taps, groups, -1, shape[3]).swapaxes(1, 2)
    weights = by_filter.reshape(-1, len(arrays["bias"])).astype(np.float64)
    weights *= input_scale / output_scale
    bias = arrays["bias"].astype(np.float64) / output_scale
    zero = layer.output_format.zero_point
    rounding = node.stored.grid.rounding if node.stored.grid else "none"
    if rounding == "sign":
        # Twice a whole number plus one is never zero, so clipping it leaves its sign.
        least = np.divide(
            -bias, np.abs(weights[0]), out=-np.sign(bias) * top, where=weights[0] != 0
        )
        reach = 1 << layer.input_format.bits
        whole = np.sign(weights) * 2
        shift = np.zeros(len(bias), np.int64)
        total = 1 - 2 * np.ceil(least.clip(-reach, reach)) + zero
    else:
        centre = bias + zero + (0 if rounding == "down" else 0.5)
        if only_rescales(node):
            largest = (1 << (layer.weight_bits - 1)) - 1
            sizes = np.maximum(np.abs(weights[0]) / largest, (np.abs(centre) + 1) / (top // 2))
            shift = np.maximum(np.floor(-np.log2(sizes)), 0).astype(np.int64)
            whole = np.rint(weights * 2.0**shift).clip(-largest, largest)
        elif node.stored.whole and (found := whole_shifts(weights, layer.weight_bits)) is not None:
            shift, whole = found, np.rint(weights * 2.0**found)
        else:
            return None
        total = np.floor(centre * 2.0**shift + _SLACK)
    total -= layer.input_format.zero_point * whole.sum(axis=0)
    # At a shift of 0, a bias that is too large saturates the output, as the largest that fits does.
    if ((np.abs(total) >= top) & (shift > 0)).any():
        return None
    return {
        "weights": whole.reshape(by_filter.shape).swapaxes(1, 2).reshape(shape).astype(np.int16),
        "bias": total.clip(-top, top - 1).astype(np.int64),
        "shift": shift,
    }
