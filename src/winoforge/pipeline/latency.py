"""The cycles that a lone image takes through a pipeline, from its first beat to its last."""

from collections.abc import Sequence
from math import lcm

from winoforge.ir.integer import IntLayer
from winoforge.ir.walk import outputs_of
from winoforge.kernels.design import Design
from winoforge.kernels.timeline import Timeline
from winoforge.pipeline.layout import Link

_FIFO_DELAY = 2


def latency(designs: Sequence[Design], links: Sequence[Link] = ()) -> int:
    """Every stage runs as soon as it can. The buffers hold what that needs, so none is held up."""
    by_name = {design.layer.name: design for design in designs}
    queued = {(link.sink, link.port) for link in links if link.depth}

    def output_of(layer: IntLayer, given: list[Timeline]) -> Timeline:
        design = by_name[layer.name]
        kernel = design.kernel
        arrivals = [
            each.delayed(
                _adapter_delay(lanes, kernel.input_lanes)
                + _FIFO_DELAY * ((design.id, port) in queued)
            )
            for port, (each, lanes) in enumerate(zip(given, design.input_lanes, strict=True))
        ]
        made = kernel.earliest(arrivals)
        if design.output_lanes == kernel.output_lanes:
            return made
        adapted = made.delayed(_adapter_delay(kernel.output_lanes, design.output_lanes))
        return adapted.served(design.output_values / design.output_lanes)

    values = designs[0].input_values[0]
    beats = values // designs[0].input_lanes[0]
    image = Timeline.of_bursts([0], beats, values, beats)
    outputs = outputs_of([design.layer for design in designs], image, output_of)
    return round(max(float(output.times[-1]) for output in outputs))


def _adapter_delay(given: int, taken: int) -> int:
    group = lcm(given, taken)
    return (group > given) + (group // taken if group > taken else 0)
