"""Takes large constants out of tensors, so that their bits go to what varies.

A channel that stays far from zero is moved towards it, and the biases of the layers that read it
make up the difference. At the two ends of the network, the host does.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from winoforge.ir.bundle import Arrays
from winoforge.ir.node import INPUT, Node, batch_size
from winoforge.ir.walk import output_names
from winoforge.network.evaluate import run_node
from winoforge.network.lower import Lowered
from winoforge.ops.functions import function_of
from winoforge.ops.table import op_of
from winoforge.ops.weighted import weighted_nodes, weighted_op
from winoforge.quantize.calibration import Calibration, float_tensors
from winoforge.quantize.rounding import Reals

# Distances from zero, or between two classes' scores, as multiples of the range that varies.
_FAR_INPUT = 3
_FAR = 8
_MARGIN = 2  # what is left of such a distance


def centred(calibration: Calibration) -> tuple[Lowered, tuple[float, ...]]:
    """The same function of the input less the offsets. The very same network, if nothing moves."""
    network, offsets = calibration.network, np.empty(0)
    if calibration.input_range is None:
        low, high = calibration.tensors[INPUT].extremes.astype(np.float64)
        far = np.maximum(low, -high) > _FAR_INPUT * (high - low)
        middle = np.where(far, (low + high) / 2, 0).astype(np.float32).astype(np.float64)
        if far.any() and (moved := _made_up(network, INPUT, middle, keeps_sign=False)):
            network, offsets = moved, middle
    for node, _ in weighted_nodes(network.nodes):
        low, high = calibration.tensors[node.name].extremes.astype(np.float64)
        width, distance = high - low, np.maximum(low, -high)
        typical = np.median(width[width > 0]) if width.any() else 0
        far = distance > _FAR * np.maximum(width, typical / 2)
        if not (far.any() and function_of(node).commutes):
            continue
        shift = np.where(far, np.sign(low) * (distance - _MARGIN * width), 0)
        if moved := _made_up(network, node.name, shift, keeps_sign=True):
            network = _with_bias(moved, node.name, moved.arrays[node.name]["bias"] - shift)
    return network, tuple(offsets.tolist())


def closed_gaps(calibration: Calibration) -> tuple[Lowered, tuple[float, ...]]:
    """Brings together scores that biases hold far apart, and gives what the host must add back.

    They keep their order, so the hardware's highest score is still the winner.
    """
    network = calibration.network
    last = _scoring_layer(network)
    if last is None:
        return network, ()
    bias = network.arrays[last.name]["bias"].astype(np.float64)
    if np.abs(bias).max() <= _FAR * np.median(np.ptp(calibration.tensors[last.name].extremes, 0)):
        return network, ()
    # The sums are measured without the bias, beside which float32 would lose them.
    bare, reach = _with_bias(network, last.name, 0 * bias), 0.0
    for x in calibration.samples.batches(batch_size(network.nodes)):
        given = x.reshape(-1, len(calibration.offsets) or 1) - (calibration.offsets or 0.0)
        sums = next(t for name, t in float_tensors(bare, given) if name == last.name)
        reach = max(reach, float(np.abs(sums).max()))
    reach = 2 * reach or 1.0  # the most by which two sums differ

    order = np.argsort(-bias, kind="stable")
    gaps = -np.diff(bias[order])
    top = bias[order[0]] if abs(bias[order[0]]) <= _FAR * reach else 0.0
    if top == bias[order[0]] and not (gaps > _FAR * reach).any():
        return network, ()
    closed = np.empty_like(bias)
    closed[order] = top - np.cumsum([0, *np.where(gaps > _FAR * reach, _MARGIN * reach, gaps)])
    return _with_bias(network, last.name, closed), tuple((bias - closed).tolist())


def _scoring_layer(network: Lowered) -> Node | None:
    """The weighted layer whose channels reach the scores one by one, and with their offsets."""
    by_name = {node.name: node for node in network.nodes}
    node = network.nodes[-1]
    channels = node.output_shape[2]
    while node.activation == "none" and node.output_shape[2] == channels:
        if weighted_op(node):
            return node
        if len(node.inputs) > 1 or node.pad_with_zeros or node.inputs[0] == INPUT:
            break
        if node.input_shape[2] != channels:
            break
        node = by_name[node.inputs[0]]
    return None


def _made_up(network: Lowered, source: str, offsets: Reals, keeps_sign: bool) -> Lowered | None:
    """The network for `source` less `offsets`. None if the biases cannot make up for that."""
    missing, arrays = {source: offsets}, dict(network.arrays)
    for node in network.nodes:
        if missing.keys().isdisjoint(node.inputs):
            continue
        maps = [
            _as_map(missing.get(name, np.zeros(1)), shape)
            for name, shape in zip(node.inputs, node.input_shapes, strict=True)
        ]
        if any((each != each[0, 0]).any() for each in maps):  # a reshape mixed the channels
            return None
        if kind := weighted_op(node):
            if any(node.padding):  # padded cells are zero, and have no offset to lose
                return None
            weights = arrays[node.name]["weights"].sum(axis=(0, 1), dtype=np.float64)
            added = kind.reduced(node, weights * maps[0][0, 0][:, None], np.add)
            arrays[node.name] = {**arrays[node.name], "bias": arrays[node.name]["bias"] + added}
            continue
        straight = keeps_sign and len(maps) == 1 and function_of(node).commutes
        if not op_of(node).passes_offsets:
            return None
        if node.pad_with_zeros or not (node.activation == "none" or straight):
            return None
        keeps_sign &= len(maps) == 1
        missing[node.name] = run_node(node, {}, [each[None] for each in maps])[0, 0, 0].astype(
            float
        )
    if not missing.keys().isdisjoint(output_names(network.nodes)):
        return None
    return replace(network, arrays=arrays)


def single_precision(network: Lowered) -> Lowered:
    """Biases stay in double precision until all the constants that cancel in them have done so."""
    arrays: dict[str, Arrays] = {
        name: {key: np.asarray(array, np.float32) for key, array in own.items()}
        for name, own in network.arrays.items()
    }
    return replace(network, arrays=arrays)


def _as_map(by_channel: Reals, shape: tuple[int, ...]) -> Reals:
    return np.tile(by_channel, int(np.prod(shape)) // len(by_channel)).reshape(shape)


def _with_bias(network: Lowered, name: str, bias: NDArray[Any]) -> Lowered:
    return replace(network, arrays={**network.arrays, name: {**network.arrays[name], "bias": bias}})
