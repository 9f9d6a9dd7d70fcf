"""Where the stages' processes run: on this machine, or through Dask."""

import json
import signal
import threading
from collections.abc import Callable
from concurrent.futures import CancelledError
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import Any

from winoforge.errors import WinoforgeError
from winoforge.runner.code import package_version
from winoforge.runner.cores import usable_cores
from winoforge.runner.launch import Outcome, kill_all, launch
from winoforge.runner.places import STATE, write_atomically
from winoforge.runner.slurm import Jobs
from winoforge.runner.step import Step
from winoforge.runner.tools import Tool

MOST_TRIES = 3  # of a task. Dask itself counts no worker that was told to stop, as at a time limit.


@dataclass(frozen=True)
class Cluster:
    cluster: str = "local"  # or "slurm", or a scheduler's address
    workers: int | None = None
    cores: int = 1  # of each worker
    slurm: dict[str, Any] = field(default_factory=dict)  # arguments of SLURMCluster


class Local:
    def __init__(self, limit: int) -> None:
        """`limit` is doit's -n, or 0."""
        self.cores = usable_cores()
        self.places = min(limit or self.cores, self.cores)  # tasks at once
        self.widest = self.cores  # threads for one task

    def start(self) -> None:
        """Called in the main thread before each task, so a run with nothing to do starts none."""

    def launch(self, request: Path) -> Outcome:
        return launch(request)

    def launcher(self, step: Step) -> Callable[[Path], Outcome]:
        """A step that acts on the world means this machine's world."""
        return launch if step.always else self.launch

    def stop(self) -> None:
        kill_all()


class Dask(Local):
    def __init__(self, limit: int, settings: Cluster, root: Path) -> None:
        self.settings = settings
        self.root = root
        self.widest = settings.cores
        self.places = limit or settings.workers or self._default_workers()
        self.cores = self.places * self.widest
        self._client: Any = None
        self._cluster: Any = None
        self._jobs: Jobs | None = None
        self._stopped = threading.Event()

    def start(self) -> None:
        if self._client:
            return
        handler = signal.getsignal(signal.SIGINT)
        try:
            distributed = import_module("distributed")
            self._cluster = self._make_cluster()
            self._client = distributed.Client(
                self._cluster or self.settings.cluster, set_as_default=False
            )
        except ImportError as error:
            raise WinoforgeError(
                f"executor: {error.name} is not installed. Run `pip install 'winoforge[dask]'`."
            ) from error
        except (OSError, RuntimeError, TypeError, ValueError) as error:
            raise WinoforgeError(
                f"executor: cannot use {self.settings.cluster}: {error}"
            ) from error
        finally:
            # Importing dask-jobqueue installs a handler that turns Ctrl-C into exit status 0.
            signal.signal(signal.SIGINT, handler)

    def launch(self, request: Path) -> Outcome:
        write_atomically(request.with_name("progress"), b"waiting for a worker")
        future = self._client.submit(_launch_on_worker, request, pure=False)
        ended = threading.Event()
        future.add_done_callback(lambda _: ended.set())
        while not ended.wait(0.2) and not future.done():
            if self._stopped.is_set():
                raise WinoforgeError("The build was stopped.")
            if self._jobs:
                self._jobs.tend()
                if len(list(request.parent.glob("try-*"))) > MOST_TRIES:
                    future.cancel()
                    raise self._lost(f"its job ended under it {MOST_TRIES} times.")
        try:
            outcome: Outcome = future.result()
        except (import_module("distributed").KilledWorker, CancelledError) as error:
            raise self._lost(str(error)) from error
        return outcome

    def _lost(self, how: str) -> WinoforgeError:
        advice = " Raise executor.slurm's walltime or memory." if self._jobs else ""
        return WinoforgeError(f"executor: the cluster lost this task: {how}{advice}")

    def stop(self) -> None:
        self._stopped.set()
        super().stop()
        for part in filter(None, (self._client, self._cluster)):
            part.close()
        self._client = self._cluster = None

    def _default_workers(self) -> int:
        return max(1, usable_cores() // self.widest) if self.settings.cluster == "local" else 8

    def _make_cluster(self) -> Any:
        workers = self.settings.workers or self.places
        if self.settings.cluster == "local":
            return import_module("distributed").LocalCluster(
                n_workers=workers,
                threads_per_worker=1,
                host="127.0.0.1",
                dashboard_address=None,
                scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
                silence_logs=50,
            )
        if self.settings.cluster == "slurm":
            jobqueue = import_module("dask_jobqueue")
            # One Dask thread a job, so that a task has all of the job's cores to itself.
            options: dict[str, Any] = {
                "cores": 1,
                "processes": 1,
                "job_cpu": self.settings.cores,
                "log_directory": str(self.root / STATE / "logs" / "slurm"),
            }
            options |= self.settings.slurm
            cluster = jobqueue.SLURMCluster(n_workers=workers, **options)
            self._jobs = Jobs(cluster, options["log_directory"])
            return cluster
        return None


def executor_for(limit: int, cluster: Cluster | None, root: Path) -> Local:
    return Dask(limit, cluster, root) if cluster else Local(limit)


def _launch_on_worker(request_file: Path) -> Outcome:
    """The key names the submitting machine's versions, so the worker's must be the same."""
    if not request_file.exists():
        raise WinoforgeError(
            f"executor: a worker cannot see {request_file.parent}. "
            "The project must be on a file system that all workers share, under the same path."
        )
    request = json.loads(request_file.read_bytes())
    wanted = request["versions"]["tools"] | request["versions"]["packages"]
    found = {name: package_version(name) for name in request["versions"]["packages"]}
    for name, command in request["tools"].items():
        present = Path(command[0]).exists()
        found[name] = Tool(name, tuple(command)).version if present else "not installed"
    for name, version in wanted.items():
        if name != "python" and found[name] != version:
            raise WinoforgeError(
                f"executor: {name} is {version} here, but {found[name]} on a worker. "
                "Give the workers the same environment."
            )
    write_atomically(request_file.with_name("progress"), b"")
    return launch(request_file)
