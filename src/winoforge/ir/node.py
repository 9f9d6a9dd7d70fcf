"""A layer as the hardware sees it, after folding.

Batch norms, rescalings, ReLUs and zero padding have gone into their neighbours where they can, and
reshapes have gone altogether: a stream's order is the same either way, so a node's `input_shapes`
may differ from its producers' `output_shape`. Which nodes there are depends on the graph's
structure alone, never on weights, kernel sizes or filter counts.
"""

from collections.abc import Sequence
from math import prod

from pydantic import Field

from winoforge.frozen import Frozen
from winoforge.ir.geometry import Pads, Shape, spanned
from winoforge.ir.grid import Stored

INPUT = "<input>"  # what `inputs` calls the network's own input; no layer may have this name

_BATCH_VALUES = 1 << 19  # in the largest tensor of the images that run together


class Node(Frozen):
    name: str
    op: str  # its name in the table of ops, which gives the other fields their meaning
    inputs: tuple[str, ...]
    input_shapes: tuple[Shape, ...]
    output_shape: Shape
    kernel: tuple[int, int] = (1, 1)
    stride: tuple[int, int] = (1, 1)
    padding: Pads = (0, 0, 0, 0)
    dilation: tuple[int, int] = (1, 1)  # from one tap of the kernel to the next
    groups: int = 1  # of a grouped convolution
    pad_with_zeros: bool = False  # padded cells count, where the op would otherwise skip them
    activation: str = "none"  # the function that is applied to its result
    slope: float = 0.0  # that function's parameter
    origin: Shape = (0, 0, 0)  # the first row, column and channel that a crop keeps
    spacing: Shape = (1, 1, 1)  # from each of those to the next
    grid: str = ""  # where an interpolation's outputs lie among its inputs
    # From a quantised file. The integer network needs none of it, and so does not inherit it.
    stored: Stored = Field(default_factory=Stored, exclude=True)

    @property
    def input_shape(self) -> Shape:
        return self.input_shapes[0]

    @property
    def span(self) -> tuple[int, int]:
        return spanned(self.kernel, self.dilation)


def batch_size(nodes: Sequence[Node]) -> int:
    """Enough images to keep NumPy busy, and few enough to keep memory small."""
    largest = max(prod(shape) for node in nodes for shape in (node.input_shape, node.output_shape))
    return max(_BATCH_VALUES // largest, 1)
