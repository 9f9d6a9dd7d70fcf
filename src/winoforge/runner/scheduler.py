"""doit's runner, made to share out cores and to start the longest chain of work first."""

import contextlib
import threading
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from typing import Any

from doit.action import PythonAction
from doit.exceptions import TaskFailed
from doit.runner import SUCCESS, Runner

from winoforge.errors import WinoforgeError
from winoforge.runner.builder import Builder
from winoforge.runner.console import Console
from winoforge.runner.cores import share, wish
from winoforge.runner.executors import Local


class Scheduler(Runner):  # type: ignore[misc]
    """Threads only wait here; the work is in processes. A user's own doit tasks run as usual."""

    def __init__(self, builder: Builder, executor: Local, console: Console, **options: Any) -> None:
        super().__init__(**options)
        self.console = console
        self.use(builder, executor, {})
        self.started = False
        self._ready: list[Any] = []
        self._running: dict[Future[Any], tuple[Any, int]] = {}
        self._earlier: dict[str, str] = {}  # how the tasks of earlier dispatches ended
        self._python = threading.Lock()

    def use(self, builder: Builder, executor: Local, refusals: dict[str, str]) -> None:
        """`refusals` tells, by task, why it cannot run here."""
        self.builder = self.console.builder = builder
        self.executor = executor
        self.refusals = refusals
        self._chains = builder.graph.chain_lengths()

    @property
    def stopped(self) -> bool:
        return bool(self.final_result != SUCCESS and not self.continue_)

    def dispatch(self, dispatcher: Any) -> None:
        """One run may dispatch several times before `finish`. No task runs twice."""
        if not self.started:
            self.started = True
            self.reporter.initialize(dispatcher.tasks, dispatcher.selected_tasks)
        self.run_tasks(dispatcher)

    def run_tasks(self, task_dispatcher: Any) -> None:
        with ThreadPoolExecutor(self.executor.places) as pool:
            try:
                self._collect_ready(task_dispatcher, None)
                self._start_ready(pool)
                while self._running:
                    ended, _ = wait(self._running, 0.25, FIRST_COMPLETED)
                    for future in ended:
                        node, _ = self._running.pop(future)
                        self.process_task_result(node, future.result())
                        self._collect_ready(task_dispatcher, node)
                    self._start_ready(pool)
                    self.console.tick()
            finally:
                self._abandon_running()
        self._earlier |= {name: node.run_status for name, node in task_dispatcher.nodes.items()}

    def select_task(self, node: Any, tasks_dict: Any) -> bool:
        if node.task.name in self._earlier:
            node.run_status = self._earlier[node.task.name]
            return False
        step = self.builder.graph.steps.get(node.task.name)
        if step is None or node.bad_deps:
            return bool(super().select_task(node, tasks_dict))
        self.reporter.get_status(node.task)
        node.task.overwrite_verbosity(self.stream)
        try:
            if step.name in self.refusals:
                raise WinoforgeError(self.refusals[step.name])
            reused = not self.always_execute and self.builder.reuse(step)
        except (WinoforgeError, OSError) as error:
            self.process_task_result(node, TaskFailed(str(error)))
            return False
        node.run_status = "up-to-date" if reused else "run"
        if reused:
            self.reporter.skip_uptodate(node.task)
        return not reused

    def _collect_ready(self, dispatcher: Any, node: Any) -> None:
        """Tells the dispatcher that `node` has ended, and takes every task that can start."""
        while not self.stopped:
            try:
                node = dispatcher.generator.send(node)
            except StopIteration:
                return
            if node == "hold on":
                return
            if self.select_task(node, dispatcher.tasks):
                self._ready.append(node)
                node = None

    def _start_ready(self, pool: ThreadPoolExecutor) -> None:
        if self.stopped:
            return
        self._ready.sort(key=lambda node: -self._chains.get(node.task.name, 0))
        steps = [self.builder.graph.steps.get(node.task.name) for node in self._ready]
        granted = share(
            [wish(step, self.executor.widest) for step in steps],
            self.executor.cores - sum(threads for _, threads in self._running.values()),
            self.executor.places - len(self._running),
        )
        for step, threads in zip(steps, granted, strict=False):
            if step and not step.always:
                self.executor.start()
            node = self._ready.pop(0)
            if node.task.teardown:
                self.teardown_list.append(node.task)
            self.reporter.execute_task(node.task)
            self._running[pool.submit(self._perform, node.task, threads)] = (node, threads)

    def _perform(self, task: Any, threads: int) -> Any:
        step = self.builder.graph.steps.get(task.name)
        if step is None:
            # doit captures a Python action's output by replacing sys.stdout, which threads share.
            in_python = any(isinstance(action, PythonAction) for action in task.actions)
            with self._python if in_python else contextlib.nullcontext():
                return task.execute(self.stream)
        try:
            self.builder.compute(step, threads, self.executor.launcher(step))
        except (WinoforgeError, OSError) as error:
            return TaskFailed(str(error))
        return None

    def _abandon_running(self) -> None:
        """Repeats, because a thread may be just about to start its process."""
        while True:
            self.builder.withdraw()
            self.executor.stop()
            if not wait(self._running, 0.05).not_done:
                return
