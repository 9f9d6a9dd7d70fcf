"""An array's `plan.json` and `sim.json`."""

from pathlib import Path
from typing import Literal

from pydantic import TypeAdapter

from winoforge.array.compiled import LayerWork
from winoforge.config.memory import Memory
from winoforge.frozen import Frozen
from winoforge.pipeline.model import Figures, Plan
from winoforge.runtime.array.shape import ArrayShape


class ArrayPlan(Figures):
    """The cycles are the emulator's."""

    architecture: Literal["array"] = "array"
    reason: str | None = None  # why it is no pipeline, if `hardware.architecture` was left out
    shape: ArrayShape
    memory: Memory  # the model of it
    program_bytes: int  # with the weights
    memory_bytes: int  # the program, its maps, an image and its result
    layers: tuple[LayerWork, ...]


class ArraySimResult(Frozen):
    version: Literal[1] = 1
    basis: Literal["counted"] = "counted"
    architecture: Literal["array"] = "array"
    images: int
    stalled_images: int  # of those, run under random stalls
    mismatches: int
    cycles_per_image: int
    latency_cycles: int  # the same, since it runs one image at a time
    emulated_cycles: int
    bottleneck: str  # the layer that takes longest
    memory: Memory
    layers: tuple[LayerWork, ...]


def load_plan(path: Path) -> Plan | ArrayPlan:
    plan: Plan | ArrayPlan = TypeAdapter(Plan | ArrayPlan).validate_json(path.read_bytes())
    return plan
