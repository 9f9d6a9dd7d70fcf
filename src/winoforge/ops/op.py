"""The interface that every op fills in.

An op is a class. Its fields are its options, and an instance is one layer of a network as it was
defined. Lowering turns each layer into nodes. An op that is still there afterwards is `Computed`,
and its class methods say what such a node means.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import prod
from typing import Any, ClassVar, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import PositiveInt

from winoforge.errors import WinoforgeError
from winoforge.frozen import Frozen
from winoforge.ir.bundle import Arrays
from winoforge.ir.geometry import Shape
from winoforge.ir.integer import Codes, Format, Integers, IntLayer, Range
from winoforge.ir.node import Node
from winoforge.ops.draft import Draft

Pair = tuple[PositiveInt, PositiveInt]  # along the height, then the width
Floats = NDArray[np.float32]
Tensors = Mapping[str, Any]  # a node's arrays, as TensorFlow's tensors
Channels = NDArray[np.intp]  # a number for each of a tensor's channels

# What decides how many channels a layer gives, which a search may want to change:
#   own      an option, `width_option`
#   kept     its inputs, which all have that many
#   derived  its inputs, in some other way
#   pinned   its inputs, but its options hold only for their present number
Width = Literal["own", "kept", "derived", "pinned"]
# What a node's output shares with its inputs. A shared scale means a shared number of bits, and a
# shared format a shared zero point as well.
Tie = Literal["nothing", "width", "scale", "format"]


@dataclass(frozen=True)
class Example:
    """A layer for the conformance test, which gives it inputs of this shape."""

    shape: Shape
    options: dict[str, Any]


@dataclass(frozen=True)
class KerasSite:
    """Where a layer stands in a Keras model."""

    keras: Any  # the module; an op that imported it would put TensorFlow into every key
    name: str  # for the Keras layer that holds the weights
    seed: int
    input_shape: Shape
    output_shape: Shape


class Op(Frozen, ABC):
    name: str
    inputs: tuple[str, ...]
    op: str

    joins: ClassVar[bool] = False  # it takes two or more inputs, not one
    only_last: ClassVar[bool] = False
    gathers_outputs: ClassVar[bool] = False  # each of its inputs is an output of the network
    in_place: ClassVar[bool] = False  # it makes no map of its own
    reshapes: ClassVar[bool] = False  # it gives the same stream another shape
    width_option: ClassVar[str] = ""

    @classmethod
    def key(cls) -> str:
        """Its name in the table. An op that lowers to another asks that one's class for the name,
        since the import is what brings the other's code into a step's key."""
        return str(cls.model_fields["op"].default)

    @classmethod
    @abstractmethod
    def examples(cls) -> list[Example]: ...

    @abstractmethod
    def output_shape(self, inputs: Sequence[Shape]) -> Shape: ...

    @abstractmethod
    def in_keras(self, inputs: Sequence[Any], site: KerasSite) -> Any:
        """Applies the layer to Keras tensors. Its variables come in the order of `array_shapes`."""

    @abstractmethod
    def lowered(self, draft: Draft, stored: Arrays | None) -> list[Draft]:
        """The nodes that compute it, the last under the layer's name; none if it changes no value.

        `draft` has the layer's name, op, inputs and shapes. `stored` holds its trained arrays, and
        is None when only the structure is wanted.
        """

    @abstractmethod
    def width(self) -> Width: ...

    def check(self, shape: Shape) -> None:
        """Refuses options that break a rule, given the first input's shape."""

    def check_arrays(self, arrays: Arrays) -> None:
        """Refuses trained values that the layer cannot compute with."""

    def array_shapes(self, channels: int) -> dict[str, tuple[int, ...]]:
        """Its trained arrays, for an input of that many channels."""
        return {}

    def macs(self, input_shape: Shape, output_shape: Shape) -> int:
        return 0

    def gives_probabilities(self) -> bool:
        """If so, and it is last, training leaves it out: the loss takes log-odds."""
        return False

    def keeps_range(self) -> bool:
        """Whether probabilities are still probabilities behind it."""
        return self.reshapes

    def left_to_host(self, shape: Shape) -> dict[str, Any]:
        """If it ends an output and has no node: the fields of `Output` that compute it."""
        return {}

    def refusal(self, reason: str) -> WinoforgeError:
        return refusal(self.name, reason)

    # What a search asks, as it narrows a network and passes weights on to the narrower one.

    def incidental(self) -> bool:
        """Whether a search looks through it, for the layer that really feeds the next."""
        return False

    def resizable(self) -> "Op":
        """The same layer, without any size that only repeats its input's."""
        return self

    def gains(self, arrays: Arrays) -> NDArray[Any] | float:
        """How much it amplifies each channel, which a search weighs the filters before it by."""
        return 1.0

    def inherited_channels(
        self, inputs: Sequence[Channels], before: Sequence[Shape], after: Sequence[Shape]
    ) -> Channels | None:
        """Which of the wider layer's channels each of its own was, given that of its inputs.

        `before` and `after` are the inputs' shapes in the two networks. None if they cannot be
        traced. An op whose width is `derived` must override this.
        """
        return inputs[0]

    def inherited_arrays(self, arrays: Arrays, inputs: Channels, outputs: Channels) -> Arrays:
        return {key: array[outputs] for key, array in arrays.items()}


class Computed(Op):
    """Tensors are [n][H][W][C]."""

    takes_rectifier: ClassVar[bool] = False  # a ReLU or ReLU6 behind it can become its saturation
    # Each output is one of the input values, and the same one after any function that never falls.
    selects: ClassVar[bool] = False
    # Without its activation, constants added to its inputs' channels add constants to its own.
    passes_offsets: ClassVar[bool] = True
    takes_fraction_bits: ClassVar[bool] = False  # see `IntLayer`

    @classmethod
    @abstractmethod
    def run_float(cls, node: Node, arrays: Arrays, maps: Sequence[Floats]) -> NDArray[Any]:
        """The result before the node's activation."""

    @classmethod
    @abstractmethod
    def run_integer(cls, layer: IntLayer, arrays: Arrays, maps: Sequence[Codes]) -> Integers:
        """Defines every bit that a kernel must give."""

    @classmethod
    @abstractmethod
    def ties(cls) -> Tie: ...

    @classmethod
    @abstractmethod
    def bounds(cls, node: Node, inputs: Sequence[Range]) -> Range:
        """The values that the output can take whatever the weights. Each range includes zero."""

    @classmethod
    @abstractmethod
    def passed_gains(cls, node: Node, inputs: Sequence[Channels]) -> Sequence[Channels]:
        """Multiplying an input channel by a gain multiplies some output channel by the same.

        Each array of the result gives, for every output channel, an input channel that does so.
        """

    @classmethod
    def without_gains(cls, inputs: Sequence[Channels]) -> Sequence[Channels]:
        """The input channels that must not be multiplied by any gain."""
        return []

    @classmethod
    def run_tensors(cls, tf: Any, node: Node, arrays: Tensors, maps: Sequence[Any]) -> Any:
        """`run_float` in TensorFlow, from which `quantize.aware` takes its gradients."""
        raise refusal(
            node.name, f"quantize.aware cannot train through a {node.op} layer. Remove the key."
        )

    @classmethod
    def needed(cls, node: Node, wanted: Range, form: Format) -> Range:
        """The inputs that can be told apart, in an output of this format clipped to `wanted`."""
        return wanted if cls.selects else (-np.inf, np.inf)

    @classmethod
    def tables(cls, layer: IntLayer, input_scales: Sequence[float], output_scale: float) -> Arrays:
        """The integer arrays that follow from the scales alone."""
        return {}

    @classmethod
    def terms(cls, node: Node) -> int:
        """Products summed for one output value."""
        return 0

    @classmethod
    def node_macs(cls, node: Node) -> int:
        return cls.terms(node) * prod(node.output_shape)

    @classmethod
    def zero_padded(cls, draft: Draft) -> dict[str, Any] | None:
        """The fields that change if it takes in zero padding before it. None if it cannot."""
        return None

    @classmethod
    def parts(cls, draft: Draft) -> list[Draft]:
        """The nodes that are built in its place once folding is done, the last under its name."""
        return [draft]

    @classmethod
    def simplest(cls, node: Node) -> Node:
        """Settles what depends on sizes, once folding is done."""
        return node


class Routing(Computed):
    """An op that picks, moves or averages values within each channel, and so keeps their format."""

    def width(self) -> Width:
        return "kept"

    def keeps_range(self) -> bool:
        return not self.joins

    def lowered(self, draft: Draft, stored: Arrays | None) -> list[Draft]:
        return [draft]

    @classmethod
    def ties(cls) -> Tie:
        return "format"

    @classmethod
    def bounds(cls, node: Node, inputs: Sequence[Range]) -> Range:
        return min(low for low, _ in inputs), max(high for _, high in inputs)

    @classmethod
    def passed_gains(cls, node: Node, inputs: Sequence[Channels]) -> Sequence[Channels]:
        return inputs


def padded_tensor(tf: Any, node: Node, x: Any, filler: float = 0.0) -> Any:
    sides = ((0, 0), node.padding[:2], node.padding[2:], (0, 0))
    return tf.pad(x, sides, constant_values=filler) if any(node.padding) else x


def dilated_tensor(tf: Any, node: Node, weights: Any) -> Any:
    """With zeros between the taps, since TensorFlow cannot both dilate and stride."""
    if node.span == node.kernel:
        return weights
    taps = np.indices(node.kernel).transpose(1, 2, 0) * node.dilation
    return tf.scatter_nd(taps, weights, (*node.span, *weights.shape[2:]))


def refusal(name: str, reason: str) -> WinoforgeError:
    return WinoforgeError(f"layer {name!r}: {reason}")
