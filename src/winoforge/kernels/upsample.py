"""Passes each value on as it comes, and keeps one row from which to give its copies."""

from collections.abc import Iterator, Sequence
from math import lcm, prod
from typing import final

import numpy as np

from winoforge.families.resources import Memory
from winoforge.ir.integer import IntLayer
from winoforge.kernels.design import Design
from winoforge.kernels.kernel import HANDOVER, Schedule
from winoforge.kernels.logic import Logic
from winoforge.kernels.sources import Hls, Parameters, Rtl
from winoforge.kernels.streaming import Streaming
from winoforge.kernels.timeline import Timeline, in_turn
from winoforge.ops.upsample import factors


@final
class Upsample(Streaming):
    name = "upsample"
    takes_bursts = True

    @classmethod
    def most_lanes(cls, layer: IntLayer) -> int:
        return layer.input_shape[2]

    def schedule(self, design: Design, given: Sequence[Timeline]) -> Schedule:
        """A row of input is taken while the first of its copies leaves, so in a burst."""
        (height, width, channels), period = self.layer.input_shape, given[0].period
        group = lcm(design.input_lanes[0], self.input_lanes)
        ready = given[0].gathered((channels + group) / self.input_values[0]).delayed(HANDOVER)
        slot = period / height
        starts, length = np.arange(height) * slot, slot / factors(self.layer)[0]
        bursts = Timeline.of_bursts(starts, length, width * channels, period)
        shares = np.concatenate([ready.shares, bursts.shares])
        start = float(np.max(ready.time_of(shares) - bursts.time_of(shares)))
        made = Timeline.of_bursts([start + self.latency], period, design.output_values, period)
        return Schedule(bursts.delayed(start), made)

    def earliest(self, given: Sequence[Timeline]) -> Timeline:
        """A row's further copies follow the first, which ends when the row has come."""
        height, rows = self.layer.input_shape[0], factors(self.layer)[0]
        length = self.compute_steps / height
        ends = given[0].time_of(np.arange(1, height + 1) / height)
        starts = in_turn(np.maximum(ends - length / rows, given[0].times[0]), length)
        values = prod(self.layer.output_shape) // height
        return Timeline.of_bursts(starts + self.delay, length, values, given[0].period)

    def count_logic(self, logic: Logic) -> None:
        bits = self.output_lanes * self.layer.output_format.bits
        logic.registers += bits
        logic.mux_bits += bits
        logic.control(20 + 4 * prod(self.layer.output_shape[1:]).bit_length())

    def buffers(self, buffer_rows: int) -> Iterator[Memory]:
        lanes, row = self.unroll.channels, prod(self.layer.input_shape[1:])
        yield Memory("buffers", lanes * self.layer.input_format.bits, row // lanes)

    def rtl(self, design: Design) -> Rtl:
        (_, width, depth), (rows, columns) = self.layer.input_shape, factors(self.layer)
        sizes: Parameters = {"WIDTH": width, "DEPTH": depth, "ROWS": rows, "COLUMNS": columns}
        return Rtl((self.one_stage("wf_upsample", sizes),))

    def hls(self, design: Design) -> Hls:
        rows, columns = factors(self.layer)
        own = {"The operation.": {"RowCopies": rows, "ColumnCopies": columns}}
        return Hls("wf_upsample.h", "upsample<Config>", self.layer_constants(design) | own)
