"""Which tensors must agree, since the layers between them do not rescale.

A tensor goes by the name of the layer that makes it, or by `INPUT`.
"""

from collections.abc import Hashable, Iterable, Sequence
from math import prod
from typing import TypeVar

from winoforge.ir.node import INPUT, Node
from winoforge.ops.op import Tie
from winoforge.ops.table import op_of

Item = TypeVar("Item", bound=Hashable)
Group = tuple[str, ...]

_MANY_CELLS = 16  # in one average


def partition(items: Iterable[Item], pairs: Iterable[tuple[Item, Item]]) -> list[tuple[Item, ...]]:
    """The sets that the pairs connect. Sets and their members keep the order of `items`."""
    parent = {item: item for item in items}

    def root(item: Item) -> Item:
        while parent[item] != item:
            parent[item] = parent[parent[item]]
            item = parent[item]
        return item

    for first, second in pairs:
        parent[root(first)] = root(second)
    sets: dict[Item, list[Item]] = {}
    for item in parent:
        sets.setdefault(root(item), []).append(item)
    return [tuple(members) for members in sets.values()]


def scale_groups(nodes: Sequence[Node]) -> list[Group]:
    """Tensors that share a scale and a width."""
    return _groups(nodes, ("scale", "format"))


def width_groups(nodes: Sequence[Node]) -> list[Group]:
    """Tensors that share a width: those that share a scale, and all the inputs of any one layer."""
    tied = _groups(nodes, ("width", "scale", "format"))
    pairs = [(group[0], name) for group in tied for name in group]
    pairs += [(node.inputs[0], name) for node in nodes for name in node.inputs]
    return partition([INPUT, *(node.name for node in nodes)], pairs)


def format_groups(nodes: Sequence[Node]) -> list[Group]:
    """Tensors that share a zero point as well."""
    return _groups(nodes, ("format",))


def score_groups(nodes: Sequence[Node]) -> list[Group]:
    """The scale groups after the last multipliers, where a wide value costs next to nothing."""
    multiplied = {INPUT}
    for node in reversed(nodes):
        if op_of(node).node_macs(node) or node.name in multiplied:
            multiplied.update(node.inputs)
    return [group for group in scale_groups(nodes) if multiplied.isdisjoint(group)]


def final_averages(nodes: Sequence[Node], group: Group) -> list[Node]:
    """The averages of many cells by which values leave a scale group, if they leave by no other."""
    inner = {n.name: n for n in nodes if n.name in group and op_of(n).ties() != "nothing"}
    read = {name for node in nodes if node.name not in inner for name in node.inputs}
    leaving = [name for name in group if name in read or name == nodes[-1].name]
    averages = [
        node
        for name in leaving
        if (node := inner.get(name))
        and not op_of(node).selects
        and prod(node.input_shape) >= _MANY_CELLS * prod(node.output_shape)
    ]
    return averages if len(averages) == len(leaving) else []


def _groups(nodes: Sequence[Node], ties: tuple[Tie, ...]) -> list[Group]:
    return partition(
        [INPUT, *(node.name for node in nodes)],
        [(node.name, name) for node in nodes if op_of(node).ties() in ties for name in node.inputs],
    )
