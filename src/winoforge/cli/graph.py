"""`winoforge graph`: the tasks and what each follows, in the terminal or for Graphviz."""

import argparse
import json
from graphlib import TopologicalSorter
from typing import TYPE_CHECKING

from winoforge.cli.status import add_selection, open_project

if TYPE_CHECKING:
    from winoforge.runner.builder import Builder

Edges = dict[str, list[str]]  # each node's predecessors, the nodes in running order

# A node that stands for several tasks shows the first of these that any of them has.
LOOKS = {
    "run": ("would run", "#f9cb9c"),
    "restore": ("in the cache", "#cfe2f3"),
    "wait": ("may run", "#fff2cc"),
    "left out": ("lacks a tool", "#eeeeee"),
    "current": ("up to date", "#d9ead3"),
}
BY_LAYER = ("train", "headers", "compile", "hls", "rtl", "synth")


def register(commands: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    parser = commands.add_parser(
        "graph",
        help="draw the tasks and their state",
        description="Draws the named tasks, or all of them, with everything that they follow.",
    )
    add_selection(parser)
    parser.add_argument("--all", action="store_true", help="a node for each layer and candidate")
    parser.add_argument("--dot", action="store_true", help="for Graphviz: pipe it to `dot -Tsvg`")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    edges, states = nodes_of(
        *open_project(arguments.words), folded=() if arguments.all else BY_LAYER
    )
    print("\n".join((as_dot if arguments.dot else as_text)(edges, states)))
    return 0


def nodes_of(
    builder: "Builder", names: list[str], folded: tuple[str, ...]
) -> tuple[Edges, dict[str, str]]:
    from winoforge.runner.forecast import forecast
    from winoforge.runner.selection import select

    graph, selection = builder.graph, select(builder.graph, names)
    named = selection.wanted + selection.left_out + selection.refused
    steps = graph.upstream(named if names else graph.steps)
    found = forecast(builder)
    node = {name: name for name in steps}
    node |= {name: f"{group}:*" for group in folded for name in graph.groups.get(group, ())}
    edges: Edges = {}
    states: dict[str, list[str]] = {}
    for name in steps:
        before = edges.setdefault(node[name], [])
        before += {node[other]: None for other in graph.needs[name] if node[other] not in before}
        states.setdefault(node[name], []).append(found[name].state)
    shown = {name: min(each, key=list(LOOKS).index) for name, each in states.items()}
    return _reduced(edges), shown


def as_dot(edges: Edges, states: dict[str, str]) -> list[str]:
    lines = ["digraph winoforge {", '  node [shape=box, style="rounded,filled", fontname=sans];']
    for name, before in edges.items():
        words, colour = LOOKS[states[name]]
        label = json.dumps(f"{name}\n{words}")
        lines.append(f'  {json.dumps(name)} [label={label}, fillcolor="{colour}"];')
        lines += [f"  {json.dumps(other)} -> {json.dumps(name)};" for other in before]
    return [*lines, "}"]


def as_text(edges: Edges, states: dict[str, str]) -> list[str]:
    """A row a node. A line runs down from each node as far as the last one that follows it."""
    last_use = {other: name for name, before in edges.items() for other in before}
    lanes: dict[int, str] = {}
    rows = []
    dead_end = None  # the lane of a node just above that nothing follows
    for name, before in edges.items():
        joined = sorted(lane for lane, owner in lanes.items() if owner in before)
        own = joined[-1] if joined else 0
        while own == dead_end or (own in lanes and last_use[lanes[own]] != name):
            own += 1
        row = ""
        for lane in range(max([own, *lanes]) + 1):
            across = bool(joined) and joined[0] <= lane < own
            mark = "│" if lane in lanes else "─" if across else " "
            if lane in joined:
                ends = last_use[lanes[lane]] == name
                mark = ("└" if ends else "├") if lane == joined[0] else ("┴" if ends else "┼")
                if ends:
                    del lanes[lane]
            row += ("●" if lane == own else mark) + ("─" if across else " ")
        dead_end = None if name in last_use else own
        if name in last_use:
            lanes[own] = name
        rows.append((row, name))
    width, longest = (max((len(row[i]) for row in rows), default=0) for i in (0, 1))
    return [f"{row:{width}} {name:{longest}}  {LOOKS[states[name]][0]}" for row, name in rows]


def _reduced(edges: Edges) -> Edges:
    """Without the edges that a longer path implies."""
    edges = {name: [other for other in before if other != name] for name, before in edges.items()}
    above: dict[str, set[str]] = {}
    reduced = {}
    for name in TopologicalSorter(edges).static_order():
        implied = {far for other in edges[name] for far in above[other]}
        above[name] = implied | set(edges[name])
        reduced[name] = [other for other in edges[name] if other not in implied]
    return reduced
