"""A node while it is being lowered and folded."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from winoforge.ir.bundle import Arrays
from winoforge.ir.geometry import Shape
from winoforge.ir.names import unused_name
from winoforge.ir.node import Node

# The ways in which a node can vanish into a neighbour.
Fold = Literal[
    "affine into producer",  # its arrays are a scale and an offset for each channel
    "affine into readers",
    "rectifier into producer",
    "grid into producer",  # or, at the input, into the host's rounding
    "padding into readers",
]


@dataclass(eq=False)
class Draft:
    node: Node
    taken: set[str]  # every name in the network, for an op that adds nodes
    arrays: Arrays = field(default_factory=dict)  # empty when only the structure is lowered
    folds: tuple[Fold, ...] = ()
    reshaped: bool = False  # a reshape stands between it and its first input
    padded: bool = False  # its window has padding, at least at some sizes
    shifts: bool = True  # an affine step that does not keep zero at zero
    uniform: bool = False  # an affine step that treats all channels alike

    def change(self, **fields: Any) -> None:
        self.node = self.node.model_copy(update=fields)

    def part(
        self, part: str, op: str, inputs: Sequence[str], shapes: Sequence[Shape], output: Shape
    ) -> "Draft":
        """A plain node that does some of this one's work. With no `part`, it takes its name."""
        name = unused_name(f"{self.node.name}/{part}", self.taken) if part else self.node.name
        self.taken.add(name)
        node = Node(
            name=name, op=op, inputs=tuple(inputs), input_shapes=tuple(shapes), output_shape=output
        )
        return Draft(node, self.taken)
