"""Step 3: streams, line buffers and FIFOs, sized from a schedule and not from a simulation.

Every stage is given an even pace at which it finishes an image per period, starting as soon as its
inputs allow. Each buffer gets the most that it holds under that schedule. Real stages only ever run
earlier than scheduled, so the pipeline keeps the pace and cannot deadlock.
"""

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, replace
from math import ceil, lcm

from winoforge.ir.integer import IntLayer
from winoforge.ir.node import INPUT
from winoforge.ir.walk import walk
from winoforge.kernels.design import Design
from winoforge.kernels.timeline import Timeline, backlog
from winoforge.pipeline.choice import Choice, Slowed
from winoforge.pipeline.identifiers import layer_ids
from winoforge.pipeline.layout import Link, Pipeline, Port

# A beat waits in the producer's skid buffer for nothing. Past that a FIFO is needed, with room for
# the two cycles that a beat takes to cross it.
_FREE_BEATS = 1
_FIFO_MARGIN = 2


@dataclass(frozen=True)
class _Buffers:
    rows: int
    fifo_depths: tuple[int, ...]  # by input


def joined(balanced: Choice, slowed: Slowed) -> Pipeline:
    """Streams keep the widths, and buffers at least the sizes, that they have when every II is 1.

    So changing one layer's II leaves every other layer as it was.
    """
    lanes = _lanes(balanced)
    designs = _designs(balanced, lanes)
    sizings = [_buffers(designs, ())]
    if slowed:
        designs = _designs({**balanced, **{name: k for name, (_, k) in slowed.items()}}, lanes)
        sizings.append(_buffers(designs, slowed))

    sized, links = [], []
    for name, design in designs.items():
        own = sizings[-1:] if name in slowed else sizings  # rows come in banks of its own height
        sized.append(design.model_copy(update={"buffer_rows": max(s[name].rows for s in own)}))
        links += [
            Link(
                source=None if source == INPUT else designs[source].id,
                sink=design.id,
                port=port,
                bits=design.input_bits[port],
                depth=max(each[name].fifo_depths[port] for each in sizings),
            )
            for port, source in enumerate(design.layer.inputs)
        ]
    first, last = sized[0], sized[-1]
    return Pipeline(
        cycles_per_image=max(design.cycles for design in sized),
        serial_cycles=sum(design.cycles for design in sized),
        multipliers=sum(design.kernel.multipliers for design in sized),
        input=Port(
            values=first.input_values[0],
            lanes=lanes[INPUT],
            field_bits=first.layer.input_format.field_bits,
        ),
        output=Port(
            values=last.output_values,
            lanes=last.output_lanes,
            field_bits=last.layer.output_format.field_bits,
        ),
        designs=tuple(sized),
        links=(*links, Link(source=last.id, sink=None, port=0, bits=last.output_bits, depth=0)),
    )


def unbuffered(chosen: Choice) -> list[Design]:
    return list(_designs(chosen, _lanes(chosen)).values())


def _lanes(chosen: Choice) -> dict[str, int]:
    """Of each stream, by its producer."""
    widest = max(k.input_lanes for k in chosen.values() if INPUT in k.layer.inputs)
    lanes = {INPUT: widest} | {name: kernel.output_lanes for name, kernel in chosen.items()}
    for kernel in chosen.values():
        for source in kernel.layer.inputs if kernel.takes_bursts else ():
            lanes[source] = max(lanes[source], kernel.input_lanes)
    return lanes


def _designs(chosen: Choice, lanes: Mapping[str, int]) -> dict[str, Design]:
    ids = layer_ids(chosen)
    return {
        name: kernel.design(ids[name]).model_copy(
            update={
                "input_lanes": tuple(lanes[source] for source in kernel.layer.inputs),
                "output_lanes": lanes[name],
            }
        )
        for name, kernel in chosen.items()
    }


def _buffers(designs: Mapping[str, Design], slowed: Container[str]) -> dict[str, _Buffers]:
    period, sized = max(design.cycles for design in designs.values()), {}

    gates = _gates([design.layer for design in designs.values()])

    def output_of(layer: IntLayer, given: list[Timeline]) -> Timeline:
        design = designs[layer.name]
        kernel = design.kernel
        # Values that come early go straight into the layer, if it can take them as fast as they
        # come. Otherwise they wait in its FIFO, as those of a slowed layer always do.
        queued = design.input_lanes[0] > kernel.input_lanes or layer.inputs[0] in slowed
        given = [replace(each, awaited=layer.name in gates) for each in given]
        on_time = [replace(each, early=0) for each in given]
        schedule = kernel.schedule(design, on_time if queued else given)
        ports = zip(given, kernel.input_values, design.input_lanes, strict=True)
        waiting = (backlog(each, schedule.taken) * values / lanes for each, values, lanes in ports)
        sized[layer.name] = _Buffers(schedule.rows, tuple(map(_fifo_depth, waiting)))
        made = schedule.made
        if slowed and layer.name not in slowed:  # it has the time to wait, and then catch up
            made = replace(made, early=0)
        if design.output_lanes == kernel.output_lanes:
            return made
        group = lcm(design.output_lanes, kernel.output_lanes)
        gathered = made.gathered(group / design.output_values)
        return gathered.delayed(group / design.output_lanes + 2)

    layers = [design.layer for design in designs.values()]
    image = Timeline.of_bursts([0], period, designs[layers[0].name].input_values[0], period)
    for _ in walk(layers, image, output_of):
        pass
    return sized


def _gates(layers: Sequence[IntLayer]) -> set[str]:
    """The layers of one pixel on the way to a join, as in squeeze-and-excite.

    They are scheduled at their own speed. At the even pace, each would make the FIFO of the other
    branch a whole map longer.
    """
    joining: set[str] = set()
    for layer in reversed(layers):
        if len(layer.inputs) > 1 or layer.name in joining:
            joining.update(layer.inputs)
    return {
        each.name for each in layers if each.name in joining and each.output_shape[:2] == (1, 1)
    }


def _fifo_depth(beats: float) -> int:
    return ceil(beats) + _FIFO_MARGIN if beats > _FREE_BEATS + 1e-3 else 0
