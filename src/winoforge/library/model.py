"""A library's `plan.json` and `sim.json`."""

from pathlib import Path
from typing import Literal

from winoforge.config.memory import Memory
from winoforge.families.resources import Resources
from winoforge.frozen import Frozen
from winoforge.runtime.array.shape import ArrayShape
from winoforge.runtime.library.machine import Machine


class Work(Frozen):
    name: str
    macs: int  # of the call, whatever the limbs
    cycles: int


class LibraryBoard(Frozen):
    clock_mhz: float
    used: Resources  # by the core
    available: Resources  # to the core
    machine: Machine


class LibraryPlan(Frozen):
    version: Literal[1] = 1
    basis: Literal["estimated"] = "estimated"
    architecture: Literal["array"] = "array"
    library: Literal[True] = True
    multipliers: int
    shape: ArrayShape
    memory: Memory  # the model of it that simulations use
    machine: Machine  # with that memory
    resources: dict[str, Resources]  # by chip family
    boards: dict[str, LibraryBoard]
    works: tuple[Work, ...]

    @classmethod
    def load(cls, path: Path) -> "LibraryPlan":
        return cls.model_validate_json(path.read_bytes())


class LibrarySimResult(Frozen):
    version: Literal[1] = 1
    basis: Literal["counted"] = "counted"
    architecture: Literal["array"] = "array"
    library: Literal[True] = True
    mismatches: int  # with NumPy
    memory: Memory
    works: tuple[Work, ...]  # each was also run under random stalls
