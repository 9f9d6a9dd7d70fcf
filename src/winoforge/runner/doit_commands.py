"""Fits the engine under doit's commands.

A dodo.py is not told which command is running, and doit has no hook for a runner. So this module
finds the command on the call stack and wraps it, which is why doit's version is pinned.
"""

import contextlib
import functools
import inspect
import signal
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from doit import doit_cmd
from doit.cmd_base import DoitCmdBase
from doit.exceptions import InvalidCommand
from doit.task import Task

from winoforge.errors import WinoforgeError
from winoforge.runner.blueprint import Blueprint, Loader
from winoforge.runner.builder import Builder
from winoforge.runner.forecast import Forecast, forecast
from winoforge.runner.outputs import delete
from winoforge.runner.places import STATE
from winoforge.runner.run import run
from winoforge.runner.selection import no_such_task
from winoforge.runner.workspace import Workspace, locked

# doit's own database serves only tasks that a user adds to dodo.py.
DOIT_CONFIG = {"backend": "json", "dep_file": ".doit.json"}
REFUSED = ("ignore", "reset-dep", "strace")


def doit_tasks(load: Loader) -> Iterator[Any]:
    """The body of a dodo.py's task creator."""
    command = _running_command()
    with _plain_errors():
        tasks = _Session(command, load).tasks
    yield from tasks


class _Session:
    def __init__(self, command: Any, load: Loader) -> None:
        self.command = command
        self.name = command.get_name()
        self.named = [] if command.sel_default_tasks else list(command.sel_tasks)
        if self.name in REFUSED:
            raise WinoforgeError(
                f"`doit {self.name}` is not supported: it could leave stale results. "
                "Name the tasks that you want instead; `winoforge status` tells what would run."
            )
        with contextlib.ExitStack() as stack:
            if self.name in ("run", "clean", "forget"):
                stack.enter_context(locked(Path.cwd()))
            self.workspace = Workspace(Path.cwd())
            stack.callback(self.workspace.save_memos)
            self.blueprint: Blueprint | None = None
            if self.name == "clean" and not self.named:
                # Going by the records alone, this works however broken the project is.
                names = [record.name for record in self.workspace.records.all()]
                self.tasks = [self._task(name, None) for name in [*names, "_state"]]
            else:
                self.blueprint = load(self.workspace, dict(doit_cmd._CMDLINE_VARS or {}))
                self.builder = Builder(self.workspace, self.blueprint.graph, self.blueprint.seed)
                self.tasks = list(self._declare())
            self._held = stack.pop_all()
        stock = command._execute
        command._execute = functools.wraps(stock)(functools.partial(self._execute, stock))

    def _declare(self) -> Iterator[Any]:
        graph = self.builder.graph
        for name, step in graph.steps.items():
            group = name.partition(":")[0]
            yield self._task(
                name,
                [_never_called],
                doc=step.summary,
                task_dep=graph.needs[name],
                targets=[str(output) for output in step.outputs],
                subtask_of=group if group != name else None,
            )
        for name, members in {**graph.groups, **graph.aliases}.items():
            if name not in graph.steps:
                # Whoever depends on a group gets what naming it on the command line would give.
                able = [member for member in members if not graph.lacks.get(member)]
                partly = self.name == "run" and name in graph.groups and able
                yield self._task(
                    name,
                    None,
                    doc=graph.summaries.get(name, f"Every {name}:<name>"),
                    task_dep=able if partly else list(members),
                    has_subtask=name in graph.groups,
                )

    def _task(self, name: str, actions: list[Any] | None, **fields: Any) -> Any:
        fresh = True if self.name == "run" else _Fresh(lambda: self._reasons(name))
        task = Task(name, actions, uptodate=[fresh], **fields)
        task.clean = functools.partial(self._clean, name)
        return task

    def _execute(self, stock: Callable[..., int | None], **options: Any) -> int | None:
        with _plain_errors(), self._held:
            if len(self.command.task_list) == len(self.tasks):
                self.command.dep_manager.close = lambda: None
            if self.blueprint is None:
                return stock(**options)
            if self.name == "run":
                return run(self.command, self.blueprint, self.builder, options)
            known = [task.name for task in self.command.task_list]
            for name in self.named:
                if name not in known and "*" not in name:
                    raise no_such_task(self.builder.graph, name)
            if self.name == "forget":
                self._extend_forget(known)
            return stock(**options)

    def _extend_forget(self, known: list[str]) -> None:
        manager, records = self.command.dep_manager, self.workspace.records
        remove = manager.remove

        def forget(*names: str) -> None:
            for name in names:
                remove(name)
                records.forget(name)

        manager.remove, manager.remove_all = forget, functools.partial(forget, *known)
        aliases = self.builder.graph.aliases
        named = [member for name in self.named for member in aliases.get(name, [name])]
        self.command.sel_tasks = named or known

    def _clean(self, name: str, stream: Any, dryrun: bool) -> None:
        if name == "_state" and not dryrun:
            self.workspace.remove_attempts()
            delete(self.workspace.root / STATE / "logs")
        if self.blueprint:
            for member in self.blueprint.graph.aliases.get(name, ()):
                self._clean(member, stream, dryrun)
        if record := self.workspace.records.get(name):
            stream.writelines(f"{name} - removing {output}\n" for output in record.outputs)
            if not dryrun:
                self.workspace.remove(record)

    @functools.cached_property
    def _forecast(self) -> dict[str, Forecast]:
        return forecast(self.builder)

    def _reasons(self, name: str) -> list[str]:
        graph = self.builder.graph
        if name in graph.steps:
            return self._forecast[name].reasons
        members = graph.groups.get(name) or graph.aliases[name]
        return [f"{member} is not up to date" for member in members if self._reasons(member)]


class _Fresh:
    """Answers `doit list -s` and `doit info`, which prints it when the answer is no."""

    def __init__(self, reasons: Callable[[], list[str]]) -> None:
        self.reasons = reasons

    def __call__(self) -> bool:
        return not self.reasons()

    def __str__(self) -> str:
        return "; ".join(self.reasons())


def _never_called() -> None:
    raise AssertionError("A step is run by the scheduler, not through a doit action.")


def _running_command() -> Any:
    frame = inspect.currentframe()
    while frame:
        if isinstance(command := frame.f_locals.get("cmd"), DoitCmdBase):
            return command
        frame = frame.f_back
    raise RuntimeError("These tasks can only be loaded by a doit command.")


@contextlib.contextmanager
def _plain_errors() -> Iterator[None]:
    """A message and an exit status in place of a traceback. A signal unwinds as Ctrl-C does."""

    def interrupt(number: int, _: object) -> None:
        raise KeyboardInterrupt(number)

    heeded = [n for n in (signal.SIGTERM, signal.SIGHUP) if signal.getsignal(n) == signal.SIG_DFL]
    for number in heeded:
        signal.signal(number, interrupt)
    try:
        yield
    except BrokenPipeError:
        raise SystemExit(128 + signal.SIGPIPE) from None
    except (WinoforgeError, OSError) as error:
        raise InvalidCommand(str(error)) from error
    except KeyboardInterrupt as stop:
        print("Stopped. Finished tasks are kept; run doit again to go on.", file=sys.stderr)
        raise SystemExit(128 + (stop.args[0] if stop.args else signal.SIGINT)) from None
    finally:
        for number in heeded:
            signal.signal(number, signal.SIG_DFL)
