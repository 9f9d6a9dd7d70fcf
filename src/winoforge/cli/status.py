"""`winoforge status`: what `doit` would run, and which change is the cause."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from winoforge.runner.builder import Builder

REASONS_SHOWN = 4
HEADINGS = {
    "run": "Would run:",
    "restore": "Would come from the cache:",
    "wait": "Would run only if an earlier result changes:",
}


def register(commands: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    parser = commands.add_parser(
        "status",
        help="list what doit would run, and why",
        description="Run it in a project's folder, with what you would give to doit.",
    )
    add_selection(parser)
    parser.set_defaults(run=run)


def add_selection(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("words", nargs="*", metavar="TASK|KEY=VALUE", help="as for doit")


def open_project(words: list[str]) -> tuple["Builder", list[str]]:
    """The project in this folder under the overrides among `words`, and the other words."""
    from winoforge.runner.builder import Builder
    from winoforge.runner.workspace import Workspace
    from winoforge.tasks.assembly import load

    workspace = Workspace(Path.cwd())
    blueprint = load(workspace, dict(word.split("=", 1) for word in words if "=" in word))
    names = [word for word in words if "=" not in word]
    return Builder(workspace, blueprint.graph, blueprint.seed), names


def run(arguments: argparse.Namespace) -> int:
    print("\n".join(status_lines(*open_project(arguments.words))))
    return 0


def status_lines(builder: "Builder", names: list[str]) -> list[str]:
    from winoforge.runner.forecast import forecast
    from winoforge.runner.selection import abridged, explain_lack, select

    graph = builder.graph
    selection = select(graph, names)
    everything = forecast(builder)
    found = {name: everything[name] for name in graph.upstream(selection.wanted)}
    lines = []
    for state, heading in HEADINGS.items():
        by_reason: dict[str, list[str]] = {}
        for name, each in found.items():
            if each.state == state:
                reason = "" if state == "wait" else _joined(each.reasons)
                by_reason.setdefault(reason, []).append(name)
        lines += [heading] if by_reason else []
        for reason, steps in by_reason.items():
            lines.append(f"  {abridged(graph, steps)}{reason and ': '}{reason}")
    current = sum(each.state == "current" for each in found.values())
    lines.append(f"Up to date: {current} of {len(found)} tasks.")
    if unable := selection.refused + selection.left_out:
        lines += ["Cannot run here:", *(f"  {line}" for line in explain_lack(graph, unable))]
    return lines


def _joined(reasons: list[str]) -> str:
    more = len(reasons) - REASONS_SHOWN
    return "; ".join(reasons[:REASONS_SHOWN]) + (f"; and {more} more" if more > 0 else "")
