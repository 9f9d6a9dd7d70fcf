"""S', the Suitability Score's form that picks a convolution's II."""

from collections.abc import Iterable

from winoforge.ir.node import Node
from winoforge.ops.table import op_of


def interval_scores(layers: Iterable[Node]) -> dict[str, float]:
    """From 0 to 1, by each convolution's name."""
    nodes = [node for node in layers if node.op == "conv"]
    macs = {node.name: op_of(node).node_macs(node) for node in nodes}
    most_macs = max(macs.values(), default=1)
    most_filters = max((node.output_shape[2] for node in nodes), default=1)
    # Scores land on the bands' edges, where the last bit of a float must not decide.
    return {
        node.name: round((macs[node.name] / most_macs + node.output_shape[2] / most_filters) / 2, 9)
        for node in nodes
    }


def suited_interval(score: float) -> int:
    return 1 if score > 0.7 else 2 if score > 0.4 else 4
