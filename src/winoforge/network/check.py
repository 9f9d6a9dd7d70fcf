"""The rules and limits that every network meets, whichever file it came from."""

from collections.abc import Sequence
from math import prod

from winoforge.errors import WinoforgeError
from winoforge.ir.geometry import Shape
from winoforge.network import graph
from winoforge.network.graph import INPUT, Layer, Network
from winoforge.network.parameters import parameter_counts

MAX_LAYERS = 1000
MAX_MAP_VALUES = 1 << 26
MAX_PARAMETERS = 1 << 28  # about twice VGG16's
MAX_WINDOW = 1 << 16  # a side of a kernel, a stride or a padding


def refusal(name: str, reason: str) -> WinoforgeError:
    return WinoforgeError(f"layer {name!r}: {reason}")


def check_layer_count(count: int) -> None:
    if count > MAX_LAYERS:
        raise WinoforgeError(f"has more than {MAX_LAYERS:,} layers, which is the limit.")


def check_parameter_count(count: int) -> None:
    if count > MAX_PARAMETERS:
        raise WinoforgeError(
            f"has at least {count:,} parameters, and the limit is {MAX_PARAMETERS:,}."
        )


def check_map(name: str, shape: Shape) -> None:
    if min(shape) < 1 or prod(shape) > MAX_MAP_VALUES:
        raise refusal(
            name, f"its output is {shape}, but a map holds from 1 to {MAX_MAP_VALUES:,} values."
        )


def check_network(network: Network) -> None:
    if not network.layers:
        raise WinoforgeError("has no layers.")
    check_layer_count(len(network.layers))
    _check_wiring(network.layers)
    shapes = network.shapes()
    for name, shape in shapes.items():
        check_map(name, shape)
    for layer in network.layers:
        _check_options(layer, shapes[layer.inputs[0]])
    check_parameter_count(sum(parameter_counts(network).values()))


def _check_wiring(layers: Sequence[Layer]) -> None:
    earlier = {INPUT}
    for layer in layers:
        if layer.name in earlier:
            raise refusal(layer.name, "that name is taken. Give each layer its own.")
        for name in layer.inputs:
            if name not in earlier:
                raise refusal(
                    layer.name,
                    f"its input {name!r} is no earlier layer. Name one, or {INPUT} for the "
                    "network's input.",
                )
        count = len(layer.inputs)
        if isinstance(layer, graph.Merge) and count < 2:
            raise refusal(layer.name, f"{layer.op} takes two or more `inputs`, not {count}.")
        if not isinstance(layer, graph.Merge) and count != 1:
            raise refusal(layer.name, f"{layer.op} takes one input, not {count}.")
        earlier.add(layer.name)
    read = {name for layer in layers for name in layer.inputs}
    for layer in layers[:-1]:
        if layer.name not in read:
            raise refusal(
                layer.name, "no layer reads it, and only the last is the output. Use or remove it."
            )
        if isinstance(layer, graph.Softmax):
            raise refusal(layer.name, "a softmax is supported only as the last layer.")


def _check_options(layer: Layer, shape: Shape) -> None:
    match layer:
        case graph.Conv() | graph.Depthwise() | graph.Pool():
            pads = () if isinstance(layer.padding, str) else layer.padding
            if not all(0 <= size <= MAX_WINDOW for size in (*layer.kernel, *layer.stride, *pads)):
                raise refusal(
                    layer.name, f"kernel, stride and padding must lie between 0 and {MAX_WINDOW:,}."
                )
            skips_padding = isinstance(layer, graph.Pool) and not layer.pad_with_zeros
            if skips_padding and any(pad >= layer.kernel[i // 2] for i, pad in enumerate(pads)):
                raise refusal(
                    layer.name,
                    f"padding {pads} leaves a window with no cell of the map. Pad by less than "
                    "the kernel.",
                )
        case graph.Rescale() if not {len(layer.scale), len(layer.offset)} <= {1, shape[2]}:
            raise refusal(
                layer.name, f"scale and offset each take one value, or {shape[2]}: one a channel."
            )
        case graph.BatchNorm() if layer.epsilon < 0:
            raise refusal(layer.name, f"epsilon must not be negative, but is {layer.epsilon}.")
        case graph.Activation() if layer.slope and layer.function != "leaky_relu":
            raise refusal(layer.name, f"only leaky_relu has a slope, not {layer.function}.")
