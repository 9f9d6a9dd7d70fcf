"""How many cores a build may use, and how they are shared out."""

import contextlib
import math
import os
from collections.abc import Sequence
from pathlib import Path

from winoforge.runner.step import Step


def usable_cores() -> int:
    """A container's quota counts, since its processes see all of the host's cores."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    with contextlib.suppress(OSError, ValueError):
        quota, period = Path("/sys/fs/cgroup/cpu.max").read_text().split()
        return min(cores or 1, math.ceil(int(quota) / int(period)))
    return cores or 1


def wish(step: Step | None, widest: int) -> tuple[int, int]:
    """The least and the most threads for a step, or for a task of the user's."""
    most = min(step.threads if step else 1, widest)
    return most if step and step.fixed_threads else 1, most


def share(wishes: Sequence[tuple[int, int]], free_cores: int, free_places: int) -> list[int]:
    """Threads for the first of the waiting tasks, which wish for a least and a most.

    Starting another task beats widening one, but none may jump the queue.
    """
    granted: list[int] = []
    for least, _ in wishes[:free_places]:
        if sum(granted) + least > free_cores:
            break
        granted.append(least)
    spare = free_cores - sum(granted)
    while spare and (short := [i for i, got in enumerate(granted) if got < wishes[i][1]]):
        for index in short[:spare]:
            granted[index] += 1
            spare -= 1
    return granted
