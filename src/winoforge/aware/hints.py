"""Hidden tensors that are trained to match the float network's too (Romero et al., FitNets, 2015).

A sample has a few scores, but thousands of values in its last map. They steady the gradient.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import tensorflow as tf

from winoforge.ir.node import INPUT, Node
from winoforge.ops.table import op_of
from winoforge.quantize.calibration import Calibration
from winoforge.quantize.ties import score_groups

_WEIGHT = 2.0  # of all the hints together, in units of the outputs' loss


class Hints:
    def __init__(self, calibration: Calibration) -> None:
        names = last_features(calibration.network.nodes)
        spreads = {name: calibration.tensors[name].samples.var(axis=0).mean() for name in names}
        self.variances = {name: float(spread) for name, spread in spreads.items() if spread > 0}

    def added_to(self, loss: Any, made: Mapping[str, Any], right: Mapping[str, Any]) -> Any:
        """Their share is the same whatever the units of `loss`."""
        error = sum(
            tf.reduce_mean(tf.math.squared_difference(made[name], right[name])) / variance
            for name, variance in self.variances.items()
        )
        return loss + error * tf.stop_gradient(tf.math.divide_no_nan(_WEIGHT * loss, error))


def last_features(nodes: Sequence[Node]) -> list[str]:
    """What the last multiplying layers read, and the maps that it is pooled or gathered from."""
    scores = {name for group in score_groups(nodes) for name in group}
    found: set[str] = set()
    for node in reversed(nodes):
        if node.name in scores or (node.name in found and op_of(node).ties() == "format"):
            found.update(set(node.inputs) - scores - {INPUT})
    return sorted(found)
