"""doit's task loader for a project: the user's own tasks, and a task for each of our steps."""

import contextlib
import json
import os
import sys
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from doit.cmd_base import TaskLoader2
from doit.exceptions import InvalidCommand

from winoforge.errors import WinoforgeError
from winoforge.runner.blueprint import Definition
from winoforge.runner.builder import Builder
from winoforge.runner.console import Console
from winoforge.runner.declare import declare, declare_recorded
from winoforge.runner.graph import Graph
from winoforge.runner.own_tasks import Project, follow_steps, makers, stand_ins
from winoforge.runner.records import Records
from winoforge.runner.selection import no_such_task
from winoforge.runner.variables import overrides_among
from winoforge.runner.workspace import Workspace, locked

# doit's own database serves only the tasks that a user adds to dodo.py.
DATABASE = ".doit.json"
DOIT_CONFIG = {"backend": "json", "dep_file": DATABASE, "par_type": "thread"}
REFUSED = ("ignore", "reset-dep", "strace")
NOTED = "_winoforge"  # in that database: the steps that a `Guest` has entered there
LOADING = ContextVar("loading", default=False)  # true while our loader reads a dodo.py's tasks


class Loader(TaskLoader2):  # type: ignore[misc]
    """`dodo` is the loader of the user's tasks, if there is to be one."""

    def __init__(self, definition: Definition, root: Path, dodo: Any = None) -> None:
        super().__init__()
        self.definition = definition
        self.root = root
        self.dodo = dodo
        self.cmd_options = dodo.cmd_options if dodo else ()
        self.variables: dict[str, str] = {}  # every `name=value` of the command line
        self.console = Console  # what shows a run
        self.sources_only = False
        self.held = contextlib.ExitStack()  # until the command ends

    def setup(self, opt_values: Any) -> None:
        if self.dodo:
            self.dodo.cmd_names = self.cmd_names
            self.dodo.setup(opt_values)
            os.chdir(self.root)

    def load_doit_config(self) -> Any:
        database = self.root / DATABASE
        discard_if_damaged(database)
        if self.dodo:
            return self.dodo.load_doit_config()
        return DOIT_CONFIG | {"dep_file": str(database)}

    def open(self, cmd: Any, pos_args: list[str]) -> Project:
        """All but the graph, which may have to wait for some of the user's tasks."""
        if cmd.get_name() in ("run", "clean", "forget"):
            self.held.enter_context(locked(self.root))
        workspace = Workspace(self.root)
        self.held.callback(workspace.save_memos)
        if cmd.dep_manager:
            heed_forget(cmd.dep_manager, workspace.records)
        token = LOADING.set(True)
        try:
            tasks = self.dodo.load_tasks(cmd, pos_args) if self.dodo else []
        finally:
            LOADING.reset(token)
        overrides = overrides_among(self.variables, self.definition, self.root, bool(tasks))
        return Project(self.definition, workspace, overrides, tasks)

    def load_tasks(self, cmd: Any, pos_args: list[str]) -> list[Any]:
        """For every command but our `run`."""
        command = cmd.get_name()
        if command in REFUSED:
            raise InvalidCommand(
                f"`doit {command}` is not supported: it could leave stale results. "
                "Name the tasks that you want instead; `winoforge status` tells what would run."
            )
        project = self.open(cmd, pos_args)
        # Going by the records alone, a whole `clean` works however broken the project is.
        builder = None if command == "clean" and not pos_args else _builder(project)
        if builder:
            tasks = [*project.tasks, *declare(builder)]
            follow_steps(project.tasks, builder.graph, self.root)
        else:
            tasks = [*project.tasks, *declare_recorded(project.workspace)]
            tasks += stand_ins(tasks, [] if pos_args else cmd.sel_tasks or [])
            if command != "clean":
                tasks = [task for task in tasks if task.name != "_state"]
        graph = builder.graph if builder else Graph([])
        for name in pos_args:
            if "*" not in name and all(name != task.name for task in tasks):
                raise no_such_task(graph, name)
        if hasattr(cmd, "cover"):
            names = [member for name in pos_args for member in graph.aliases.get(name, [name])]
            cmd.cover(project.workspace.records, names or [task.name for task in tasks])
        return tasks


def _builder(project: Project) -> Builder | None:
    """None while the project lacks a file that one of the user's tasks makes."""
    root = project.workspace.root
    for paths in project.sources() if project.tasks else ():
        for task in makers(project.tasks, paths, root):
            if missing := [target for target in task.targets if not (root / target).exists()]:
                with contextlib.suppress(WinoforgeError):
                    return project.builder()
                print(
                    f"The build's tasks are not all known until `doit {task.name}` "
                    f"has made {missing[0]}.",
                    file=sys.stderr,
                )
                return None
    return project.builder()


def heed_forget(database: Any, records: Records) -> None:
    """Under a `Guest`, `forget` reaches only doit's database. This passes it on."""
    for name in database.backend.get(NOTED, "names") or ():
        if not database.backend.in_(name):
            records.forget(name)
    database.remove(NOTED)


def discard_if_damaged(database: Path) -> None:
    """Without it, the user's tasks only run once more."""
    with contextlib.suppress(OSError):
        with contextlib.suppress(ValueError, AttributeError, RecursionError):
            content = database.read_bytes()
            if content.startswith(b"SQLite format 3"):  # the user chose that backend for this name
                return
            entries = json.loads(content.decode()).values()
            if all(isinstance(entry, dict) for entry in entries):
                return
        database.unlink()
