"""Turns the tasks named on a command line into steps, given the tools of this machine."""

import difflib
import fnmatch
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from winoforge.errors import WinoforgeError
from winoforge.runner.graph import Graph
from winoforge.runner.tools import not_found

MAX_HINTS = 4


@dataclass
class Selection:
    wanted: list[str] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)  # for lack of a tool; the run may succeed
    refused: list[str] = field(default_factory=list)  # for lack of a tool; the run must fail


def select(graph: Graph, names: Sequence[str]) -> Selection:
    """No names mean the default steps. Of a group, one member that can run is enough."""
    if names:
        choices = [choice for name in names for choice in _choices(graph, name)]
    else:
        choices = [[name for name, step in graph.steps.items() if step.default]]
    selection = Selection()
    for members in choices:
        able = [name for name in members if not graph.lacks[name]]
        unable = selection.left_out if able or not names else selection.refused
        unable += [name for name in members if graph.lacks[name] and name not in unable]
        selection.wanted += able
    extras = [other for name in selection.wanted for other in graph.steps[name].comes_with]
    selection.wanted += [name for name in extras if not graph.lacks[name]]
    if selection.refused:
        still = [other for name in selection.refused for other in graph.steps[name].without_tools]
        selection.wanted = [name for name in still if not graph.lacks[name]]
    return selection


def explain_lack(graph: Graph, names: Sequence[str]) -> list[str]:
    """A line for each missing tool, naming the steps that it holds up; then their own hints."""
    held: dict[str, list[str]] = {}
    for name in names:
        for tool in graph.lacks[name]:
            held.setdefault(tool, []).append(name)
    lines = [f"{abridged(graph, steps)}: {not_found(tool)}" for tool, steps in held.items()]
    hinted = [name for name in names if graph.steps[name].missing_tool_hint]
    # The way round a missing tool for the end product is also the way for its parts.
    parts = graph.upstream(other for name in hinted for other in graph.needs[name])
    hints = (graph.steps[name].missing_tool_hint for name in hinted if name not in parts)
    return lines + list(dict.fromkeys(hints))[:MAX_HINTS]


def abridged(graph: Graph, names: Sequence[str]) -> str:
    """With `group:*` for the whole of a large group."""
    whole = {g for g, all_ in graph.groups.items() if len(all_) > 3 and set(all_) <= set(names)}
    short = (f"{group}:*" if (group := name.partition(":")[0]) in whole else name for name in names)
    return ", ".join(dict.fromkeys(short))


def _choices(graph: Graph, name: str) -> list[list[str]]:
    if name in graph.steps:
        return [[name]]
    if name in graph.aliases:
        return [choice for member in graph.aliases[name] for choice in _choices(graph, member)]
    if name in graph.groups:
        return [graph.groups[name]]
    if matches := fnmatch.filter(graph.steps, name) or graph.makers(Path(name)):
        return [[match] for match in matches]
    raise no_such_task(graph, name)


def no_such_task(graph: Graph, name: str) -> WinoforgeError:
    group = name.partition(":")[0]
    near = difflib.get_close_matches(name, [*graph.steps, *graph.groups, *graph.aliases], n=1)
    if name.startswith("-"):
        hint = "Options go before the names of tasks."
    elif group in graph.groups:
        hint = f"This project has {', '.join(graph.groups[group])}."
    elif name in graph.hints:
        hint = ""
    else:
        hint = f"Did you mean {near[0]}?" if near else "`doit list --all` shows the tasks."
    sentences = (f"There is no task {name}.", hint, graph.hints.get(group))
    return WinoforgeError(" ".join(filter(None, sentences)))
