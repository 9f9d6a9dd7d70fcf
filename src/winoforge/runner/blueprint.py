"""All that the runner is told about a project."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from winoforge.runner.executors import Cluster
from winoforge.runner.graph import Graph
from winoforge.runner.workspace import Workspace

Overrides = Mapping[str, str]  # a dotted key, and its value as it was typed


@dataclass(frozen=True)
class Blueprint:
    graph: Graph
    seed: int = 0
    executor: Cluster | None = None
    closing_lines: Callable[[], list[str]] = list  # shown after a whole build


@dataclass(frozen=True)
class Definition:
    """How to read a kind of project."""

    load: Callable[[Workspace, Overrides], Blueprint]
    # The files and folders that `load` reads, in batches. The user's tasks that make one batch run
    # before the next is asked for, so a file may name further files.
    sources: Callable[[Workspace, Overrides], Iterable[Sequence[Path]]] = lambda *_: ()
    # The keys that can be overridden. `*` stands for a name of the user's choice.
    keys: Callable[[], Sequence[str]] = tuple
    # Raises if an override is wrong. It reads the settings alone.
    check: Callable[[Path, Overrides], object] = lambda *_: None
