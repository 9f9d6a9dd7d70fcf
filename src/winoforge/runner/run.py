"""`doit run`: chooses the tasks, runs them, and says what came of it."""

import contextlib
import fnmatch
import io
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TextIO

from doit.control import TaskControl, TaskDispatcher
from doit.reporter import ConsoleReporter, JsonReporter
from doit.task import Stream

from winoforge.errors import WinoforgeError
from winoforge.runner.blueprint import Blueprint
from winoforge.runner.builder import Builder
from winoforge.runner.console import Console
from winoforge.runner.declare import declare
from winoforge.runner.executors import Local, executor_for
from winoforge.runner.graph import Graph
from winoforge.runner.own_tasks import OwnTasks, Project, Targets, follow_steps, makers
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


def run(project: Project, names: list[str], database: Any, options: dict[str, Any]) -> int:
    """`database` is doit's, and `options` are those of its `run` command."""
    if options["single"]:
        raise WinoforgeError("-s would build on results that may be stale. Leave it out.")
    if (limit := options["num_process"]) < 0:
        raise WinoforgeError("-n must be the number of tasks to run at once, such as `-n 2`.")
    workspace = project.workspace
    own = OwnTasks(project.tasks, names, workspace.root)
    alone = [name for name in own.selected if not own.may_need_ours(name)]
    with contextlib.ExitStack() as stack:
        reporters, stream = _reporters(options, stack)
        no_steps = Builder(workspace, Graph([]), 0)
        console: Console = options["console"](stream, no_steps, show_logs=options["verbosity"] == 2)
        stack.callback(console.close)
        workspace.say = console.say
        scheduler = Scheduler(
            no_steps,
            Local(limit),
            console,
            dep_manager=database,
            reporter=_Both([console, *reporters]),
            continue_=options["continue"],
            always_execute=options["always"],
            stream=Stream(options["verbosity"], options["force_verbosity"]),
        )
        selection = None
        try:
            if options["sources_only"]:
                return int(not _make_sources(project, own, scheduler))
            needs_graph = not names or own.other_words or alone != own.selected
            if needs_graph and _make_sources(project, own, scheduler):
                selection = _build(project, own, scheduler, limit, named=bool(names))
            else:
                scheduler.dispatch(TaskDispatcher(own.tasks, own.control.targets, alone))
        finally:
            if scheduler.started:
                scheduler.finish()
        console.close()
        status: int = scheduler.final_result
        if selection is None:
            console.conclude([])
        else:
            whole = not names and status == 0
            _conclude(project.blueprint, scheduler.builder, console, selection, whole=whole)
    return status


def _make_sources(project: Project, own: OwnTasks, scheduler: Scheduler) -> bool:
    """Runs the user's tasks that make what the graph is read from. False if one fails."""
    if not any(task.targets for task in project.tasks):
        return True
    for paths in project.sources():
        first = [task.name for task in makers(project.tasks, paths, project.workspace.root)]
        for name in first:
            if need := own.need_of_ours(name):
                raise WinoforgeError(
                    f"The task {name} makes a file that the build starts from, so it cannot depend "
                    f"on {need}. Remove that dependency, or give the task another target."
                )
        if first:
            scheduler.dispatch(TaskDispatcher(own.tasks, own.control.targets, first))
        if scheduler.final_result:
            return False
    return True


def _build(
    project: Project, own: OwnTasks, scheduler: Scheduler, limit: int, *, named: bool
) -> Selection:
    builder, root = project.builder(), project.workspace.root
    graph = builder.graph
    # A pattern need match only the user's tasks, or only ours.
    words = [
        word
        for word in own.other_words
        if fnmatch.filter(graph.steps, word) or not fnmatch.filter(own.tasks, word)
    ]
    selection = select(graph, words) if words or not named else Selection()
    follow_steps(project.tasks, graph, root)
    ours = list(declare(builder, to_run=True))
    for task in ours:
        scheduler.dep_manager.remove(task.name)  # the records speak for these, never doit's marks
    control = TaskControl([*own.tasks.values(), *ours])
    refusals = {
        name: "\n".join(explain_lack(graph, [name])) for name in graph.steps if graph.lacks[name]
    }
    wanted = selection.wanted + own.selected
    if refused := selection.refused:
        refusals[refused[0]] = "\n".join(explain_lack(graph, refused))
        control.tasks[refused[0]].task_dep = selection.wanted
        wanted = refused[:1]
    project.workspace.remove_attempts()
    builder.remove_departed()
    if refused and selection.wanted:
        lacking = dict.fromkeys(tool for name in refused for tool in graph.lacks[name])
        scheduler.console.say(
            f"{abridged(graph, refused)} cannot be made here, for lack of "
            f"{' and '.join(lacking)}. Making {abridged(graph, selection.wanted)} first."
        )
    scheduler.use(builder, executor_for(limit, project.blueprint.executor, root), refusals)
    scheduler.dispatch(TaskDispatcher(control.tasks, Targets(control.targets, graph, root), wanted))
    return selection


def _reporters(options: dict[str, Any], stack: contextlib.ExitStack) -> tuple[list[Any], TextIO]:
    """The reporter that was asked for, and where the console may write without disturbing it."""
    kind, target, terminal = options["reporter"], options["outfile"], sys.stdout
    to_file = isinstance(target, str)
    if kind is ConsoleReporter and not to_file:
        return [], terminal
    if to_file:
        target = stack.enter_context(Path(target).open("w", encoding="utf-8"))  # noqa: SIM115
    # The JSON reporter takes over both streams, and would keep them if the run broke off.
    stack.enter_context(contextlib.redirect_stdout(sys.stdout))
    stack.enter_context(contextlib.redirect_stderr(sys.stderr))
    reporter = kind(target, {"failure_verbosity": options["failure_verbosity"]})
    if to_file:
        return [reporter], terminal
    return [reporter], sys.stdout if kind is JsonReporter else io.StringIO()


def _conclude(
    blueprint: Blueprint, builder: Builder, console: Console, selection: Selection, *, whole: bool
) -> None:
    graph = builder.graph
    refreshed = {*console.ran, *console.current, *builder.restored}
    removed = builder.remove_stale(graph.suspects(console.failed, whole=whole) - refreshed)
    lines = []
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
    console.conclude(lines)
