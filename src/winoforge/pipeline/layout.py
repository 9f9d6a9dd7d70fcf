"""The pipeline alone, as `build/pipeline.json` holds it: its layers, streams and ports.

It names no board, clock or estimate. Steps that build or simulate the core read this file instead
of the plan, so a change that leaves the design the same does not run them again.
"""

from pathlib import Path
from typing import Literal

from winoforge.frozen import Frozen
from winoforge.kernels.design import Design


class Link(Frozen):
    """A stream and its FIFO. Several links with one source are the branches of a fork."""

    source: str | None  # a layer's id, or None for the core's input
    sink: str | None  # a layer's id, or None for the core's output
    port: int  # which of the sink's inputs
    bits: int  # TDATA
    depth: int  # beats; 0 is a plain wire


class Port(Frozen):
    """The core's input or output."""

    values: int  # an image
    lanes: int
    field_bits: int

    @property
    def bits(self) -> int:
        return self.lanes * self.field_bits


class Pipeline(Frozen):
    version: Literal[1] = 1
    cycles_per_image: int
    serial_cycles: int  # the sum of its layers': about the most that a lone image can take
    multipliers: int
    input: Port
    output: Port
    designs: tuple[Design, ...]  # a layer each, after its inputs
    links: tuple[Link, ...]

    @property
    def working(self) -> list[Design]:
        """The layers with a stage of their own, whose producer has not done their work already."""
        fusing = {design.id for design in self.designs if design.fused_pool}
        idle = {link.sink for link in self.links if link.source in fusing}
        return [design for design in self.designs if design.id not in idle]

    @property
    def loaded(self) -> list[Design]:
        """The layers that the host sends weights to, in the order in which it does."""
        return [design for design in self.designs if design.loaded_bytes]

    @property
    def loaded_bytes(self) -> int:
        """0 if the weights are built in."""
        return sum(design.loaded_bytes for design in self.designs)

    @classmethod
    def load(cls, path: Path) -> "Pipeline":
        return cls.model_validate_json(path.read_bytes())
