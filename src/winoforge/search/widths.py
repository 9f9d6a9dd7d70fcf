"""Which layers may change their width, and which must change together."""

from collections.abc import Mapping

from winoforge.errors import WinoforgeError
from winoforge.ir.node import INPUT
from winoforge.network.graph import Network
from winoforge.ops.op import Op


def width_groups(network: Network) -> dict[str, frozenset[str]]:
    """For each convolution or dense layer whose width is free, the layers that share that width.

    Branches that meet in an add share one. A width is fixed if it sets the number of classes, is
    added to the input or to a concatenation, or meets a reshape or a rescaling by channel.
    """
    sources = {INPUT: {INPUT}}  # the layers whose widths set a tensor's channel count
    derived: set[str] = set()  # tensors whose channel count is not simply their source's width
    groups = {INPUT: frozenset({INPUT})}
    fixed = {INPUT}
    for layer in network.layers:
        if layer.width() == "own":
            sources[layer.name] = {layer.name}
            groups[layer.name] = frozenset({layer.name})
            continue
        upstream = sources[layer.name] = set().union(*(sources[name] for name in layer.inputs))
        if derived.intersection(layer.inputs) or layer.width() == "derived":
            derived.add(layer.name)
        equalises = layer.joins and layer.width() == "kept"
        if layer.width() == "pinned" or (equalises and layer.name in derived):
            fixed |= upstream
        elif equalises:
            joined = frozenset[str]().union(*(groups[name] for name in upstream))
            groups.update(dict.fromkeys(joined, joined))
    fixed |= sources[network.layers[-1].name]
    return {name: group for name, group in groups.items() if group.isdisjoint(fixed)}


def resized(network: Network, widths: Mapping[str, int]) -> Network | None:
    """Gives each named layer, and the rest of its group, the new width."""
    groups = width_groups(network)
    changes = {member: width for name, width in widths.items() for member in groups[name]}
    return replaced(
        network,
        *(
            layer.model_copy(update={layer.width_option: changes[layer.name]})
            for layer in network.layers
            if layer.name in changes
        ),
    )


def replaced(network: Network, *changed: Op) -> Network | None:
    """Swaps layers for their namesakes. None if nothing changes or the shapes no longer agree."""
    by_name = {layer.name: layer for layer in changed}
    if all(by_name.get(layer.name, layer) == layer for layer in network.layers):
        return None
    layers = tuple(by_name.get(old.name, old).resizable() for old in network.layers)
    result = network.model_copy(update={"layers": layers})
    output = layers[-1].name
    try:
        same = result.shapes()[output] == network.shapes()[output]
        return result if same and _repeats(result) == _repeats(network) else None
    except WinoforgeError:
        return None


def _repeats(network: Network) -> list[tuple[bool, bool]]:
    """Which inputs of joining layers are broadcast, and how, since that takes nodes."""
    shapes = network.shapes()
    return [
        (shapes[name][:2] != shapes[layer.name][:2], shapes[name][2] != shapes[layer.name][2])
        for layer in network.layers
        for name in layer.inputs
        if layer.joins
    ]
