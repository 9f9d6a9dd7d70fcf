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
    images_per_second: float
    used: Resources  # by the core
    available: Resources  # to the core


class Plan(Frozen):
    version: Literal[1] = 1
    basis: Literal["estimated"] = "estimated"
    cycles_per_image: int
    multipliers: int
    macs: int
    bottleneck: str  # a layer's name
    fifo_bits: int
    resources: dict[str, Resources]
    boards: dict[str, BoardFit]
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
