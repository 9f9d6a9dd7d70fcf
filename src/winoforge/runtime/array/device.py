"""An array with its memory, whether on a board or in software."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from winoforge.runtime.array.program import Program
from winoforge.runtime.array.shape import ArrayShape
from winoforge.runtime.layout import Integers


class Work(NamedTuple):
    """A run of the program for each image."""

    program: Program
    images: Integers  # [image][value]


class Device(ABC):
    shape: ArrayShape
    memory_bytes: (
        int  # for a `Work`: its program, images and results. Two can overlap in twice that
    )
    batch_bytes: int  # a good size for its images, or its results
    cycles = 0  # that the array has counted, in all runs that came to their end

    @abstractmethod
    def run(self, work: Iterable[Work]) -> Iterator[Integers]:
        """For each, in order, the results as [image][value of the result's words].

        It may draw the next first, so that making and sending it overlaps the work on this.
        """

    @abstractmethod
    def close(self) -> None: ...
