"""Runs a sweep, and turns each combination into a row."""

import contextlib
import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path

from winoforge.config.load import PROJECT_FILE, load_project
from winoforge.errors import WinoforgeError
from winoforge.results.read import read_results
from winoforge.results.sweep import Row, Sweep
from winoforge.results.text import command_words
from winoforge.runner.executors import Cluster, executor_for
from winoforge.runner.outputs import delete
from winoforge.runner.places import BUILD, STATE
from winoforge.runner.shadow import levels_above, make_shadow
from winoforge.runner.variants import Variants
from winoforge.runner.workspace import Workspace, locked
from winoforge.sweep.grid import Grid, as_overrides, combinations, valid_ones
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
    valid = valid_ones(root, overrides)
    cluster = load_project(root, valid[0]).executor
    rows: dict[int, Row] = {}
    with locked(root, "sweep"), contextlib.ExitStack() as stack:
        workspace = Workspace(root)
        levels = max(levels_above(_paths(workspace, each)) for each in valid)
        delete(root / FOLDER)
        stack.callback(delete, root / FOLDER / "lanes")
        stack.callback(workspace.save_memos)
        variants = Variants(
            DEFINITION,
            workspace.code,
            executor_for(jobs, Cluster(**cluster.model_dump()) if cluster else None, root),
            new_lane=_lanes(root, levels).__next__,
            logs=root / FOLDER / "logs",
            say=cache(say),  # a warning comes again with each reuse of its result
            show=lambda running: show(f"{len(rows)} of {len(settings)} combinations", running),
        )
        ended = stack.enter_context(contextlib.closing(variants.run(overrides, ["plan", *tasks])))
        for lane in ended:
            own = settings[lane.number]
            if lane.failure:
                reason = lane.failure.replace(str(lane.root), str(root)).replace(f"{root}/", "")
                row = Row(settings=own, reason=reason)
            else:
                row = Row(settings=own, **dict(read_results(lane.root / BUILD, lane.done)))
            rows[lane.number] = row
            outcome = "not built" if row.reason else f"{row.cycles_per_image:,.0f} cycles"
            say(f"[{len(rows)}/{len(settings)}] {command_words(own)}: {outcome}")
    return Sweep.of([rows[number] for number in sorted(rows)], variants.computed)


def _lanes(root: Path, levels: int) -> Iterator[Path]:
    settings = (root / PROJECT_FILE).read_bytes()
    for number in itertools.count():
        lane = make_shadow(root, root / FOLDER / "lanes" / str(number), levels)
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
