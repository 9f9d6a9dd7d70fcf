"""The one walk over a graph, for float tensors, integer ones, or any other fact about a tensor."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from winoforge.ir.node import INPUT, Node

AnyNode = TypeVar("AnyNode", bound=Node)
Value = TypeVar("Value")


def walk(
    nodes: Sequence[AnyNode], given: Value, compute: Callable[[AnyNode, list[Value]], Value]
) -> Iterator[tuple[AnyNode, list[Value], Value]]:
    """Each node with its inputs and its output. A value is dropped after its last reader."""
    last_reader = {name: node.name for node in nodes for name in node.inputs}
    values = {INPUT: given}
    for node in nodes:
        inputs = [values[name] for name in node.inputs]
        values = {name: value for name, value in values.items() if last_reader[name] != node.name}
        output = compute(node, inputs)
        if node.name in last_reader:
            values[node.name] = output
        yield node, inputs, output


def output_names(nodes: Sequence[Node]) -> list[str]:
    """The graph's outputs, in order: the nodes that no other reads."""
    read = {name for node in nodes for name in node.inputs}
    return [node.name for node in nodes if node.name not in read]


def outputs_of(
    nodes: Sequence[AnyNode], given: Value, compute: Callable[[AnyNode, list[Value]], Value]
) -> list[Value]:
    wanted = output_names(nodes)
    return [output for node, _, output in walk(nodes, given, compute) if node.name in wanted]
