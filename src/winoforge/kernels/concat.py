"""Takes some values from each input in turn: a pixel's channels, or a whole row."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from math import gcd, prod
from typing import final

from winoforge.ir.integer import IntLayer
from winoforge.kernels.design import Design
from winoforge.kernels.kernel import Schedule
from winoforge.kernels.sources import Hls, Rtl
from winoforge.kernels.streaming import Streaming
from winoforge.kernels.timeline import Timeline


class InTurns(Streaming):
    takes_bursts = True

    @classmethod
    @abstractmethod
    def turns(cls, layer: IntLayer) -> list[int]:
        """The values that each input gives when its turn comes."""

    @classmethod
    def most_lanes(cls, layer: IntLayer) -> int:
        return gcd(*cls.turns(layer))

    @property
    def gathers(self) -> float:
        return self.turns(self.layer)[0] / self.input_values[0]

    def rtl(self, design: Design) -> Rtl:
        beats = tuple(values // self.unroll.channels for values in self.turns(self.layer))
        return Rtl((self.one_stage("wf_concat", {"INPUTS": len(beats), "BEATS": beats}),))

    def hls(self, design: Design) -> Hls:
        function = f"concat<Config, wf::Inputs<{', '.join(map(str, self.turns(self.layer)))}>>"
        return Hls("wf_concat.h", function, self.layer_constants(design), output_first=True)


@final
class Concat(InTurns):
    name = "concat"

    @classmethod
    def turns(cls, layer: IntLayer) -> list[int]:
        return [shape[2] for shape in layer.input_shapes]


@final
class Interleave(InTurns):
    name = "interleave"

    @classmethod
    def turns(cls, layer: IntLayer) -> list[int]:
        return [prod(shape[1:]) for shape in layer.input_shapes]

    def schedule(self, design: Design, given: Sequence[Timeline]) -> Schedule:
        """The last input's row waits while all the others leave."""
        even = super().schedule(design, given)
        waiting = even.taken.period * self.gathers * (1 - 1 / len(given))
        return replace(even, taken=even.taken.delayed(waiting))
