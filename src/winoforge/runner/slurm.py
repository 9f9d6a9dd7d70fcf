"""Keeps a Slurm cluster's jobs in the queue. dask-jobqueue replaces none that has ended."""

import getpass
import subprocess
import threading
import time
from typing import Any

from winoforge.errors import WinoforgeError

BARREN_ROUNDS = 3  # so many times over may all jobs end before their workers connect
BLIND_SECONDS = 600  # with no worker, and no answer from squeue
# Between questions to squeue. The pause doubles, so that a long wait is no load on Slurm.
FIRST_PAUSE, LONGEST_PAUSE = 1.0, 30.0


class Jobs:
    def __init__(self, cluster: Any, logs: str) -> None:
        self._cluster, self._logs = cluster, logs
        self._lock = threading.Lock()
        self._worked: set[str] = set()  # the ids of jobs whose worker has been seen
        self._barren = 0  # jobs that have ended without one, since a worker was last seen
        self._pause, self._due = FIRST_PAUSE, 0.0
        self._informed = time.monotonic()
        self._failure: str | None = None

    def tend(self) -> None:
        """Called again and again by whoever waits for a task. Raises once no job can run."""
        with self._lock:
            if self._failure is None:
                self._failure = self._look()
            if self._failure:
                raise WinoforgeError(f"executor: {self._failure}")

    def _look(self) -> str | None:
        jobs, working = self._cluster.sync(self._state)
        if {jobs[name] for name in working} - self._worked:
            self._worked |= {jobs[name] for name in working}
            self._pause, self._due = FIRST_PAUSE, 0.0
        now = time.monotonic()
        if working:
            self._barren, self._informed = 0, now
        if len(working) == len(jobs) or now < self._due:
            return None
        self._due, self._pause = now + self._pause, min(2 * self._pause, LONGEST_PAUSE)

        idle = {name: job for name, job in jobs.items() if name not in working}
        queue = _queue()
        if queue is not None:
            self._informed = now
            ended = [name for name, job in idle.items() if job not in queue]
        else:
            ended = [name for name, job in idle.items() if not job or job in self._worked]
        self._barren += sum(bool(idle[name]) and idle[name] not in self._worked for name in ended)
        if len(ended) == len(jobs) and self._barren >= BARREN_ROUNDS * len(jobs):
            return f"Slurm's jobs keep ending before their workers connect. See {self._logs}."
        if now - self._informed > BLIND_SECONDS:
            return (
                f"no worker has connected for {BLIND_SECONDS} s, and squeue does not say whether "
                f"a job is still queued. See {self._logs}."
            )
        try:
            self._cluster.sync(self._replace, ended)
        except (OSError, RuntimeError, ValueError) as error:
            jobs, _ = self._cluster.sync(self._state)
            if not any(jobs.values()):
                return f"no Slurm job is left, and another cannot be submitted: {error}"
        return None

    async def _state(self) -> tuple[dict[str, str], set[str]]:
        """Each job's id by its name, empty if it has none, and the names that have a worker."""
        cluster = self._cluster
        async with cluster._lock:  # held while jobs are being submitted
            for job in cluster._created:
                if not job.job_id:  # sbatch refused it. Dask will not close while it is open.
                    job.status = type(job.status).closed
            jobs = {
                name: getattr(cluster.workers.get(name), "job_id", None) or ""
                for name in cluster.worker_spec
            }
        # A job of several processes numbers them after its own name.
        names = {str(worker.name) for worker in cluster.scheduler.workers.values()}
        return jobs, jobs.keys() & (names | {name.rpartition("-")[0] for name in names})

    async def _replace(self, ended: list[str]) -> None:
        # Under new names, since Dask cancels whatever job has the name of a worker that it lost.
        for name in ended:
            self._cluster.worker_spec.update(self._cluster.new_worker_spec())
            del self._cluster.worker_spec[name]
        await self._cluster


def _queue() -> set[str] | None:
    """The user's jobs that wait or run, or None if Slurm does not say."""
    command = ["squeue", "--noheader", "--format=%i", f"--user={getpass.getuser()}"]
    try:
        done = subprocess.run(command, capture_output=True, text=True, timeout=60, check=True)
    except (OSError, subprocess.SubprocessError):
        return None
    return set(done.stdout.split())
