"""The graph's steps, groups and aliases as doit tasks."""

import functools
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TextIO

from doit.task import Task

from winoforge.errors import WinoforgeError
from winoforge.runner.builder import Builder
from winoforge.runner.forecast import forecast
from winoforge.runner.outputs import delete
from winoforge.runner.places import STATE
from winoforge.runner.workspace import Workspace


class StepTask(Task):  # type: ignore[misc]
    """Cleans by the records of the steps in `cleans`, so that it spares the user's files."""

    def __init__(
        self, name: str, actions: Any, workspace: Workspace, cleans: Sequence[str], **fields: Any
    ) -> None:
        super().__init__(name, actions, **fields)
        self.workspace = workspace
        self.cleans = cleans

    def clean(self, outstream: TextIO, dryrun: bool) -> None:
        for record in filter(None, map(self.workspace.records.get, self.cleans)):
            outstream.writelines(f"{record.name} - removing {path}\n" for path in record.outputs)
            if not dryrun:
                self.workspace.remove(record)


class _State(StepTask):
    def clean(self, outstream: TextIO, dryrun: bool) -> None:
        if not dryrun:
            self.workspace.remove_attempts()
            delete(self.workspace.root / STATE / "logs")


def declare(
    builder: Builder, *, to_run: bool = False, kind: Callable[..., Any] = StepTask
) -> Iterator[Any]:
    graph, workspace = builder.graph, builder.workspace
    forecasts = functools.cache(lambda: forecast(builder))

    def reasons(name: str) -> list[str]:
        if name in graph.steps:
            return forecasts()[name].reasons
        members = graph.groups.get(name) or graph.aliases[name]
        return [f"{member} is not up to date" for member in members if reasons(member)]

    def task(name: str, actions: Any, **fields: Any) -> Any:
        fresh = to_run or _Fresh(functools.partial(reasons, name))
        cleans = graph.aliases.get(name, [name])
        return kind(name, actions, workspace, cleans, uptodate=[fresh], **fields)

    for name, step in graph.steps.items():
        group = name.partition(":")[0]
        yield task(
            name,
            [_refuse],
            doc=step.summary,
            task_dep=graph.needs[name],
            targets=[str(output) for output in step.outputs],
            subtask_of=group if group != name else None,
        )
    for name, members in {**graph.groups, **graph.aliases}.items():
        if name not in graph.steps:
            yield task(
                name,
                None,
                doc=graph.summaries.get(name, f"Every {name}:<name>"),
                task_dep=graph.runnable(name) if to_run else list(members),
                has_subtask=name in graph.groups,
            )


def declare_recorded(workspace: Workspace) -> list[Any]:
    """What has been built, for when there is no graph."""
    names = [record.name for record in workspace.records.all()]
    fresh = _Fresh(lambda: ["the project cannot be read yet"])
    tasks = [StepTask(name, None, workspace, [name], uptodate=[fresh]) for name in names]
    return [*tasks, state_task(workspace)]


def state_task(workspace: Workspace, actions: Any = None, **fields: Any) -> Any:
    return _State("_state", actions, workspace, [], **fields)


class _Fresh:
    """Answers `doit list -s` and `doit info`, which prints it when the answer is no."""

    def __init__(self, reasons: Callable[[], list[str]]) -> None:
        self.reasons = reasons

    def __call__(self) -> bool:
        return not self.reasons()

    def __str__(self) -> str:
        return "; ".join(self.reasons())


def _refuse() -> None:
    raise WinoforgeError("This task can only be run by `doit run`.")
