"""Brings one step up to date: leaves it, restores it from the cache, or computes it."""

import errno
import json
import os
from collections.abc import Callable, Iterable
from pathlib import Path

from winoforge.errors import WinoforgeError
from winoforge.runner import outputs
from winoforge.runner.cache import Cache, Result
from winoforge.runner.code import package_parent
from winoforge.runner.digests import MISSING, listing_of
from winoforge.runner.freshness import Freshness
from winoforge.runner.graph import Graph
from winoforge.runner.launch import Outcome, log_tail, remove_attempt
from winoforge.runner.manifest import write_manifest
from winoforge.runner.places import cache_folder
from winoforge.runner.recipe import Recipe
from winoforge.runner.records import Record
from winoforge.runner.step import Step
from winoforge.runner.workspace import Workspace


class Builder:
    def __init__(self, workspace: Workspace, graph: Graph, seed: int) -> None:
        self.workspace = workspace
        self.root = workspace.root
        self.graph = graph
        self.seed = seed
        self.freshness = Freshness(workspace, graph)
        self.cache = Cache(cache_folder())
        self.attempts: dict[str, Path] = {}  # of the tasks that are running
        self.restored: set[str] = set()
        self._cache_failed = False

    def reuse(self, step: Step) -> bool:
        """Whether the result is in place, as it was or from the cache."""
        record = self.workspace.records.get(step.name)
        if step.always or (record and record.forgotten):
            return False
        recipe = self.freshness.read(step).recipe
        if record and record.recipe.key == recipe.key and not self.workspace.altered(record):
            write_manifest(self.workspace, self.graph, step, self.seed)
            return True
        attempt = self.workspace.new_attempt(step.name)
        try:
            result = self.cache.restore(recipe.key, recipe.outputs, attempt)
            if result:
                if record is None:  # the records were lost, but the files may be this very result
                    self.workspace.remove_if_equal(result.outputs)
                self.workspace.make_room(step.name, recipe.outputs)
                self._install(step, recipe, result, attempt)
                self.restored.add(step.name)
        finally:
            remove_attempt(attempt)
        return result is not None

    def compute(self, step: Step, threads: int, launch: Callable[[Path], Outcome]) -> None:
        self.workspace.code.look_again()  # the step may have waited for hours
        reading = self.freshness.read(step)
        recipe = reading.recipe
        self.workspace.make_room(step.name, recipe.outputs)
        for what, seen in reading.seen.items():
            if seen.digest == MISSING:
                raise WinoforgeError(f"{what} does not exist, and no task makes it.")
        attempt = self.attempts[step.name] = self.workspace.new_attempt(step.name)
        keep = False
        try:
            outcome = launch(self._write_request(step, recipe, threads, attempt))
            if outcome.error is not None:
                keep = os.strerror(errno.ENOSPC) not in outcome.error
                raise WinoforgeError(self._failure(step, outcome, keep))
            if moved := self.freshness.moved(reading):
                raise WinoforgeError(
                    f"{moved[0]} changed during the build, so this result was thrown away. "
                    "Run doit again."
                )
            staging = outcome.folder / "out"
            result = self._collect(step, staging, outcome.warnings)
            if not step.always:
                self._store(recipe.key, result, staging)
            self._install(step, recipe, result, staging)
        finally:
            del self.attempts[step.name]
            if not keep:
                remove_attempt(attempt)

    def withdraw(self) -> None:
        """A task ends itself once its request has gone, on whichever host it runs."""
        for attempt in list(self.attempts.values()):
            (attempt / "request.json").unlink(missing_ok=True)

    def remove_departed(self) -> None:
        """Removes the results of tasks that are gone, or that now write other files."""
        for record in self.workspace.records.all():
            step = self.graph.steps.get(record.name)
            declared = step and ([str(output) for output in step.outputs], _manifest(step))
            if declared != (list(record.outputs), record.manifest):
                self.workspace.remove(record)

    def remove_stale(self, names: Iterable[str]) -> list[str]:
        """Of tasks that this run could not refresh. Returns those whose files were removed."""
        suspects, removed = set(names), []
        for name, step in self.graph.steps.items():
            record = self.workspace.records.get(name)
            if name in suspects and record and self.freshness.reasons(step):
                if any((self.root / output).exists() for output in record.outputs):
                    removed.append(name)
                self.workspace.remove(record)
        return removed

    def _write_request(self, step: Step, recipe: Recipe, threads: int, attempt: Path) -> Path:
        log = self.workspace.log(step.name)
        log.parent.mkdir(exist_ok=True)
        log.unlink(missing_ok=True)
        tools = {name: tool.command for name in step.tools if (tool := self.graph.tool(name))}
        request = {
            "run": step.run,
            "params": recipe.settings,
            "inputs": {
                role: str(self.root / p) for role, p in self.graph.inputs[step.name].items()
            },
            "root": str(self.root),
            "log": str(log),
            "threads": threads,
            "tools": tools,
            "versions": {"tools": recipe.tools, "packages": recipe.packages},
            "code": recipe.code,
            "import_from": str(package_parent(step.run.partition(":")[0].partition(".")[0])),
            "environment": {
                "PATH": os.pathsep.join(os.get_exec_path()),
                "WINOFORGE_CACHE": str(self.cache.folder.parent),
            },
        }
        (attempt / "request.json").write_text(json.dumps(request), encoding="utf-8")
        return attempt / "request.json"

    def _failure(self, step: Step, outcome: Outcome, kept: bool) -> str:
        log, work = self.workspace.log(step.name), outcome.folder / "work"
        lines = [str(outcome.error)]
        ran_a_tool = bool(step.tools) and log.stat().st_size > 0
        if ran_a_tool and "\n" not in lines[0]:
            lines += ["The last lines of the log:", log_tail(log)]
        if log.stat().st_size:
            lines.append(f"Log: {log.relative_to(self.root)}")
        if kept and work.is_dir() and any(work.iterdir()):
            lines.append(f"Work folder, kept until the next run: {work.relative_to(self.root)}")
        return "\n".join(lines)

    def _collect(self, step: Step, staging: Path, warnings: list[str]) -> Result:
        listings = {str(output): listing_of(staging / output) for output in step.outputs}
        for output, listing in listings.items():
            if not listing or MISSING in listing.values():
                log = self.workspace.log(step.name).relative_to(self.root)
                raise WinoforgeError(f"The task ended without writing {output}.\nLog: {log}")
        for folder, _, files in os.walk(staging):
            for file in files:
                path = Path(folder, file).relative_to(staging)
                if self.graph.makers(path) != [step.name]:
                    raise WinoforgeError(f"The task wrote {path}, which is none of its outputs.")
                if Path(folder, file).is_symlink():
                    raise WinoforgeError(f"The task wrote {path} as a link, which cannot be kept.")
        return Result(listings, warnings)

    def _store(self, key: str, result: Result, staging: Path) -> None:
        try:
            self.cache.store(key, result, staging)
        except OSError as error:
            if not self._cache_failed:
                self.workspace.say(
                    f"warning: results are not being cached: {self.cache.folder.parent}: "
                    f"{error.strerror}. Set WINOFORGE_CACHE, or run `winoforge cache prune`."
                )
            self._cache_failed = True

    def _install(self, step: Step, recipe: Recipe, result: Result, staging: Path) -> None:
        # The record comes first: it is checked against the files, and tells whose they are.
        self.workspace.records.put(Record(step.name, recipe, result.outputs, _manifest(step)))
        for output in result.outputs:
            outputs.install(staging / output, self.root / output)
        write_manifest(self.workspace, self.graph, step, self.seed)
        for warning in result.warnings:
            self.workspace.say(f"warning: {step.name}: {warning}")


def _manifest(step: Step) -> str | None:
    return str(step.manifest) if step.manifest else None
