"""Stretches one axis: keeps the last two rows or pixels, and blends them with adders alone."""

from collections.abc import Iterator, Sequence
from math import lcm, prod
from typing import final

import numpy as np
from numpy.typing import NDArray

from winoforge.families.resources import Memory
from winoforge.ir.bundle import Arrays
from winoforge.ir.integer import IntLayer
from winoforge.kernels.design import Design
from winoforge.kernels.kernel import HANDOVER, Schedule
from winoforge.kernels.logic import Logic
from winoforge.kernels.sources import Hls, Parameters, Rtl
from winoforge.kernels.streaming import Streaming
from winoforge.kernels.timeline import Timeline, in_turn
from winoforge.kernels.weights import Field, WeightPort, Words
from winoforge.ops.bilinear import axis_of, fraction_bits, places, shares


@final
class Bilinear(Streaming):
    """A cell is what is blended as one: a row, or a pixel."""

    name = "bilinear"

    @classmethod
    def most_lanes(cls, layer: IntLayer) -> int:
        return prod(layer.input_shape[axis_of(layer) + 1 :])

    @property
    def cell(self) -> int:
        return self.most_lanes(self.layer)

    @property
    def takes(self) -> NDArray[np.int64]:
        """For each output along the axis, 1 if a new cell comes in while it leaves."""
        return np.diff(places(self.layer)[0], prepend=-1)

    @property
    def delay(self) -> int:
        return fraction_bits(self.layer) + 3

    @property
    def latency(self) -> int:
        return super().latency + fraction_bits(self.layer)

    def schedule(self, design: Design, given: Sequence[Timeline]) -> Schedule:
        period, values = given[0].period, self.input_values[0]
        ahead = lcm(design.input_lanes[0], self.input_lanes)
        if axis_of(self.layer):  # pixels are taken evenly, or up to two of them sooner
            taken, ahead = Timeline.of_bursts([0], period, values, period), ahead + 2 * self.cell
        else:
            slot = period / len(self.takes)
            taken = Timeline.of_bursts(np.flatnonzero(self.takes) * slot, slot, self.cell, period)
        ready = given[0].gathered(ahead / values).delayed(HANDOVER)
        corners = np.concatenate([ready.shares, taken.shares])
        start = float(np.max(ready.time_of(corners) - taken.time_of(corners)))
        made = Timeline.of_bursts([start + self.latency], period, design.output_values, period)
        return Schedule(taken.delayed(start), made)

    def earliest(self, given: Sequence[Timeline]) -> Timeline:
        """A row of output ends no sooner than the last row of input that it needs."""
        layer, height = self.layer, self.layer.output_shape[0]
        needed = np.arange(height) if axis_of(layer) else places(layer)[0]
        length = self.compute_steps / height
        ends = given[0].time_of((needed + 1) / layer.input_shape[0])
        starts = in_turn(np.maximum(ends - length, given[0].times[0]), length)
        row = prod(layer.output_shape[1:])
        return Timeline.of_bursts(starts + self.delay, length, row, given[0].period)

    def count_logic(self, logic: Logic) -> None:
        bits, stages = self.output_lanes * self.layer.output_format.bits, fraction_bits(self.layer)
        logic.adders(stages * bits)
        logic.registers += (2 * stages + 1) * bits
        logic.mux_bits += (stages + 2) * bits
        logic.control(40 + 4 * self.cell.bit_length())

    def buffers(self, buffer_rows: int) -> Iterator[Memory]:
        lanes = self.unroll.channels
        yield Memory("buffers", lanes * self.layer.input_format.bits, self.cell // lanes, 2)

    def weight_ports(self) -> list[WeightPort]:
        fields = (Field("shares", fraction_bits(self.layer), False), Field("takes", 1, False))
        return [WeightPort("places", len(self.takes), 1, fields, trained=False)]

    def weight_words(self, arrays: Arrays) -> list[Words]:
        return [(shares(self.layer), self.takes)]

    def rtl(self, design: Design) -> Rtl:
        parameters: Parameters = {
            "WORDS": self.cell // self.unroll.channels,
            "PLACES": len(self.takes),
            "FRACTION_BITS": fraction_bits(self.layer),
            "FILE": self.weight_ports()[0].files(design.id)[0],
        }
        return Rtl((self.one_stage("wf_bilinear", parameters),))

    def hls(self, design: Design) -> Hls:
        own = {
            "CellWords": self.cell // self.unroll.channels,
            "Places": len(self.takes),
            "FractionBits": fraction_bits(self.layer),
        }
        constants = self.layer_constants(design) | {"The operation.": own}
        return Hls("wf_bilinear.h", "bilinear<Config>", constants)
