"""A floating-point network: a graph of typed layers, with its weights kept beside it.

Every tensor is (height, width, channels). A sequence of length L is (L, 1, C), and a vector is
(1, 1, N). Layers come in an order in which each follows its inputs; the last one is the output.
"""

from dataclasses import dataclass
from math import prod
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, NonNegativeInt, PositiveInt

from winoforge.errors import WinoforgeError
from winoforge.frozen import Frozen
from winoforge.ir.bundle import Arrays, load_bundle, save_bundle
from winoforge.ir.geometry import Pads, Shape, resolve_padding, window_output

INPUT = "<input>"  # what `inputs` calls the network's own input; no layer may have this name

Pair = tuple[PositiveInt, PositiveInt]
Padding = Literal["same", "valid"] | Pads
Function = Literal["relu", "relu6", "leaky_relu", "sigmoid", "tanh"]


class _Layer(Frozen):
    name: str
    inputs: tuple[str, ...]


class Conv(_Layer):
    """Arrays: `kernel` [kh][kw][cin][cout], and `bias` [cout] if it has one."""

    op: Literal["conv"] = "conv"
    filters: PositiveInt
    kernel: Pair
    stride: Pair = (1, 1)
    padding: Padding = "valid"
    bias: bool = True


class Depthwise(_Layer):
    """Arrays: `kernel` [kh][kw][cin][multiplier], and `bias` [cin * multiplier] if it has one."""

    op: Literal["depthwise"] = "depthwise"
    multiplier: PositiveInt = 1
    kernel: Pair
    stride: Pair = (1, 1)
    padding: Padding = "valid"
    bias: bool = True


class Dense(_Layer):
    """Acts on the channel axis. Arrays: `kernel` [cin][units], and `bias` [units] if it has one."""

    op: Literal["dense"] = "dense"
    units: PositiveInt
    bias: bool = True


class BatchNorm(_Layer):
    """Arrays, each [channels]: `mean`, `variance`, `gamma` if it scales, `beta` if it centres."""

    op: Literal["batch_norm"] = "batch_norm"
    epsilon: float = 1e-3
    center: bool = True
    scale: bool = True


class Activation(_Layer):
    op: Literal["activation"] = "activation"
    function: Function
    slope: float = 0.0  # of leaky_relu, below zero


class Pool(_Layer):
    op: Literal["max_pool", "avg_pool"]
    kernel: Pair
    stride: Pair
    padding: Padding = "valid"
    pad_with_zeros: bool = False  # padded cells count as zeros; otherwise they take no part


class GlobalPool(_Layer):
    op: Literal["global_max_pool", "global_avg_pool"]


class Merge(_Layer):
    """`concat` joins along the channel axis."""

    op: Literal["add", "concat"]


class ZeroPad(_Layer):
    op: Literal["zero_pad"] = "zero_pad"
    padding: tuple[NonNegativeInt, NonNegativeInt, NonNegativeInt, NonNegativeInt]


class Reshape(_Layer):
    """Keeps the height-width-channel order of the values. No shape means flatten."""

    op: Literal["reshape"] = "reshape"
    shape: Shape | None = None


class Rescale(_Layer):
    """x * scale + offset, with one value or one a channel."""

    op: Literal["rescale"] = "rescale"
    scale: tuple[float, ...]
    offset: tuple[float, ...] = (0.0,)


class Dropout(_Layer):
    op: Literal["dropout"] = "dropout"
    rate: float = Field(ge=0, lt=1)


class Softmax(_Layer):
    """Only as the last layer. Scores are taken before it."""

    op: Literal["softmax"] = "softmax"


Layer = Annotated[
    Conv
    | Depthwise
    | Dense
    | BatchNorm
    | Activation
    | Pool
    | GlobalPool
    | Merge
    | ZeroPad
    | Reshape
    | Rescale
    | Dropout
    | Softmax,
    Field(discriminator="op"),
]


class Network(Frozen):
    input_shape: Shape
    layers: tuple[Layer, ...]

    def shapes(self) -> dict[str, Shape]:
        """Each layer's output shape by its name, and the input's under `INPUT`."""
        shapes = {INPUT: self.input_shape}
        for layer in self.layers:
            shapes[layer.name] = output_shape_of(layer, [shapes[name] for name in layer.inputs])
        return shapes

    def macs(self) -> dict[str, int]:
        """Multiply-accumulates an image for each layer, by plain convolution."""
        shapes = self.shapes()
        return {
            layer.name: prod(shapes[layer.name]) * _terms(layer, shapes[layer.inputs[0]][2])
            for layer in self.layers
        }


@dataclass(frozen=True)
class TrainedNetwork:
    network: Network
    weights: dict[str, Arrays]  # float32, by layer name

    def save(self, path: Path) -> None:
        save_bundle(path, "trained network", 1, self.network, self.weights)

    @classmethod
    def load(cls, path: Path) -> "TrainedNetwork":
        return cls(*load_bundle(path, "trained network", 1, Network))


def _terms(layer: Layer, channels: int) -> int:
    match layer:
        case Conv():
            return prod(layer.kernel) * channels
        case Depthwise():
            return prod(layer.kernel)
        case Dense():
            return channels
    return 0


def output_shape_of(layer: Layer, inputs: list[Shape]) -> Shape:
    height, width, channels = inputs[0]
    match layer:
        case Conv():
            return (*_window_map(layer, inputs[0]), layer.filters)
        case Depthwise():
            return (*_window_map(layer, inputs[0]), channels * layer.multiplier)
        case Pool():
            return (*_window_map(layer, inputs[0]), channels)
        case Dense():
            return (height, width, layer.units)
        case GlobalPool():
            return (1, 1, channels)
        case Merge():
            return _merged_shape(layer, inputs)
        case ZeroPad():
            top, bottom, left, right = layer.padding
            return (top + height + bottom, left + width + right, channels)
        case Reshape():
            shape = layer.shape or (1, 1, prod(inputs[0]))
            if prod(shape) != prod(inputs[0]):
                raise WinoforgeError(
                    f"layer {layer.name!r}: cannot reshape {inputs[0]} to {shape}. "
                    "Both must hold the same number of values."
                )
            return shape
    return inputs[0]


def _window_map(layer: Conv | Depthwise | Pool, shape: Shape) -> tuple[int, int]:
    pads = resolve_padding(layer.padding, shape, layer.kernel, layer.stride)
    size = window_output(shape, layer.kernel, layer.stride, pads)
    if min(size) < 1:
        raise WinoforgeError(
            f"layer {layer.name!r}: its {layer.kernel[0]}x{layer.kernel[1]} window is larger than "
            f"its {shape[0]}x{shape[1]} input. Use same padding or a smaller window."
        )
    return size


def _merged_shape(layer: Merge, inputs: list[Shape]) -> Shape:
    agreeing_axes = 3 if layer.op == "add" else 2
    if len({shape[:agreeing_axes] for shape in inputs}) > 1:
        rule = "shape" if layer.op == "add" else "height and width"
        raise WinoforgeError(
            f"layer {layer.name!r}: its inputs must have the same {rule}, but they are {inputs}."
        )
    height, width, channels = inputs[0]
    return (height, width, channels if layer.op == "add" else sum(shape[2] for shape in inputs))
