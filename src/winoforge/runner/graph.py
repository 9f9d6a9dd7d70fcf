"""The steps of a build, which follows which, and which of them this machine's tools allow."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from graphlib import TopologicalSorter
from pathlib import Path

from winoforge.errors import WinoforgeError
from winoforge.runner.places import BUILD
from winoforge.runner.step import Step
from winoforge.runner.tools import Tool, find_tool


class Graph:
    """`steps` is in an order in which they can run. `aliases` names sets of tasks."""

    def __init__(
        self,
        steps: Iterable[Step],
        aliases: Mapping[str, Sequence[str]] | None = None,
        find: Callable[[str], Tool | None] = find_tool,
    ) -> None:
        self.tool = cache(find)
        self.aliases = dict(aliases or {})
        self.groups: dict[str, list[str]] = {}
        self.summaries: dict[str, str] = {}  # of groups and aliases
        self.hints: dict[str, str] = {}  # by group, for whoever names a member that is not there
        self._owners: dict[Path, str] = {}
        self._within: dict[Path, list[str]] = {}  # by folder: the steps with an output below it
        declared: dict[str, Step] = {}
        for step in steps:
            if declared.setdefault(step.name, step) is not step:
                raise ValueError(f"Two steps are called {step.name}.")
            if ":" in step.name:
                self.groups.setdefault(step.name.partition(":")[0], []).append(step.name)
            for output in [*step.outputs, *filter(None, [step.manifest])]:
                self._claim(output, step.name)

        possible = {
            name: self._producers(step, [*step.inputs.values(), *step.optional_inputs.values()])
            for name, step in declared.items()
        }
        self.steps = {name: declared[name] for name in TopologicalSorter(possible).static_order()}
        self.lacks: dict[str, list[str]] = {}  # the missing tools, a step's own and upstream
        self.inputs: dict[str, dict[str, Path]] = {}  # with the optional ones that can be made
        self.needs: dict[str, list[str]] = {}
        for name, step in self.steps.items():
            required = self._producers(step, step.inputs.values())
            lacking = [tool for tool in step.tools if not self.tool(tool)]
            lacking += [tool for other in required for tool in self.lacks[other]]
            self.lacks[name] = list(dict.fromkeys(lacking))
            self.inputs[name] = dict(step.inputs) | {
                role: path for role, path in step.optional_inputs.items() if self._can_make(path)
            }
            self.needs[name] = self._producers(step, self.inputs[name].values())

    def makers(self, path: Path) -> list[str]:
        """The step in whose output `path` lies, or those whose outputs lie in it."""
        if path.parts[:1] != (BUILD,):
            return []
        for place in (path, *path.parents):
            if place in self._owners:
                return [self._owners[place]]
        return self._within.get(path, [])

    def upstream(self, names: Iterable[str]) -> list[str]:
        """These steps and all that they need, in running order."""
        wanted = set(names)
        for name in reversed(self.steps):
            if name in wanted:
                wanted.update(self.needs[name])
        return [name for name in self.steps if name in wanted]

    def downstream(self, names: Iterable[str]) -> set[str]:
        reached = set(names)
        for name in self.steps:
            if reached.intersection(self.needs[name]):
                reached.add(name)
        return reached

    def runnable(self, name: str) -> list[str]:
        """What depending on a group or an alias gives: the same as naming it."""
        members = list(self.groups.get(name) or self.aliases[name])
        able = [member for member in members if not self.lacks.get(member)]
        return able if name in self.groups and able else members

    def suspects(self, failed: Iterable[str], *, whole: bool) -> set[str]:
        """The steps whose results a run must not leave behind if they are out of date."""
        unable = {name for name in self.steps if whole or self.lacks[name]}
        return unable | self.downstream(name for name in failed if not self.lacks.get(name))

    def chain_lengths(self) -> dict[str, int]:
        """For each step, the rough cost of the longest chain that starts with it."""
        after = dict.fromkeys(self.steps, 0)
        for name, step in reversed(self.steps.items()):
            after[name] += step.effort
            for other in self.needs[name]:
                after[other] = max(after[other], after[name])
        return after

    def _claim(self, output: Path, name: str) -> None:
        if output.parts[:1] != (BUILD,) or len(output.parts) < 2 or ".." in output.parts:
            raise ValueError(f"{name}: the output {output} is not under {BUILD}/.")
        if others := self.makers(output):
            raise ValueError(f"{name}: the output {output} overlaps with one of {others[0]}.")
        self._owners[output] = name
        for folder in output.parents:
            self._within.setdefault(folder, []).append(name)

    def _can_make(self, path: Path) -> bool:
        makers = self.makers(path)
        return bool(makers) and not any(self.lacks[maker] for maker in makers)

    def _producers(self, step: Step, paths: Iterable[Path]) -> list[str]:
        found: list[str] = []
        for path in paths:
            makers = self.makers(path)
            if step.name in makers or not path.parts:
                raise WinoforgeError(
                    f"{step.name} would read {path}, which holds its own results. "
                    f"Keep your files in a folder of their own, outside {BUILD}/."
                )
            found += makers
        return list(dict.fromkeys(found))
