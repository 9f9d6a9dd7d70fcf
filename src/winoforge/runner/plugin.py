"""What a dodo.py holds, and how it hands over to our loader and commands.

doit takes a loader and commands from doit.cfg or from entry points. A project need have no
doit.cfg, and an entry point would replace the commands of every doit project on the machine. So
once doit has imported dodo.py, the same command line is given to `Main`.
"""

import os
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import doit
from doit.dependency import JsonDB

from winoforge.runner.blueprint import Definition
from winoforge.runner.collector import collect_rarely, keep_what_exists
from winoforge.runner.commands import Main, plain_errors
from winoforge.runner.guest import Guest
from winoforge.runner.loader import DATABASE, DOIT_CONFIG, LOADING, discard_if_damaged
from winoforge.runner.places import STATE

__all__ = ["DOIT_CONFIG", "plugin_for"]


def plugin_for(definition: Definition) -> object:
    """What a dodo.py holds, under any name, to be a project of this kind."""
    return _Creator(definition)


class _Creator:
    def __init__(self, definition: Definition) -> None:
        self.definition = definition
        # With a database open, this is a second doit inside a task, and sys.argv is the first's.
        self._owns_arguments = _started_as_doit() and doit.Globals.dep_manager is None
        if self._owns_arguments:
            keep_what_exists()
        if doit.get_initial_workdir() or Path(STATE).is_dir():
            # doit opens its database before it asks for any task.
            discard_if_damaged(Path(DATABASE))

    @property
    def create_doit_tasks(self) -> Callable[[], Iterator[Any] | None]:
        """doit looks this up before it calls any creator, so none of the user's runs twice."""
        if LOADING.get():
            return _no_tasks
        if self._owns_arguments:
            self._owns_arguments = False
            sys.exit(self._hand_over())
        return self._as_guest

    def _hand_over(self) -> int:
        opened = doit.Globals.dep_manager
        if opened and opened.db_class is not JsonDB:  # which holds no file open, and would write
            opened.close()
        root = Path.cwd()
        # Where doit.cfg and the paths of -f and -d are. Python will not import dodo.py again.
        os.chdir(doit.get_initial_workdir() or root)
        return Main(self.definition, root, with_dodo=True).run(sys.argv[1:])

    def _as_guest(self) -> Iterator[Any]:
        with plain_errors():
            tasks = Guest(self.definition, Path.cwd()).tasks()
        yield from tasks


def _no_tasks() -> None:
    """Our loader adds them itself."""


def _started_as_doit() -> bool:
    """Whether the program is `doit` or `python -m doit`, whose arguments are sys.argv."""
    program = sys.modules["__main__"]
    spec, main = getattr(program, "__spec__", None), getattr(program, "main", None)
    return "doit.__main__" in (getattr(spec, "name", ""), getattr(main, "__module__", ""))


if _started_as_doit():
    collect_rarely()
