"""What the kernels without a line buffer have in common: one stage, `channels` values a step."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import lcm, prod

from winoforge.ir.integer import IntLayer
from winoforge.kernels.design import Design, Unroll
from winoforge.kernels.kernel import HANDOVER, STREAM_LATENCY, Kernel, Schedule, divisors
from winoforge.kernels.logic import Logic
from winoforge.kernels.sources import Instance, Parameters, stage
from winoforge.kernels.timeline import Timeline, latest


class Streaming(Kernel):
    @classmethod
    def unrollings(cls, layer: IntLayer) -> Iterator[Unroll]:
        return (Unroll(channels=lanes) for lanes in divisors(cls.most_lanes(layer)))

    @classmethod
    def most_lanes(cls, layer: IntLayer) -> int:
        return prod(layer.output_shape)

    @property
    def input_lanes(self) -> int:
        return self.unroll.channels

    @property
    def output_lanes(self) -> int:
        return self.unroll.channels

    @property
    def steps(self) -> dict[str, int]:
        return {"compute": prod(self.layer.output_shape) // self.unroll.channels}

    @property
    def loops(self) -> dict[str, int]:
        return {"value": self.compute_steps}

    @property
    def latency(self) -> int:
        return self.unroll.channels.bit_length() + STREAM_LATENCY

    @property
    def gathers(self) -> float:
        """The share of an image that a value may have to wait for."""
        return 0

    def schedule(self, design: Design, given: Sequence[Timeline]) -> Schedule:
        ready = []
        for each, values, lanes in zip(given, self.input_values, design.input_lanes, strict=True):
            waits = self.gathers + (lcm(lanes, self.input_lanes) - self.input_lanes) / values
            ready.append(each.gathered(waits).delayed(HANDOVER))
        start = latest(ready).limited(self.compute_steps)
        # A lone input only queues when it comes faster than the stage takes it.
        taken = given[0].limited(self.compute_steps) if len(given) == 1 else start
        return Schedule(taken, replace(start.delayed(self.latency), early=taken.early))

    @property
    def delay(self) -> int:
        """Cycles from a step to its result. `latency` is a bound on this."""
        return 3

    def earliest(self, given: Sequence[Timeline]) -> Timeline:
        ready = latest([each.gathered(self.gathers) for each in given])
        return ready.served(self.compute_steps).delayed(self.delay)

    def count_logic(self, logic: Logic) -> None:
        logic.adders(3 * self.output_lanes * self.layer.output_format.bits)

    def one_stage(self, module: str, parameters: Parameters, **more: str) -> Instance:
        own: Parameters = {"BITS": self.layer.input_format.bits, "LANES": self.unroll.channels}
        return stage(module, "kernel", own | parameters, "given", "made", **more)
