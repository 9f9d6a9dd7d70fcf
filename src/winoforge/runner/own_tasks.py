"""How the tasks that a user adds to dodo.py are joined to our steps."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from doit.control import TaskControl
from doit.task import Task

from winoforge.runner.blueprint import Blueprint, Definition, Overrides
from winoforge.runner.builder import Builder
from winoforge.runner.graph import Graph
from winoforge.runner.places import BUILD
from winoforge.runner.workspace import Workspace


@dataclass
class Project:
    definition: Definition
    workspace: Workspace
    overrides: Overrides
    tasks: list[Any]  # the user's own

    def sources(self) -> Iterable[Sequence[Path]]:
        return self.definition.sources(self.workspace, self.overrides)

    @cached_property
    def blueprint(self) -> Blueprint:
        return self.definition.load(self.workspace, self.overrides)

    def builder(self) -> Builder:
        return Builder(self.workspace, self.blueprint.graph, self.blueprint.seed)


class OwnTasks:
    """The user's tasks before there is a graph, and doit's reading of the command line.

    doit picks the user's tasks by name, pattern or target, and gives them their options. Every
    other word has a stand-in, and so comes out in `other_words`.
    """

    def __init__(self, tasks: list[Any], words: list[str], root: Path) -> None:
        self.root = root
        declared = {task.name: set(task.task_dep) for task in tasks}
        absent = {task.name: task for task in stand_ins(tasks, words)}
        self.control = TaskControl([*tasks, *absent.values()])
        self.control.process(words or list(declared))
        self.tasks = {n: task for n, task in self.control.tasks.items() if n not in absent}
        for task in tasks:  # a pattern in task_dep may have matched a stand-in
            task.task_dep = [
                d for d in task.task_dep if d not in absent or d in declared[task.name]
            ]
            spelt = (self._maker(file) for file in task.file_dep)
            task.task_dep += [name for name in spelt if name and name not in task.task_dep]
        selected = self.control.selected_tasks
        self.selected = [name for name in selected if name in self.tasks]
        self.other_words = [w for w in words if w in absent and (w in selected or "*" in w)]

    def need_of_ours(self, name: str) -> str | None:
        """A task or file of the build that this task waits for, directly or through others."""
        for task in self._with_needs(name):
            for other in _needs(task):
                if other not in self.tasks:
                    return other
            for file in sorted(task.file_dep):
                if relative(file, self.root).parts[:1] == (BUILD,) and not self._maker(file):
                    return str(file)
        return None

    def may_need_ours(self, name: str) -> bool:
        """Some needs show only once the tasks are running."""
        unsure = (task.wild_dep or task.calc_dep or task.loader for task in self._with_needs(name))
        return any(unsure) or self.need_of_ours(name) is not None

    def _with_needs(self, name: str) -> list[Any]:
        found, seen = [name], {name}
        for each in found:
            new = [other for other in _needs(self.tasks[each]) if other in self.tasks]
            found += [other for other in new if other not in seen]
            seen.update(new)
        return [self.tasks[each] for each in found]

    def _maker(self, file: str) -> str | None:
        return self._targets.get(relative(file, self.root))

    @cached_property
    def _targets(self) -> dict[Path, str]:
        return {relative(file, self.root): name for file, name in self.control.targets.items()}


class _StandIn(Task):  # type: ignore[misc]
    def init_options(self, args: Any = None) -> Any:
        return args


def stand_ins(tasks: list[Any], words: Sequence[str]) -> list[Any]:
    """A task for each name that `tasks` or `words` use and that is none of `tasks`."""
    known = {name for task in tasks for name in (task.name, *task.targets)}
    delayed = [task for task in tasks if task.loader]

    def comes_later(word: str) -> bool:
        return any(
            word.startswith(f"{task.name}:")
            or (task.loader.target_regex and re.match(task.loader.target_regex, word))
            for task in delayed
        )

    names = [word for word in words if "=" not in word and not comes_later(word)]
    names += [name for task in tasks for name in _needs(task)]
    return [_StandIn(name, None) for name in dict.fromkeys(names) if name not in known]


def makers(tasks: Iterable[Any], paths: Iterable[Path], root: Path) -> list[Any]:
    """The tasks with a target that is one of `paths`, lies in one, or holds one."""
    tasks = [task for task in tasks if task.targets]
    wanted = {relative(path, root) for path in paths} if tasks else set()
    holders = {folder for path in wanted for folder in path.parents}

    def overlaps(target: Path) -> bool:
        return target in holders or not wanted.isdisjoint((target, *target.parents))

    return [task for task in tasks if any(overlaps(relative(t, root)) for t in task.targets)]


def follow_steps(tasks: Iterable[Any], graph: Graph, root: Path) -> None:
    """doit itself sees a file_dep only if it is a target, letter for letter."""
    for task in tasks:
        steps = {step for file in task.file_dep for step in graph.makers(relative(file, root))}
        task.update_deps({"task_dep": sorted(steps.difference(task.task_dep))})


class Targets(dict[str, str]):
    """doit's table of who makes which file, for the file_deps that it learns of while running."""

    def __init__(self, known: dict[str, str], graph: Graph, root: Path) -> None:
        super().__init__(known)
        self.graph = graph
        self.root = root

    def __contains__(self, file: object) -> bool:
        return super().__contains__(file) or len(self._steps(str(file))) == 1

    def __missing__(self, file: str) -> str:
        return self._steps(file)[0]

    def _steps(self, file: str) -> list[str]:
        return self.graph.makers(relative(file, self.root))


def relative(path: str | Path, root: Path) -> Path:
    """One spelling for each file: from the project's folder if it lies in it."""
    whole = Path(os.path.normpath(root / path))
    return whole.relative_to(root) if whole.is_relative_to(root) else whole


def _needs(task: Any) -> list[str]:
    return [*task.task_dep, *task.setup_tasks, *task.calc_dep]
