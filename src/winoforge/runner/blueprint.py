"""All that the engine is told about a project."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from winoforge.config.executor import ExecutorSettings
from winoforge.runner.graph import Graph
from winoforge.runner.workspace import Workspace


@dataclass(frozen=True)
class Blueprint:
    graph: Graph
    seed: int = 0
    executor: ExecutorSettings | None = None
    closing_lines: Callable[[], list[str]] = list  # shown after a whole build


# Its second argument holds the command line's overrides.
Loader = Callable[[Workspace, Mapping[str, str]], Blueprint]
