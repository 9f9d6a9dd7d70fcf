"""The cycles that a lone image takes through a pipeline, from its first beat to its last."""

from collections.abc import Sequence
from math import lcm

import numpy as np

from winoforge.ir.integer import IntLayer
from winoforge.ir.walk import outputs_of
from winoforge.kernels.design import Design
from winoforge.kernels.timeline import Timeline, latest
from winoforge.pipeline.layout import Link

_FIFO_DELAY = 2


def latency(designs: Sequence[Design], links: Sequence[Link] = ()) -> int:
    """Every stage runs as soon as it can. Without `links`, the buffers are taken to have no limit.

    In a chain, a full buffer holds up only what is ahead of time. At a fork, it also keeps the
    values from the other branches.
    """
    by_name = {design.layer.name: design for design in designs}
    queued = {(link.sink, link.port) for link in links if link.depth}

    by_id = {design.id: design for design in designs}
    leaving: dict[str | None, list[tuple[Design, Link]]] = {}
    for link in links:
        if link.sink:
            leaving.setdefault(link.source, []).append((by_id[link.sink], link))

    def forked(source: str | None, made: Timeline) -> Timeline:
        readers = leaving.get(source, [])
        return latest([_passed(made, *each) for each in readers]) if len(readers) > 1 else made

    def output_of(layer: IntLayer, given: list[Timeline]) -> Timeline:
        design = by_name[layer.name]
        return forked(design.id, unhindered(design, given))

    def unhindered(design: Design, given: list[Timeline]) -> Timeline:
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
    image = forked(None, Timeline.of_bursts([0], beats, values, beats))
    outputs = outputs_of([design.layer for design in designs], image, output_of)
    return round(max(float(output.times[-1]) for output in outputs))


def _passed(made: Timeline, reader: Design, link: Link) -> Timeline:
    """When the reader, or the FIFO before it, takes the values."""
    admitted = reader.kernel.admitted(made, reader.buffer_rows)
    ahead = link.depth * reader.input_lanes[link.port] / reader.input_values[link.port]
    shares = np.unique(np.minimum([*admitted.shares, *(admitted.shares + ahead)], 1))
    return latest([made, Timeline(shares, admitted.time_of(shares - ahead), made.period)])


def _adapter_delay(given: int, taken: int) -> int:
    group = lcm(given, taken)
    return (group > given) + (group // taken if group > taken else 0)
