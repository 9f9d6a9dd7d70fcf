"""The rules that shrink a network. Each gives None where it cannot change anything."""

from collections.abc import Iterator, Mapping
from math import prod, sqrt

from winoforge.config.training import SearchSettings
from winoforge.ir.node import INPUT
from winoforge.network.graph import Network
from winoforge.ops.conv import Conv
from winoforge.ops.dense import Dense
from winoforge.ops.depthwise import Depthwise
from winoforge.ops.dropout import Dropout
from winoforge.ops.op import Op
from winoforge.ops.pool import Pool
from winoforge.search.score import convolutions
from winoforge.search.widths import replaced, resized, width_groups

WINOGRAD_KERNEL = 3
MIN_UNITS = 8


def kernel_rule(network: Network) -> Network | None:
    """A kernel above 5 becomes 5, and one above 3 becomes 3 and takes stride 1."""
    large = [
        layer
        for layer in network.layers
        if isinstance(layer, Conv | Depthwise) and max(layer.kernel) > WINOGRAD_KERNEL
    ]
    together = replaced(network, *(_smaller_kernel(layer, keep_stride=False) for layer in large))
    if together:
        return together
    # Some map must keep its size, since its branch meets another.
    result = network
    for layer in large:
        result = (
            replaced(result, _smaller_kernel(layer, keep_stride=False))
            or replaced(result, _smaller_kernel(layer, keep_stride=True))
            or result
        )
    return None if result is network else result


def width_rule(network: Network, settings: SearchSettings) -> Network | None:
    """Every layer with the most filters drops to the second-highest count."""
    filters = {layer.name: layer.filters for layer in convolutions(network)}
    layers, _, second = _leaders(network, filters, settings)
    return resized(network, {layer.name: max(second, settings.min_filters) for layer in layers})


def load_rule(network: Network, settings: SearchSettings) -> Network | None:
    """Every layer with the most MACs has its filters scaled by second-highest / highest MACs."""
    layers, highest, second = _leaders(network, network.macs(), settings)
    step = settings.filter_step
    # Rounding down always takes a filter away, so the ladder cannot stall on two near equals.
    return resized(
        network,
        {
            layer.name: max(layer.filters * second // highest // step * step, settings.min_filters)
            for layer in layers
        },
    )


def head_rule(network: Network) -> Network | None:
    """Shrinks the dense layer with the most weights, or failing that the next."""
    macs = network.macs()
    for layer in sorted(_dense_layers(network), key=lambda layer: -macs[layer.name]):
        for smaller in _smaller_heads(network, layer):
            if smaller:
                return smaller
    return None


def head_weights(network: Network) -> int:
    shapes = network.shapes()
    return sum(shapes[layer.inputs[0]][2] * layer.units for layer in _dense_layers(network))


def _dense_layers(network: Network) -> list[Dense]:
    return [layer for layer in network.layers if isinstance(layer, Dense)]


def _smaller_kernel(layer: Conv | Depthwise, keep_stride: bool) -> Op:
    side = 5 if max(layer.kernel) > 5 else WINOGRAD_KERNEL
    kernel = (min(layer.kernel[0], side), min(layer.kernel[1], side))
    padding = layer.padding
    if not isinstance(padding, str):
        rows, columns = (old - new for old, new in zip(layer.kernel, kernel, strict=True))
        cuts = (rows - rows // 2, rows // 2, columns - columns // 2, columns // 2)
        top, bottom, left, right = (max(p - cut, 0) for p, cut in zip(padding, cuts, strict=True))
        padding = (top, bottom, left, right)
    stride = layer.stride if keep_stride or side > WINOGRAD_KERNEL else (1, 1)
    return layer.model_copy(update={"kernel": kernel, "stride": stride, "padding": padding})


def _leaders(
    network: Network, measure: Mapping[str, int], settings: SearchSettings
) -> tuple[list[Conv], int, int]:
    """The convolutions that lead among those that can shrink, their value, and the next below."""
    layers, groups = convolutions(network), width_groups(network)
    free = [
        layer for layer in layers if layer.name in groups and layer.filters > settings.min_filters
    ]
    highest = max((measure[layer.name] for layer in free), default=0)
    below = [measure[layer.name] for layer in layers if measure[layer.name] < highest]
    if not below:
        return [], highest, highest
    return [layer for layer in free if measure[layer.name] == highest], highest, max(below)


def _smaller_heads(network: Network, layer: Dense) -> Iterator[Network | None]:
    """The ways to shrink one dense layer, its longer side first."""
    inputs = network.shapes()[layer.inputs[0]][2]
    feeder = _feeder(network, layer)
    if isinstance(feeder, Pool):
        # Halving a map's sides divides its values by four.
        fewer_inputs, inputs_first = _wider_pool(network, feeder), inputs > 4 * layer.units
    else:
        fewer_inputs = _halved(network, feeder) if isinstance(feeder, Dense) else None
        inputs_first = inputs > layer.units
    if inputs_first:
        yield fewer_inputs
    yield _halved(network, layer)
    yield fewer_inputs


def _feeder(network: Network, layer: Op) -> Op | None:
    """The nearest layer before this one that is more than a flatten or an elementwise step."""
    by_name = {other.name: other for other in network.layers}
    name = layer.inputs[0]
    while name != INPUT:
        before = by_name[name]
        if not before.incidental():
            return before
        name = before.inputs[0]
    return None


def _halved(network: Network, layer: Dense) -> Network | None:
    if layer.units <= MIN_UNITS or layer.name not in width_groups(network):
        return None
    units = max(layer.units // 2, MIN_UNITS)
    narrower = resized(network, {layer.name: units})
    # A rate chosen for thousands of units would starve a few dozen.
    dropouts = [
        other.model_copy(update={"rate": round(other.rate * sqrt(units / layer.units), 4)})
        for other in network.layers
        if isinstance(other, Dropout) and _feeder(network, other) == layer
    ]
    return narrower and (replaced(narrower, *dropouts) or narrower)


def _wider_pool(network: Network, pool: Pool) -> Network | None:
    """Halves the sides of the pool's output, with windows that still cover all of its input."""
    shapes = network.shapes()
    before, after = shapes[pool.inputs[0]][:2], shapes[pool.name][:2]
    if prod(after) == 1:
        return None
    counts = [max(min(side, size) // 2, 1) for side, size in zip(after, before, strict=True)]
    stride = tuple(size // count for size, count in zip(before, counts, strict=True))
    kernel = tuple(size // n + size % n for size, n in zip(before, counts, strict=True))
    update = {"kernel": kernel, "stride": stride, "padding": "valid"}
    return replaced(network, pool.model_copy(update=update))
