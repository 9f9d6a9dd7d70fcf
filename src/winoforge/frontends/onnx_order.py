"""Which nodes of an ONNX graph its outputs need, and an order in which they can be computed."""

import heapq
from collections.abc import Sequence
from graphlib import CycleError, TopologicalSorter

import onnx

from winoforge.ops.op import refusal


def node_name(node: onnx.NodeProto) -> str:
    return str(node.name or "".join(node.output[:1]) or node.op_type)


def needed_nodes(graph: onnx.GraphProto, outputs: Sequence[str]) -> list[onnx.NodeProto]:
    """Each after its inputs, and otherwise in the file's own order."""
    nodes = list(graph.node)
    given = {value.name for value in (*graph.input, *graph.initializer)}
    makers: dict[str, list[int]] = {}
    for number, node in enumerate(nodes):
        for name in filter(None, node.output):
            makers.setdefault(name, []).append(number)

    def maker(name: str) -> list[int]:
        found = makers.get(name, [])
        if len(found) + (name in given) > 1:
            raise refusal(
                node_name(nodes[found[-1]]), f"{name!r} is defined twice. Export the model again."
            )
        return found

    sources: dict[int, list[int]] = {}
    pending = [number for name in outputs for number in maker(name)]
    while pending:
        if (number := pending.pop()) not in sources:
            sources[number] = [each for name in nodes[number].input for each in maker(name)]
            pending += sources[number]

    sorter = TopologicalSorter(sources)
    try:
        sorter.prepare()
    except CycleError as error:
        raise refusal(
            node_name(nodes[error.args[1][0]]),
            "it depends on its own output, and a graph may hold no cycle. Export the model again.",
        ) from error
    ready: list[int] = []
    ordered = []
    while sorter.is_active():
        for number in sorter.get_ready():
            heapq.heappush(ready, number)
        sorter.done(first := heapq.heappop(ready))
        ordered.append(nodes[first])
    return ordered
