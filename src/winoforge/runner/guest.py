"""Our steps as ordinary tasks, for a program that starts doit's own `DoitMain` on a dodo.py.

Its arguments cannot be seen, so there is nothing to hand over. doit's runner takes the place of
our scheduler, and the keys, the cache and the lock are the same.
"""

import contextlib
import os
import threading
from pathlib import Path
from typing import Any

from doit import Globals
from doit.dependency import UptodateCalculator
from doit.exceptions import TaskFailed
from doit.task import Task

from winoforge.errors import WinoforgeError
from winoforge.runner.blueprint import Definition
from winoforge.runner.declare import StepTask, declare, state_task
from winoforge.runner.executors import executor_for
from winoforge.runner.loader import NOTED, heed_forget
from winoforge.runner.own_tasks import Project, makers
from winoforge.runner.selection import explain_lack, select
from winoforge.runner.variables import ask_doit, overrides_among
from winoforge.runner.workspace import Workspace, locked


class Guest:
    def __init__(self, definition: Definition, root: Path) -> None:
        self.workspace = Workspace(root)
        keys = definition.keys()
        variables = ask_doit(key for key in keys if "*" not in key)
        project = self._project(definition, variables)
        members = {name.partition(":")[2] for name in project.blueprint.graph.steps} - {""}
        if named := ask_doit(key.replace("*", m) for key in keys if "*" in key for m in members):
            project = self._project(definition, variables | named)
        self.project = project
        self.builder = project.builder()
        self.graph = self.builder.graph
        self.executor = executor_for(0, project.blueprint.executor, root)
        self._makers = _Makers(project)
        self.running = self.whole = False
        self.failed: list[str] = []
        self._held = contextlib.ExitStack()
        self._home = (os.getpid(), threading.get_ident())
        self._tasks = list(declare(self.builder, kind=lambda *a, **k: _Task(self, *a, **k)))

    def tasks(self) -> list[Any]:
        if database := Globals.dep_manager:
            heed_forget(database, self.workspace.records)
            database.backend.set(NOTED, "names", list(self.graph.steps))
        for task in self._tasks:
            if database:
                database.remove(task.name)  # with any mark to ignore it
                database.backend.set(task.name, NOTED, True)
            if record := self.workspace.records.get(task.name):
                inside = (out + name for out, names in record.outputs.items() for name in names)
                task.targets = list(dict.fromkeys([*task.targets, *inside]))
        # Nothing depends on the first, so only a run that names no task comes to it.
        return [
            Task("_all", None, uptodate=[self._choose_defaults]),
            Task("_sources", None, uptodate=[self._makers]),
            state_task(
                self.workspace,
                [self._begin],
                calc_dep=["_sources"],
                teardown=[self._end],
                verbosity=2,
            ),
            *self._tasks,
        ]

    def _project(self, definition: Definition, variables: dict[str, str]) -> Project:
        overrides = overrides_among(variables, definition, self.workspace.root, True)
        return Project(definition, self.workspace, overrides, [])

    def _choose_defaults(self, task: Any) -> bool:
        if task.verbosity is not None:  # a runner has set it; `list` and `info` do not
            self.whole = True
            wanted = self.graph.upstream(select(self.graph, []).wanted)
            for other in self._tasks:
                if other.name in self.graph.steps and other.name not in wanted:
                    Globals.dep_manager.ignore(other)
        return True

    def _begin(self) -> Any:
        try:
            if os.getpid() != self._home[0]:
                raise WinoforgeError("These tasks run side by side in threads. Add `-P thread`.")
            self._held.enter_context(locked(self.workspace.root))
        except (WinoforgeError, OSError) as error:
            return TaskFailed(str(error))
        self.running = True
        Globals.dep_manager.remove(NOTED)  # from here on, a failure removes entries too
        if self._makers.found:
            return self._read_again()
        self._tidy()
        return None

    def _read_again(self) -> Any:
        """The user's tasks may have changed what the graph was read from."""
        old, before = self.project, self.graph
        try:
            workspace = Workspace(old.workspace.root)
            builder = Project(old.definition, workspace, old.overrides, []).builder()
            if builder.graph.needs != before.needs:
                raise WinoforgeError("The project now has other tasks. Run doit again.")
        except (WinoforgeError, OSError) as error:
            self.whole = False
            return TaskFailed(str(error))
        self.workspace, self.builder, self.graph = workspace, builder, builder.graph
        self._tidy()
        return None

    def _tidy(self) -> None:
        self.workspace.remove_attempts()
        self.builder.remove_departed()

    def _end(self) -> None:
        # Each of doit's threads tears down as it ends. The one that started them is the last.
        if self.running and (os.getpid(), threading.get_ident()) == self._home:
            with self._held:
                self.executor.stop()
                whole = self.whole and not self.failed
                self.builder.remove_stale(self.graph.suspects(self.failed, whole=whole))
                self.workspace.save_memos()
                if whole:
                    print("\n".join(self.project.blueprint.closing_lines()))


class _Makers(UptodateCalculator):  # type: ignore[misc]
    """Finds the user's tasks that must come first. doit shows its tasks to such a check alone."""

    def __init__(self, project: Project) -> None:
        super().__init__()
        self.project = project
        self.found: list[str] = []

    def __call__(self, task: Any) -> bool:
        theirs = [other for other in self.tasks_dict.values() if not isinstance(other, StepTask)]
        paths = (path for batch in self.project.sources() for path in batch)
        self.found = [other.name for other in makers(theirs, paths, self.project.workspace.root)]
        task.values["task_dep"] = self.found
        return False


class _Task(StepTask):
    def __init__(self, guest: Guest, *arguments: Any, **fields: Any) -> None:
        self.guest = guest
        [self.forecast], fields["uptodate"] = fields["uptodate"], [_Answer(self)]
        super().__init__(*arguments, **fields)
        is_step = self.name in guest.graph.steps
        members = self.task_dep if is_step else guest.graph.runnable(self.name)
        self.task_dep: list[str] = ["_state", *members]

    def execute(self, stream: Any) -> Any:
        guest, step = self.guest, self.guest.graph.steps.get(self.name)
        if step is None:
            return None
        try:
            if not self.task_dep:
                raise WinoforgeError("-s would build on results that may be stale. Leave it out.")
            if guest.graph.lacks[step.name]:
                raise WinoforgeError("\n".join(explain_lack(guest.graph, [step.name])))
            if not step.always:
                guest.executor.start()
            threads = min(step.threads, guest.executor.widest)
            guest.builder.compute(step, threads, guest.executor.launcher(step))
        except (WinoforgeError, OSError) as error:
            guest.failed.append(step.name)
            return TaskFailed(str(error))
        return None


class _Answer:
    """Whether a task is up to date. In a run, a result in the cache is put into place."""

    def __init__(self, task: _Task) -> None:
        self.task = task

    def __call__(self) -> bool:
        guest = self.task.guest
        step = guest.graph.steps.get(self.task.name)
        if not guest.running:
            return bool(self.task.forecast())
        if step is None:
            return True
        return not guest.graph.lacks[step.name] and guest.builder.reuse(step)

    def __str__(self) -> str:
        return str(self.task.forecast)
