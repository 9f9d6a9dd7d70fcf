"""Works out a step's recipe as things stand, and why its result is not the one that is there."""

import json
import sys
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path

from winoforge.resources import PACKAGE
from winoforge.runner.code import package_version
from winoforge.runner.digests import Seen
from winoforge.runner.graph import Graph
from winoforge.runner.recipe import Recipe, differences
from winoforge.runner.step import Step
from winoforge.runner.workspace import Workspace

LISTED = "listed files"


@dataclass(frozen=True)
class Reading:
    recipe: Recipe
    seen: dict[Path | tuple[str, ...], Seen]  # every input and source, as it was then


class Freshness:
    def __init__(self, workspace: Workspace, graph: Graph) -> None:
        self.workspace = workspace
        self.graph = graph

    def read(self, step: Step) -> Reading:
        digests = self.workspace.digests
        seen: dict[Path | tuple[str, ...], Seen] = {}
        inputs, sources = {}, {}
        for role, path in self.graph.inputs[step.name].items():
            seen[path] = digests.look(path) if self.graph.makers(path) else digests.look_once(path)
            inputs[role] = [path.name, seen[path].digest]
        if listed := tuple(step.listed_files):
            seen[listed] = digests.look_once(listed)
            inputs[LISTED] = [LISTED, seen[listed].digest]
        for path in step.sources() if callable(step.sources) else step.sources:
            seen[path] = digests.look(path)
            sources[self._source_name(path)] = seen[path].digest
        modules = step.modules() if callable(step.modules) else step.modules
        closure = self.workspace.code.closure(step.run.partition(":")[0], *modules)
        packages = {name: package_version(name) for name in {*step.packages, *closure.packages}}
        packages["python"] = f"{sys.version_info.major}.{sys.version_info.minor}"
        recipe = Recipe(
            run=step.run,
            settings=json.loads(json.dumps(dict(step.params))),
            inputs=inputs,
            outputs=[str(output) for output in step.outputs],
            code=closure.modules,
            sources=dict(sorted(sources.items())),
            tools={name: tool.version for name in step.tools if (tool := self.graph.tool(name))},
            packages=dict(sorted(packages.items())),
        )
        return Reading(recipe, seen)

    def moved(self, reading: Reading) -> list[str]:
        """The inputs and sources that have changed since they were read."""
        return [
            str(what) if isinstance(what, Path) else "a listed file"
            for what, seen in reading.seen.items()
            if self.workspace.digests.look(what) != seen
        ]

    def reasons(self, step: Step, pending: Collection[str] = ()) -> list[str]:
        """Empty for a current result. Inputs in the roles `pending` are still to be made."""
        record = self.workspace.records.get(step.name)
        if step.always:
            return ["it runs whenever it is asked for"]
        if record is None:
            return ["it has not been built"]
        if record.forgotten:
            return ["it was forgotten"]
        paths = self.graph.inputs[step.name]
        deferred = callable(step.sources) or callable(step.modules)
        if deferred and (pending or not self._all_exist(paths.values())):
            # Which sources and modules it needs is told by inputs that are not there yet.
            recipe = self.read(replace(step, sources=(), modules=())).recipe
            old = record.recipe
            recipe = replace(
                recipe,
                sources=old.sources,
                code=old.code | recipe.code,
                packages=old.packages | recipe.packages,
            )
        else:
            recipe, old = self.read(step).recipe, record.recipe
        # A result stays good when only the tool that made it has gone.
        recipe = replace(recipe, tools=old.tools | recipe.tools) if self._lacks(step) else recipe
        found = differences(old, recipe, {role: str(path) for role, path in paths.items()}, pending)
        for output in self.workspace.altered(record):
            exists = (self.workspace.root / output).exists()
            found.append(f"output {output} {'was altered' if exists else 'is missing'}")
        return found

    def _lacks(self, step: Step) -> bool:
        return bool(self.graph.lacks[step.name])

    def _all_exist(self, paths: Collection[Path]) -> bool:
        return all((self.workspace.root / path).exists() for path in paths)

    def _source_name(self, path: Path) -> str:
        if path.is_relative_to(PACKAGE):
            return str(path.relative_to(PACKAGE))
        path = self.workspace.root / path
        if path.is_relative_to(self.workspace.root):
            return f"./{path.relative_to(self.workspace.root)}"
        return str(Path(*path.parts[-3:]))
