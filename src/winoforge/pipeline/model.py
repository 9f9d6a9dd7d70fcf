"""The plan, as `plan.json` holds it. It depends on no trained value."""

from pathlib import Path
from typing import Literal

from winoforge.families.resources import Resources
from winoforge.frozen import Frozen
from winoforge.kernels.design import Design
from winoforge.pipeline.layout import Link, Pipeline, Port


class LayerPlan(Frozen):
    name: str
    id: str
    op: str
    algorithm: str
    macs: int
    multipliers: int
    ii: int
    cycles: int  # an image, in the layer's busiest stage
    steps: int  # an image, in the stage that does the layer's arithmetic
    loop_order: tuple[str, ...]
    fifo_depth: int  # beats, in its deepest input FIFO
    resources: dict[str, Resources]
    design: Design


class BoardFit(Frozen):
    clock_mhz: float
    images_per_second: float  # of the core alone
    # The most that the wire to the host carries, before any protocol. None if it is not known.
    link_images_per_second: float | None = None
    used: Resources  # by the core
    available: Resources  # to the core
    uram: int = 0  # UltraRAM blocks that the core takes as well
    uram_depth: int | None = None  # they hold every buffer of at least so many words


class Fullest(Frozen):
    """What `hardware.multipliers: max` would give."""

    multipliers: int
    cycles_per_image: int


class Figures(Frozen):
    """What the plan of any architecture has."""

    version: Literal[1, 2] = 2
    basis: Literal["estimated"] = "estimated"
    cycles_per_image: int
    # From the first input beat of a lone image to its last output beat. Version 1 lacks it.
    latency_cycles: int | None = None
    multipliers: int
    macs: int
    bottleneck: str  # a layer's name
    resources: dict[str, Resources]
    boards: dict[str, BoardFit]
    fullest: Fullest | None = None  # only if the default budget leaves most of the boards idle


class Plan(Figures):
    architecture: Literal["pipeline"] = "pipeline"
    fifo_bits: int
    input: Port
    output: Port
    layers: tuple[LayerPlan, ...]
    links: tuple[Link, ...]

    @property
    def pipeline(self) -> Pipeline:
        return Pipeline(
            cycles_per_image=self.cycles_per_image,
            serial_cycles=sum(layer.cycles for layer in self.layers),
            multipliers=self.multipliers,
            input=self.input,
            output=self.output,
            designs=tuple(layer.design for layer in self.layers),
            links=self.links,
        )

    @classmethod
    def load(cls, path: Path) -> "Plan":
        return cls.model_validate_json(path.read_bytes())
