"""Cross-layer equalisation: a scale for each channel of a tensor, at no cost in hardware.

A channel may be multiplied by any positive gain if the layers that read it divide their weights by
the same, since ReLU, pooling and addition commute with it. The layer that makes the channel loses
nothing, as its weights have a scale for each channel anyway. A channel that contributes a fraction
p of the largest product in its readers gets sqrt(p) of the tensor's range, which leaves its weights
sqrt(p) of theirs. The host applies the gains of the input, which has them only if it needs them.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from winoforge.ir.bundle import Arrays
from winoforge.ir.node import INPUT, Node
from winoforge.ir.walk import output_names
from winoforge.network.lower import Lowered
from winoforge.ops.functions import function_of
from winoforge.ops.table import op_of
from winoforge.ops.weighted import Weighted, weighted_nodes
from winoforge.quantize.calibration import HEADROOM, Calibration
from winoforge.quantize.ties import partition, scale_groups

Ids = NDArray[np.int64]

_LEAST_SHARE = 1 / 256
# A channel that hardly fired during calibration is taken to reach this much of one input's effect.
_LEAST_REACH = 1 / 4
_OVERSIZED = 8  # times the largest product that the training split ever shows in the same sum
_NOISIER = 3  # one scale for all the input's channels may make a sum this many times noisier


def equalize(calibration: Calibration) -> Calibration:
    """The same function, with its statistics rescaled to match."""
    network = calibration.network
    ids, pinned = channel_ids(network)
    reach, arrays = _reach(calibration, ids, len(pinned))
    if calibration.input_range or not _needs_gains(calibration, ids, arrays):
        pinned[ids[INPUT]] = True
    share = np.full(len(pinned), _LEAST_SHARE)
    for node, kind in weighted_nodes(network.nodes):
        read = _read_ids(node, ids)
        np.maximum.at(share, read, _shares(node, kind, arrays[node.name]["weights"], reach[read]))

    room = np.zeros(len(pinned))
    for group in scale_groups(network.nodes):
        members = np.concatenate([ids[name] for name in group])
        np.maximum.at(room, members, reach[members].max())
    free = ~pinned & (reach > 0)
    gains = np.ones(len(pinned))
    gains[free] = room[free] * np.sqrt(share[free]) / reach[free]
    # A channel with no reach is always zero, so its readers need no weights for it.
    inverses = np.where(pinned | free, 1 / gains, 0)

    for node, kind in weighted_nodes(network.nodes):
        weights, made = arrays[node.name]["weights"], gains[ids[node.name]]
        outputs = kind.by_filter(made, weights)
        arrays[node.name] = {
            "weights": (weights * (inverses[_read_ids(node, ids), None] * outputs)).astype(
                np.float32
            ),
            "bias": (arrays[node.name]["bias"] * made).astype(np.float32),
        }
    tensors = {name: t.scaled(gains[ids[name]]) for name, t in calibration.tensors.items()}
    given = gains[ids[INPUT]]
    own_gains = tuple(given.tolist()) if (given != 1).any() else ()
    if own_gains or calibration.offsets:  # one channel shows its extremes less surely than all do
        tensors[INPUT] = replace(tensors[INPUT], kept=tensors[INPUT].extremes * HEADROOM)
    network = replace(network, arrays=arrays)
    return replace(calibration, network=network, tensors=tensors, gains=own_gains)


def _needs_gains(calibration: Calibration, ids: dict[str, Ids], arrays: dict[str, Arrays]) -> bool:
    """Whether the input's channels differ so much in size that some sum would feel it."""
    own = np.zeros(max(each.max() for each in ids.values()) + 1)
    shared, peaks = own.copy(), calibration.tensors[INPUT].peaks
    own[ids[INPUT]], shared[ids[INPUT]] = peaks, peaks.max() * (peaks > 0)
    for node, kind in weighted_nodes(calibration.network.nodes):
        read = _read_ids(node, ids)
        if own[read].any():
            power = np.square(arrays[node.name]["weights"], dtype=np.float64).sum(axis=(0, 1))
            apart, together = (
                kind.reduced(node, power * np.square(sizes[read, None]), np.add)
                for sizes in (own, shared)
            )
            if (together > _NOISIER**2 * apart).any():
                return True
    return False


def channel_ids(network: Lowered) -> tuple[dict[str, Ids], NDArray[np.bool_]]:
    """Numbers each tensor's channels. Equal numbers share a gain; a pinned one's gain is 1."""
    count = network.input_shape[2]
    ids = {INPUT: np.arange(count)}
    pinned = []
    ties: list[tuple[int, int]] = []
    for node in network.nodes:
        ids[node.name] = own = np.arange(count, count + node.output_shape[2])
        count += len(own)
        sources = [ids[name] for name in node.inputs]
        # A reshape keeps channels apart if it lays whole pixels side by side, or splits them.
        aligned = all(
            shape[2] % len(source) == 0 or len(source) % shape[2] == 0
            for shape, source in zip(node.input_shapes, sources, strict=True)
        )
        if not function_of(node).commutes:
            pinned.append(own)
        if not aligned:
            pinned.extend(sources)
        read = [np.resize(s, shape[2]) for s, shape in zip(sources, node.input_shapes, strict=True)]
        for source, seen in zip(sources, read, strict=True):
            if len(source) > len(seen):
                ties.extend(
                    zip(source.tolist(), np.resize(seen, len(source)).tolist(), strict=True)
                )
        pinned += op_of(node).without_gains(read)
        for passed in op_of(node).passed_gains(node, read):
            ties.extend(zip(own.tolist(), passed.tolist(), strict=True))
    pinned += [ids[name] for name in output_names(network.nodes)]

    sets = partition(range(count), ties)
    merged = np.empty(count, np.int64)
    for number, members in enumerate(sets):
        merged[list(members)] = number
    is_pinned = np.isin(np.arange(len(sets)), merged[np.concatenate(pinned)])
    return {name: merged[numbers] for name, numbers in ids.items()}, is_pinned


def _reach(
    calibration: Calibration, ids: dict[str, Ids], count: int
) -> tuple[NDArray[np.float64], dict[str, Arrays]]:
    """The largest size that each channel is expected to take, and the arrays that it holds for."""
    reach, arrays = np.zeros(count), dict(calibration.network.arrays)
    for name, statistics in calibration.tensors.items():
        np.maximum.at(reach, ids[name], statistics.peaks)
    given = reach[ids[INPUT]]
    # Blank in these images, but perhaps not in all.
    reach[ids[INPUT][given == 0]] = np.median(given[given > 0]) if given.any() else 1
    for node, kind in weighted_nodes(calibration.network.nodes):
        read = reach[_read_ids(node, ids)]
        arrays[node.name] = _tamed(calibration, node, kind, read)
        largest = kind.reduced(node, _effects(arrays[node.name]["weights"], read), np.maximum)
        np.maximum.at(reach, ids[node.name], largest * _LEAST_REACH)
    return reach, arrays


def _tamed(
    calibration: Calibration, node: Node, kind: type[Weighted], reach: NDArray[Any]
) -> Arrays:
    """Shrinks huge weights from or to a channel that is zero throughout the training split.

    They change no answer there, but would set the step of all the weights beside them.
    """
    weights, bias = (calibration.network.arrays[node.name][key] for key in ("weights", "bias"))
    silent = calibration.tensors[node.inputs[0]].sizes.reshape(-1, len(reach)).max(axis=0) == 0
    dead = calibration.tensors[node.name].peaks == 0
    live = kind.reduced(node, _effects(weights, reach * ~silent), np.maximum)
    if not live[~dead].any():
        return {"weights": weights, "bias": bias}
    usual = live[~dead].max()
    with np.errstate(divide="ignore"):
        limit = kind.by_filter(np.where(live > 0, live, usual), weights) / reach[:, None]
    oversized = silent[:, None] & (np.abs(weights) > _OVERSIZED * limit)
    shrink = np.where(dead & (live > _OVERSIZED * usual), usual / np.maximum(live, usual), 1)
    weights = np.where(oversized, np.copysign(limit, weights), weights)
    return {"weights": weights * kind.by_filter(shrink, weights), "bias": bias * shrink}


def _shares(
    node: Node, kind: type[Weighted], weights: NDArray[Any], reach: NDArray[Any]
) -> NDArray[Any]:
    """For each input channel, its largest product as a fraction of the largest in the same sum."""
    effects = _effects(weights, reach)
    largest = kind.by_filter(kind.reduced(node, effects, np.maximum), weights)
    return np.asarray((effects / np.maximum(largest, np.finfo(np.float64).tiny)).max(axis=1))


def _effects(weights: NDArray[Any], reach: NDArray[Any]) -> NDArray[Any]:
    """The largest product of each input channel, [cin][cout or multiplier]."""
    return np.asarray(np.abs(weights).max(axis=(0, 1)) * reach[:, None])


def _read_ids(node: Node, ids: dict[str, Ids]) -> Ids:
    return np.resize(ids[node.inputs[0]], node.input_shape[2])
