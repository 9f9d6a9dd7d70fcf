"""The size of the AXI shell, which also decides how images and scores lie in memory."""

from __future__ import annotations

from dataclasses import dataclass

from winoforge.pipeline.layout import Pipeline, Port
from winoforge.runtime.layout import Record

MIN_BUS_BITS = 64
MAX_BUS_BITS = 1024  # the widest that AXI4 allows
CYCLES_PER_WRITE = 8  # a fair allowance for a one-word burst through an interconnect


@dataclass(frozen=True)
class Shell:
    """All that the shell's logic depends on."""

    input: Port
    output: Port
    bus_bits: int

    @classmethod
    def of(cls, pipeline: Pipeline) -> Shell:
        """The narrowest bus that fills an input beat every cycle and keeps up with the scores."""
        score_bits = pipeline.output.values * pipeline.output.field_bits
        needed = max(
            pipeline.input.bits, score_bits * CYCLES_PER_WRITE // pipeline.cycles_per_image
        )
        bits = 1 << (needed - 1).bit_length()
        return cls(pipeline.input, pipeline.output, min(max(bits, MIN_BUS_BITS), MAX_BUS_BITS))

    @property
    def image(self) -> Record:
        return Record(self.input.values, self.input.field_bits, self.bus_bits // 8)

    @property
    def scores(self) -> Record:
        return Record(self.output.values, self.output.field_bits, self.bus_bits // 8)
