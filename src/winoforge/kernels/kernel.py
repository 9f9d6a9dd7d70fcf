"""The interface that every kernel fills in.

A kernel is a class, and an instance is one way to build one layer with it. A layer is a chain of
stages, each of which does one step per cycle. Streams carry values in height-width-channel order,
`lanes` to a beat, the first in the lowest field.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from math import isqrt, prod
from typing import ClassVar, Self

from winoforge.families.family import Family
from winoforge.families.resources import Memory, Resources
from winoforge.ir.bundle import Arrays
from winoforge.ir.integer import Codes, IntLayer
from winoforge.kernels.design import Design, Unroll
from winoforge.kernels.loading import Loading
from winoforge.kernels.logic import Logic
from winoforge.kernels.sources import Constants, Hls, Rtl
from winoforge.kernels.timeline import Timeline
from winoforge.kernels.weights import WeightPort, Words

MAX_BEAT_BITS = 4096  # the widest AXI-Stream that Vivado takes

# Cycles, each at least what the kernels take.
HANDOVER = 4  # through a FIFO and into a line buffer
STREAM_LATENCY = 8  # product, accumulator, requantiser and skid buffer


@dataclass(frozen=True)
class Schedule:
    """When a layer takes its inputs and gives its output, and the input rows that it then holds."""

    taken: Timeline
    made: Timeline
    rows: int = 0


@dataclass(frozen=True)
class Kernel(ABC):
    layer: IntLayer
    unroll: Unroll = field(default_factory=Unroll)
    fused_pool: bool = False  # it does the work of its only reader too

    name: ClassVar[str]  # in the table
    takes_bursts: ClassVar[bool] = False  # of its inputs, so that each must come at full speed

    # The options.

    @classmethod
    def accepts(cls, layer: IntLayer) -> bool:
        """Of a layer whose op the table lists for this kernel."""
        return True

    @classmethod
    def pays(cls, layer: IntLayer) -> bool:
        """Whether the planner may choose it unasked."""
        return True

    @classmethod
    def widened_operands(cls, layer: IntLayer) -> tuple[int, int] | None:
        """The bits that it multiplies, if more than the layer's own: the input, then the weight."""
        return None

    @classmethod
    def fuses(cls, layer: IntLayer, reader: IntLayer) -> bool:
        """Whether it can do the work of the layer's only reader as well."""
        return False

    @classmethod
    @abstractmethod
    def unrollings(cls, layer: IntLayer) -> Iterator[Unroll]:
        """The choices for the arithmetic stage. `complete` then sizes the stages around it."""

    def complete(self, pace: int) -> Self | None:
        """With the narrowest other stages that take at most `pace` cycles per image."""
        found = self.with_other_stages(pace)
        return found if found and found.cycles <= pace and found.buildable else None

    def with_other_stages(self, pace: int) -> Self | None:
        return self

    def first_in_pace(self, unrolls: Iterable[Unroll], pace: int, *stages: str) -> Self | None:
        for unroll in unrolls:
            candidate = replace(self, unroll=unroll)
            steps = candidate.steps
            if all(steps[name] <= pace for name in stages):
                return candidate
        return None

    def hastened(self) -> list[Self]:
        """Its forms for a low latency, with the same multipliers and no more cycles."""
        return [self]

    def fused_reader(self, reader: IntLayer) -> "Kernel | None":
        """What is left to build of the next layer, if this one `fuses` it."""
        return None

    @property
    def buildable(self) -> bool:
        given = self.input_lanes * self.layer.input_format.field_bits
        return max(given, self.output_lanes * self.layer.output_format.field_bits) <= MAX_BEAT_BITS

    # The sizes and the cycles.

    @property
    @abstractmethod
    def input_lanes(self) -> int:
        """Values that the first stage takes in a step, from each input."""

    @property
    @abstractmethod
    def output_lanes(self) -> int: ...

    @property
    @abstractmethod
    def steps(self) -> dict[str, int]:
        """Each stage's steps per image. `compute` is the one that does the layer's arithmetic."""

    @property
    @abstractmethod
    def loops(self) -> dict[str, int]:
        """The turns of each loop that is left after unrolling, outermost first."""

    @abstractmethod
    def schedule(self, design: Design, given: Sequence[Timeline]) -> Schedule:
        """Working evenly, and starting as soon as the inputs allow. Real stages are no later."""

    @abstractmethod
    def earliest(self, given: Sequence[Timeline]) -> Timeline:
        """When the output of a lone image really leaves, if nothing holds it up."""

    def admitted(self, given: Timeline, buffer_rows: int) -> Timeline:
        """When it has room for the values of a lone image, if its own output is never held up."""
        return given

    @property
    def map(self) -> tuple[int, int, int]:
        """The input as its stages see it: rows, columns and channels."""
        return self.layer.input_shape

    @property
    def input_values(self) -> tuple[int, ...]:
        """Values per image on each input port."""
        return tuple(prod(shape) for shape in self.layer.input_shapes)

    @property
    def multipliers(self) -> int:
        return 0

    @property
    def compute_steps(self) -> int:
        return self.steps["compute"]

    @property
    def cycles(self) -> int:
        return max(self.steps.values())

    @property
    def least_rows(self) -> int:
        """The fewest `buffer_rows` with which it works at all."""
        return 0

    @property
    def usual_rows(self) -> int:
        """Its `buffer_rows` until its neighbours are known."""
        return 0

    # The resources.

    @abstractmethod
    def count_logic(self, logic: Logic) -> None:
        """Adds its stages, all but the skid buffer at its end."""

    def buffers(self, buffer_rows: int) -> Iterator[Memory]:
        return iter(())

    def cpp_buffers(self, buffer_rows: int) -> Iterator[Memory]:
        """The C++ engine's, for a kernel in which they differ from the RTL's."""
        return self.buffers(buffer_rows)

    def logic(self) -> Logic:
        logic, bits = Logic(), self.output_lanes * self.layer.output_format.bits
        logic.registers += 2 * bits
        logic.mux_bits += bits
        logic.control(20)
        self.count_logic(logic)
        if loading := self.loading:
            loading.count_logic(logic)
        return logic

    def memories(self, buffer_rows: int, cpp: bool = False) -> list[Memory]:
        buffers = self.cpp_buffers(buffer_rows) if cpp else self.buffers(buffer_rows)
        return [*(port.memory(self.layer.loadable) for port in self.weight_ports()), *buffers]

    def blocks(self, buffer_rows: int, family: Family, cpp: bool = False) -> float:
        return sum(map(family.blocks, filter(family.in_blocks, self.memories(buffer_rows, cpp))))

    def usual_resources(self, family: Family) -> Resources:
        return self.logic().resources(self.memories(self.usual_rows), self.multipliers, family)

    # The weights.

    def weight_ports(self) -> list[WeightPort]:
        """Through which it reads trained values. Their shapes depend on no such value."""
        return []

    def weight_words(self, arrays: Arrays) -> list[Words]:
        """For each port, the values in the order in which the stages step through them."""
        return []

    def built_in(self, arrays: Arrays) -> list[tuple[WeightPort, Words]]:
        """The ports that are ROMs, with their words."""
        if self.loading:
            return []
        return list(zip(self.weight_ports(), self.weight_words(arrays), strict=True))

    def settings(self) -> dict[str, tuple[int, ...]]:
        """Every zero point and limit that its sources use, by the stage that does.

        A loadable layer has them from the host. `limits` is last, and starts with low and high.
        """
        return {}

    @property
    def loading(self) -> Loading | None:
        return Loading.of(self)

    # The sources.

    @abstractmethod
    def rtl(self, design: Design) -> Rtl: ...

    @abstractmethod
    def hls(self, design: Design) -> Hls: ...

    def port_output(self, inputs: list[Codes], reference: Callable[[list[Codes]], Codes]) -> Codes:
        """What the output port gives for these values on the input ports."""
        return reference(inputs)

    def design(self, identifier: str) -> Design:
        """With the least buffer that works, and ports as wide as the stages."""
        return Design(
            id=identifier,
            layer=self.layer,
            algorithm=self.name,
            unroll=self.unroll,
            fused_pool=self.fused_pool,
            buffer_rows=self.least_rows,
            input_lanes=(self.input_lanes,) * len(self.layer.inputs),
            output_lanes=self.output_lanes,
            loaded_bytes=self.loading.size if self.loading else 0,
        )

    def layer_constants(self, design: Design) -> dict[str, Constants]:
        """The first section of every layer's C++ Config."""
        layer = self.layer
        height, width, channels = self.map
        return {
            "The layer. Lanes are what its stages take and give in a step.": {
                "Height": height,
                "Width": width,
                "Channels": channels,
                "InputBits": layer.input_format.bits,
                "InputLanes": self.input_lanes,
                "OutputBits": layer.output_format.bits,
                "OutputLanes": self.output_lanes,
                "OutputValues": design.output_values,
                "Low": layer.low,
                "High": layer.high,
                "Multipliers": self.multipliers,
            }
        }


@cache
def divisors(number: int) -> tuple[int, ...]:
    small = [factor for factor in range(1, isqrt(number) + 1) if number % factor == 0]
    return tuple(sorted({*small, *(number // factor for factor in small)}))
