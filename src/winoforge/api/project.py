"""`winoforge.Project`."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from winoforge.api.process import call
from winoforge.api.progress import progress_for
from winoforge.api.values import plain
from winoforge.config.load import PROJECT_FILE
from winoforge.errors import WinoforgeError
from winoforge.results.build import Results
from winoforge.results.sweep import Row, Sweep, page_beside
from winoforge.results.text import typed
from winoforge.runner.places import BUILD

if TYPE_CHECKING:
    from winoforge.runtime.accelerator import Accelerator

Location = str | os.PathLike[str]


class Project:
    """A project's folder. It keeps no state of its own, so `doit` may be used beside it."""

    def __init__(self, folder: Location) -> None:
        self.folder = Path(folder).expanduser().absolute()

    @classmethod
    def create(
        cls,
        folder: Location,
        model: Any,
        data: Any,
        *,
        test: Any = None,
        replace: bool = False,
        **settings: Any,
    ) -> Self:
        """Writes a project. The same call again changes nothing, and opens it.

        model: a Keras or an ONNX model, the path of a model's file, or a packaged network's name.
        data, test: a path, or the arrays x, (x, y) or (x, y, groups). y may be a dict by output.
        replace: replace a differing project that `create` wrote here. No other is ever replaced.
        settings: the other keys of project.yaml, such as hardware={"multipliers": 40}.
        """
        from winoforge.api.create import create

        project = cls(folder)
        try:
            create(project.folder, model, data, test, settings, replace)
        except OSError as error:
            raise WinoforgeError(f"{project.folder}: cannot be written ({error}).") from error
        return project

    @classmethod
    def open(cls, folder: Location = ".") -> Self:
        project = cls(folder)
        project._root()
        return project

    def build(
        self,
        *tasks: str,
        overrides: Mapping[str, Any] | None = None,
        jobs: int = 0,
        progress: bool = True,
    ) -> Results:
        """Does what `doit TASK...` does. No task means the whole build.

        overrides: for this build alone, such as {"quantize.bits": 6}.
        jobs: the most tasks to run at once. 0 uses every core.
        """
        words = _tasks(tasks)
        words += [f"{key}={typed(plain(value, key))}" for key, value in _keyed(overrides or {})]
        request = {"words": words, "jobs": _jobs(jobs)}
        return Results.model_validate(call(self._root(), request, progress_for(progress)))

    def sweep(
        self,
        values: Mapping[str, Iterable[Any]],
        *,
        tasks: Sequence[str] = (),
        out: Location | None = None,
        jobs: int = 0,
        progress: bool = True,
    ) -> Sweep:
        """Does what `winoforge sweep` does, for values such as {"quantize.bits": [6, 8]}.

        tasks: to run besides plan, such as ["sim"].
        out: a CSV to write, with the page beside it.
        """
        grid = {key: plain(each, key) for key, each in _keyed(values)}
        for key, each in grid.items():
            if not isinstance(each, list):
                raise WinoforgeError(f"{key}: give a list of the values to try, not {each!r}.")
        if out is not None:
            page_beside(Path(out))
        names = _tasks([tasks] if isinstance(tasks, str) else tasks)
        request = {"grid": grid, "tasks": names, "jobs": _jobs(jobs)}
        found = call(self._root(), request, progress_for(progress))
        sweep = Sweep(tuple(map(Row.model_validate, found["rows"])), tuple(found["computed"]))
        if out is not None:
            sweep.save(out)
        return sweep

    def accelerator(self, on: str | None = None, **options: Any) -> "Accelerator":
        """Opens the network as it was last built. The arguments are those of `Accelerator.open`."""
        from winoforge.host.accelerator import Accelerator

        return Accelerator.open(self.folder / BUILD, on, **options)

    def __repr__(self) -> str:
        return f"Project.open({str(self.folder)!r})"

    def _root(self) -> Path:
        if not (self.folder / PROJECT_FILE).is_file():
            raise WinoforgeError(
                f"{self.folder}: holds no {PROJECT_FILE}. Give a project's folder, or make one "
                "with Project.create."
            )
        return self.folder


def _tasks(names: Iterable[Any]) -> list[str]:
    for name in (listed := list(names)):
        if not isinstance(name, str) or name.startswith("-") or "\0" in name:
            raise WinoforgeError(f'{name!r} is not a task. Give names, such as "plan", "sim".')
    return listed


def _keyed(settings: Any) -> list[tuple[str, Any]]:
    if not isinstance(settings, Mapping):
        raise WinoforgeError(f"Give settings as a dict by key, not as {settings!r}.")
    for key in settings:
        if not isinstance(key, str) or not key[:1].isalpha() or "=" in key:
            raise WinoforgeError(f'{key!r} is not a key, such as "hardware.multipliers".')
    return list(settings.items())


def _jobs(jobs: int) -> int:
    if not isinstance(jobs, int) or jobs < 0:
        raise WinoforgeError(f"jobs: is {jobs!r}. Give the number of tasks to run at once.")
    return int(jobs)
