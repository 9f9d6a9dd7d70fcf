"""What a project's one-line dodo.py imports."""

from collections.abc import Iterator
from typing import Any

from winoforge.runner.doit_commands import DOIT_CONFIG, doit_tasks
from winoforge.tasks.assembly import load

__all__ = ["DOIT_CONFIG", "task_winoforge"]


def task_winoforge() -> Iterator[Any]:
    yield from doit_tasks(load)
