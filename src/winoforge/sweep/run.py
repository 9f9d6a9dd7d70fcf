"""Runs a sweep, and turns each combination into a row."""

import contextlib
import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from winoforge.config.library import LibraryProject
from winoforge.config.load import PROJECT_FILE, load_project
from winoforge.errors import WinoforgeError
from winoforge.results.read import read_results
from winoforge.results.sweep import Row, Sweep
from winoforge.results.text import command_words
from winoforge.runner.blueprint import Overrides
from winoforge.runner.executors import Cluster, executor_for
from winoforge.runner.outputs import delete
from winoforge.runner.places import BUILD, STATE
from winoforge.runner.shadow import levels_above, make_shadow
from winoforge.runner.variants import Lane, Variants
from winoforge.runner.workspace import Workspace, locked
from winoforge.sweep.grid import Grid, as_overrides, combinations, valid_ones
from winoforge.sweep.makers import Makers
from winoforge.tasks.assembly import DEFINITION

FOLDER = Path(STATE, "sweep")


def run_sweep(
    root: Path,
    grid: Grid,
    tasks: Sequence[str],
    jobs: int,
    say: Callable[[str], None],
    show: Callable[[str, list[str]], None],
) -> Sweep:
    """`say` is given lines to keep. `show` is given how far it is, and the running tasks."""
    settings = combinations(grid)
    overrides = [as_overrides(each) for each in settings]
    makers = Makers(root, say)
    read_by_makers = makers.make_settings(list(grid))
    valid = valid_ones(root, overrides)
    if any(isinstance(load_project(root, each), LibraryProject) for each in valid):
        raise WinoforgeError(
            "A sweep compares networks, and a project with `library` has none. To see another "
            "array's figures, run for example `doit plan hardware.multipliers=100`."
        )
    cluster = load_project(root, valid[0]).executor
    # Combinations share the user's files only if the tasks that make them cannot tell them apart.
    batches: dict[tuple[str, ...], dict[int, Overrides]] = {}
    for number, each in enumerate(overrides):
        batches.setdefault(tuple(each[key] for key in read_by_makers), {})[number] = each
    rows: dict[int, Row] = {}
    computed: list[str] = []
    say_once = cache(say)  # a warning comes again with each reuse of its result

    def add(number: int, row: Row) -> None:
        rows[number] = row
        outcome = "not built" if row.reason else f"{row.cycles_per_image:,.0f} cycles"
        say(f"[{len(rows)}/{len(settings)}] {command_words(row.settings)}: {outcome}")

    def run_batch(batch: dict[int, Overrides], stack: contextlib.ExitStack) -> None:
        for number, reason in _make_sources(makers, batch, valid).items():
            add(number, Row(settings=settings[number], reason=reason))
        numbers = [number for number in batch if number not in rows]
        workspace = Workspace(root)
        paths = {path for n in numbers if batch[n] in valid for path in _paths(workspace, batch[n])}
        stack.callback(delete, root / FOLDER / "lanes")
        stack.callback(workspace.save_memos)
        variants = Variants(
            DEFINITION,
            workspace.code,
            executor_for(jobs, Cluster(**cluster.model_dump()) if cluster else None, root),
            new_lane=_lanes(root, paths).__next__,
            logs=root / FOLDER / "logs",
            say=say_once,
            show=lambda running: show(f"{len(rows)} of {len(settings)} combinations", running),
            computed=computed,
        )
        ended = variants.run([batch[number] for number in numbers], ["plan", *tasks])
        for lane in stack.enter_context(contextlib.closing(ended)):
            add(numbers[lane.number], _row(root, lane, settings[numbers[lane.number]]))

    with locked(root, "sweep"):
        delete(root / FOLDER)
        for batch in batches.values():
            with contextlib.ExitStack() as stack:
                run_batch(batch, stack)
    return Sweep.of([rows[number] for number in sorted(rows)], computed)


def _make_sources(
    makers: Makers, batch: Mapping[int, Overrides], valid: Sequence[Overrides]
) -> dict[int, str]:
    """Once for each set of files that the combinations name. Says why any of them fails."""
    alike: dict[tuple[Path, ...], list[int]] = {}
    for number, overrides in batch.items():
        if overrides in valid:
            _, named = itertools.islice(DEFINITION.sources(Workspace(makers.root), overrides), 2)
            alike.setdefault(tuple(named), []).append(number)
    reasons: dict[int, str] = {}
    for numbers in alike.values():
        try:
            makers.make_sources(batch[numbers[0]])
        except WinoforgeError as error:
            reasons |= dict.fromkeys(numbers, str(error))
    return reasons


def _row(root: Path, lane: Lane, settings: dict[str, Any]) -> Row:
    if lane.failure:
        reason = lane.failure.replace(str(lane.root), str(root)).replace(f"{root}/", "")
        return Row(settings=settings, reason=reason)
    return Row(settings=settings, **dict(read_results(lane.root / BUILD, lane.done)))


def _lanes(root: Path, sources: set[Path]) -> Iterator[Path]:
    levels = levels_above(sources)
    settings = (root / PROJECT_FILE).read_bytes()
    for number in itertools.count():
        lane = make_shadow(root, root / FOLDER / "lanes" / str(number), levels, sources)
        # A copy, so that an edit during the sweep cannot reach only some of its rows.
        (lane / PROJECT_FILE).unlink()
        (lane / PROJECT_FILE).write_bytes(settings)
        yield lane


def _paths(workspace: Workspace, overrides: Mapping[str, str]) -> Iterator[Path]:
    """All that the project names."""
    vendor = load_project(workspace.root, overrides).vendor
    yield from map(Path, filter(None, (vendor.vivado, vendor.vitis_hls)))
    with contextlib.suppress(WinoforgeError):  # the combination meets it again, as its reason
        for batch in DEFINITION.sources(workspace, overrides):
            yield from batch
