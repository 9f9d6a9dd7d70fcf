"""`doit run`: chooses the tasks, runs them, and says what came of it."""

import contextlib
import io
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TextIO

from doit.control import TaskControl
from doit.task import Stream

from winoforge.errors import WinoforgeError
from winoforge.runner.blueprint import Blueprint
from winoforge.runner.builder import Builder
from winoforge.runner.console import Console
from winoforge.runner.executors import Dask, Local
from winoforge.runner.graph import Graph
from winoforge.runner.scheduler import Scheduler
from winoforge.runner.selection import Selection, abridged, explain_lack, select


class _Both:
    """Passes each of doit's reports to several reporters."""

    def __init__(self, reporters: list[Any]) -> None:
        self.reporters = reporters

    def __getattr__(self, name: str) -> Callable[..., None]:
        def report(*arguments: Any) -> None:
            for reporter in self.reporters:
                if hasattr(reporter, name):
                    getattr(reporter, name)(*arguments)

        return report


def run(command: Any, blueprint: Blueprint, builder: Builder, options: dict[str, Any]) -> int:
    """`command` is doit's own, and `options` are those of its command line."""
    graph, workspace = builder.graph, builder.workspace
    if options["single"]:
        raise WinoforgeError("-s would build on results that may be stale. Leave it out.")
    if options["num_process"] < 0:
        raise WinoforgeError("-n must be the number of tasks to run at once, such as `-n 2`.")
    names = list(command.sel_tasks or ())
    selection, own_tasks = _choose(graph, command.task_list, names)
    control = TaskControl(command.task_list)
    refusals = {
        name: "\n".join(explain_lack(graph, [name])) for name in graph.steps if graph.lacks[name]
    }
    if selection.refused:
        last = selection.refused[0]
        refusals[last] = "\n".join(explain_lack(graph, selection.refused))
        control.tasks[last].task_dep = selection.wanted
        control.process([last])
    else:
        control.process(selection.wanted + own_tasks)

    limit = options["num_process"]
    settings = blueprint.executor
    executor = Dask(limit, settings, workspace.root) if settings else Local(limit)
    with contextlib.ExitStack() as stack:
        reporters, stream = _reporters(command, options, stack)
        console = Console(stream, builder, show_logs=options["verbosity"] == 2)
        stack.callback(console.close)
        workspace.say = console.say
        workspace.remove_attempts()
        builder.remove_departed()
        if selection.refused and selection.wanted:
            lacking = dict.fromkeys(
                tool for name in selection.refused for tool in graph.lacks[name]
            )
            console.say(
                f"{abridged(graph, selection.refused)} cannot be made here, for lack of "
                f"{' and '.join(lacking)}. Making {abridged(graph, selection.wanted)} first."
            )
        status: int = Scheduler(
            builder,
            executor,
            console,
            refusals,
            dep_manager=command.dep_manager,
            reporter=_Both([console, *reporters]),
            continue_=options["continue_"],
            always_execute=options["always"],
            stream=Stream(options["verbosity"], options["force_verbosity"]),
        ).run_all(control.task_dispatcher())
        console.close()
        _conclude(blueprint, builder, console, selection, whole=not names and status == 0)
    return status


def _choose(graph: Graph, tasks: list[Any], names: list[str]) -> tuple[Selection, list[str]]:
    """The steps, and what is left to doit: tasks of the user's own dodo.py, with their options."""
    ours = {*graph.steps, *graph.groups, *graph.aliases}
    theirs = {task.name: task for task in tasks if task.name not in ours}
    if not names:
        return select(graph, []), list(theirs)
    steps: list[str] = []
    own: list[str] = []
    takes_arguments = False
    for name in names:
        if name in theirs:
            takes_arguments = bool(theirs[name].params or theirs[name].pos_arg)
        (own if name in theirs or (takes_arguments and name not in ours) else steps).append(name)
    return select(graph, steps) if steps else Selection(), own


def _reporters(
    command: Any, options: dict[str, Any], stack: contextlib.ExitStack
) -> tuple[list[Any], TextIO]:
    """The reporter that was asked for, and where the console may write without disturbing it."""
    chosen, target, terminal = options["reporter"], options["outfile"], sys.stdout
    to_file = isinstance(target, str)
    if chosen == "console" and not to_file:
        return [], terminal
    if to_file:
        target = stack.enter_context(Path(target).open("w", encoding="utf-8"))  # noqa: SIM115
    # The JSON reporter takes over both streams, and would keep them if the run broke off.
    stack.enter_context(contextlib.redirect_stdout(sys.stdout))
    stack.enter_context(contextlib.redirect_stderr(sys.stderr))
    kind = command.reporters[chosen] if isinstance(chosen, str) else chosen
    reporter = kind(target, {"failure_verbosity": options["failure_verbosity"]})
    if to_file:
        return [reporter], terminal
    return [reporter], sys.stdout if chosen == "json" else io.StringIO()


def _conclude(
    blueprint: Blueprint, builder: Builder, console: Console, selection: Selection, *, whole: bool
) -> None:
    graph = builder.graph
    refreshed = {*console.ran, *console.current, *builder.restored}
    suspects = {name for name in graph.steps if whole or graph.lacks[name]}
    suspects |= graph.downstream(name for name in console.failed if not graph.lacks.get(name))
    removed = builder.remove_stale(suspects - refreshed)
    lines = [console.tally()]
    if removed:
        lines.append(
            f"Removed, because they no longer match the project: the results of "
            f"{abridged(graph, removed)}. Undoing the change brings them back from the cache."
        )
    if whole:
        lines += ["", *blueprint.closing_lines()]
    if selection.left_out:
        lines += [
            "",
            "Left out:",
            *(f"  {line}" for line in explain_lack(graph, selection.left_out)),
        ]
    console.say("\n".join(lines))
