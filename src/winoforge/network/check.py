"""The rules and limits that every network meets, whichever file it came from."""

from collections.abc import Sequence
from math import prod

from winoforge.errors import WinoforgeError
from winoforge.ir.geometry import Shape
from winoforge.ir.node import INPUT
from winoforge.network.graph import Network
from winoforge.ops.op import Op, refusal

MAX_LAYERS = 1000
MAX_MAP_VALUES = 1 << 26
MAX_PARAMETERS = 1 << 28  # about twice VGG16's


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
        layer.check(shapes[layer.inputs[0]])
    check_parameter_count(sum(network.parameters().values()))


def check_classifier(network: Network) -> None:
    """Its scores must be one row, in the order in which the hardware gives them."""
    first, *others = outputs = network.described_outputs()
    if others:
        names = ", ".join(repr(output.name) for output in outputs)
        raise WinoforgeError(
            f"has {len(outputs)} outputs ({names}), but a classifier has one. Set `objective: "
            "values` in project.yaml, or name one of them under `outputs`."
        )
    if first.order or first.softmax not in (0, first.size):
        raise refusal(
            first.name,
            "this output is a map, not a row of scores. Set `objective: pixels` or `objective: "
            "values` in project.yaml, or end with a dense layer or a pool.",
        )


def _check_wiring(layers: Sequence[Op]) -> None:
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
        if count < 2 if layer.joins else count != 1:
            wanted = "two or more `inputs`" if layer.joins else "one input"
            raise layer.refusal(f"{layer.key()} takes {wanted}, not {count}.")
        earlier.add(layer.name)
    read = {name for layer in layers for name in layer.inputs}
    inner = {name for layer in layers if not layer.gathers_outputs for name in layer.inputs}
    for layer in layers[:-1]:
        if layer.name not in read:
            raise refusal(
                layer.name, "no layer reads it, and only the last is the output. Use or remove it."
            )
        if layer.only_last and (layer.name in inner or layer.gathers_outputs):
            raise layer.refusal(f"a {layer.key()} is supported only as the last layer.")
