"""Builds one project under many sets of overrides, side by side, computing each key once.

A variant is built in a *lane*: a shadow of the project. There are only a few lanes, since each
holds a copy of the data, and each serves one variant after another. All that outlasts the run is
in the cache, which is how a run that was killed goes on.
"""

import time
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from pathlib import Path

from winoforge.errors import WinoforgeError
from winoforge.runner.blueprint import Definition, Overrides
from winoforge.runner.builder import Builder
from winoforge.runner.code import Code
from winoforge.runner.console import running_line
from winoforge.runner.cores import share, wish
from winoforge.runner.executors import Local
from winoforge.runner.selection import explain_lack, select
from winoforge.runner.step import Step
from winoforge.runner.workspace import Workspace

LANES_A_PLACE = 2  # one can then be made ready while another computes


@dataclass(eq=False)
class Lane:
    """A variant's state. Once it has ended, `done` names the tasks that are current in `root`."""

    number: int  # of the variant
    root: Path
    done: set[str] = field(default_factory=set)
    failure: str | None = None
    builder: Builder | None = None
    todo: list[str] = field(default_factory=list)  # in running order
    keys: dict[str, str] = field(default_factory=dict)


@dataclass(eq=False)
class _Work:
    lane: Lane
    builder: Builder
    step: Step
    key: str
    threads: int = 0
    started: float = 0


@dataclass
class Variants:
    definition: Definition
    code: Code
    executor: Local
    new_lane: Callable[[], Path]
    logs: Path  # where the log of a failed task is kept
    say: Callable[[str], None]
    show: Callable[[list[str]], None]  # is given a line for each running task, now and then
    computed: list[str] = field(default_factory=list)  # the tasks that really ran

    def __post_init__(self) -> None:
        self._ready: list[_Work] = []
        self._running: dict[Future[None], _Work] = {}
        self._failures: dict[str, str] = {}  # by key: the cache keeps none

    def run(self, variants: Sequence[Overrides], names: Sequence[str]) -> Generator[Lane]:
        """Yields each variant as it ends. Its files stay only until the next is asked for."""
        pending = dict(enumerate(variants))
        lanes: list[Lane] = []
        free: list[Path] = []
        with ThreadPoolExecutor(self.executor.places) as pool:
            try:
                while pending or lanes:
                    for lane in lanes:
                        self._advance(lane)
                    self._start_ready(pool)
                    for lane in [lane for lane in lanes if self._has_ended(lane)]:
                        lanes.remove(lane)
                        if lane.builder:
                            lane.builder.workspace.save_memos()
                        yield lane
                        free.append(lane.root)
                    room = len(lanes) < LANES_A_PLACE * self.executor.places
                    opening = bool(pending) and room and not self._ready
                    if opening:
                        number = _least_like(pending, [variants[lane.number] for lane in lanes])
                        lanes.append(Lane(number, free.pop() if free else self.new_lane()))
                        self._open(lanes[-1], pending.pop(number), names)
                    self._collect(0 if opening else 0.25)
            finally:
                self._abandon()

    def _open(self, lane: Lane, overrides: Overrides, names: Sequence[str]) -> None:
        workspace = Workspace(lane.root)
        workspace.code, workspace.say = self.code, self.say
        try:
            blueprint = self.definition.load(workspace, overrides)
            graph = blueprint.graph
            selection = select(graph, names)
            if selection.refused:
                raise WinoforgeError("\n".join(explain_lack(graph, selection.refused)))
            lane.todo = graph.upstream(selection.wanted)
            for name in lane.todo:
                if graph.steps[name].always:
                    raise WinoforgeError(f"{name} acts on a device, so it cannot be swept.")
            lane.builder = Builder(workspace, graph, blueprint.seed)
            lane.builder.remove_departed()
        except WinoforgeError as error:
            lane.failure = str(error)

    def _advance(self, lane: Lane) -> None:
        """Takes what the cache has, and queues what no other lane is making."""
        claimed = {work.key for work in (*self._ready, *self._running.values())}
        for name in list(lane.todo):
            if lane.failure or not (builder := lane.builder):
                break
            if not lane.done.issuperset(builder.graph.needs[name]):
                continue
            step = builder.graph.steps[name]
            if name not in lane.keys:
                lane.keys[name] = builder.freshness.read(step).recipe.key
            key = lane.keys[name]
            if key in self._failures:
                lane.failure = self._failures[key]
            elif key not in claimed:
                lane.todo.remove(name)
                if builder.reuse(step):
                    lane.done.add(name)
                else:
                    self._ready.append(_Work(lane, builder, step, key))

    def _has_ended(self, lane: Lane) -> bool:
        busy = any(work.lane is lane for work in (*self._ready, *self._running.values()))
        return not busy and bool(lane.failure or not lane.todo)

    def _start_ready(self, pool: ThreadPoolExecutor) -> None:
        self._ready.sort(key=lambda work: -work.step.effort)
        granted = share(
            [wish(work.step, self.executor.widest) for work in self._ready],
            self.executor.cores - sum(work.threads for work in self._running.values()),
            self.executor.places - len(self._running),
        )
        for threads in granted:
            self.executor.start()
            work = self._ready.pop(0)
            work.threads, work.started = threads, time.monotonic()
            launch = self.executor.launcher(work.step)
            self._running[pool.submit(work.builder.compute, work.step, threads, launch)] = work

    def _collect(self, seconds: float) -> None:
        for future in wait(self._running, seconds, FIRST_COMPLETED).done:
            work = self._running.pop(future)
            self.computed.append(work.step.name)
            try:
                future.result()
                work.lane.done.add(work.step.name)
            except WinoforgeError as error:
                self._failures[work.key] = self._with_log_kept(work, str(error))
                work.lane.failure = work.lane.failure or self._failures[work.key]
        self._ready = [work for work in self._ready if not work.lane.failure]
        running = self._running.values()
        self.show([" ".join(running_line(w.builder, w.step.name, w.started)) for w in running])

    def _with_log_kept(self, work: _Work, message: str) -> str:
        """The lane is used again, so the message may name nothing in it."""
        lines = [line for line in message.splitlines() if not line.startswith("Work folder, ")]
        log = work.builder.workspace.log(work.step.name)
        if (mention := f"Log: {log.relative_to(work.lane.root)}") in lines:
            self.logs.mkdir(parents=True, exist_ok=True)
            kept = log.replace(self.logs / f"{work.key[:8]}-{log.name}")
            lines[lines.index(mention)] = f"Log: {kept}"
        return "\n".join([f"{work.step.name} failed.", *lines])

    def _abandon(self) -> None:
        """Repeats, because a thread may be just about to start its process."""
        while True:
            for work in self._running.values():
                work.builder.withdraw()
            self.executor.stop()
            if not wait(self._running, 0.05).not_done:
                return


def _least_like(pending: dict[int, Overrides], active: Sequence[Overrides]) -> int:
    """The variant that is least likely to wait for work that is under way."""
    return min(pending, key=lambda n: sum(len(pending[n].items() & a.items()) for a in active))
