"""A layer as the hardware sees it, after folding.

Batch norms, rescalings, ReLUs and zero padding have gone into their neighbours where they can, and
reshapes have gone altogether: a stream's order is the same either way, so a node's `input_shapes`
may differ from its producers' `output_shape`. Which nodes there are depends on the graph's
structure alone, never on weights, kernel sizes or filter counts.
"""

from math import prod
from typing import Literal

from winoforge.frozen import Frozen
from winoforge.ir.geometry import Pads, Shape

Op = Literal[
    "conv",
    "depthwise",  # also a batch norm that cannot fold, as a 1x1 kernel
    "dense",  # (1, 1, N) to (1, 1, units); on a larger map it is a 1x1 conv
    "max_pool",  # also zero padding that cannot fold, as a 1x1 window
    "avg_pool",
    "global_max_pool",
    "global_avg_pool",
    "lookup",  # an activation function of its own
    "add",  # of exactly two inputs
    "concat",  # of two or more, along the channels
]
WEIGHTED: tuple[Op, ...] = ("conv", "depthwise", "dense")


class Node(Frozen):
    name: str
    op: Op
    inputs: tuple[str, ...]
    input_shapes: tuple[Shape, ...]
    output_shape: Shape
    kernel: tuple[int, int] = (1, 1)
    stride: tuple[int, int] = (1, 1)
    padding: Pads = (0, 0, 0, 0)
    pad_with_zeros: bool = False  # pools only: see `Pool`
    # Weighted nodes and add take none, relu or relu6. A lookup takes any but none.
    activation: Literal["none", "relu", "relu6", "leaky_relu", "sigmoid", "tanh"] = "none"
    slope: float = 0.0

    @property
    def input_shape(self) -> Shape:
        return self.input_shapes[0]

    @property
    def terms(self) -> int:
        """Products summed for one output value."""
        if self.op not in WEIGHTED:
            return 0
        return prod(self.kernel) * (1 if self.op == "depthwise" else self.input_shape[2])

    @property
    def macs(self) -> int:
        return self.terms * prod(self.output_shape)
