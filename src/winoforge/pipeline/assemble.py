"""From each layer's stages to a whole plan: ports, buffers, links and totals."""

from collections.abc import Mapping, Sequence

from winoforge.config.board import Board, clock_mhz
from winoforge.config.hardware import HardwareSettings
from winoforge.families.resources import Resources
from winoforge.network.graph import INPUT
from winoforge.pipeline.buffers import Buffers, size_buffers
from winoforge.pipeline.design import Design
from winoforge.pipeline.estimate import FAMILIES, design_resources, link_resources, total
from winoforge.pipeline.identifiers import layer_ids
from winoforge.pipeline.layout import Link, Port
from winoforge.pipeline.model import BoardFit, LayerPlan, Plan
from winoforge.pipeline.options import to_design
from winoforge.pipeline.stages import Stages, design_cycles


def assemble(
    balanced: Mapping[str, Stages],
    slowed: Mapping[str, tuple[int, Stages]],
    hardware: HardwareSettings,
    boards: Sequence[Board],
) -> Plan:
    """`slowed` holds the II and the stages of each layer that a schedule takes multipliers from.

    Streams keep the widths, and buffers at least the sizes, that they have when every II is 1.
    So changing one layer's II leaves every other layer as it was.
    """
    lanes = {name: stages.output_lanes for name, stages in balanced.items()}
    lanes[INPUT] = max(s.input_lanes for s in balanced.values() if INPUT in s.layer.inputs)
    designs = _designs(balanced, lanes)
    sizings = [_buffers(designs)]
    if slowed:
        designs = _designs({**balanced, **{name: s for name, (_, s) in slowed.items()}}, lanes)
        sizings.append(_buffers(designs))

    layers, links = [], []
    for name, design in designs.items():
        own = sizings[-1:] if name in slowed else sizings  # rows come in banks of its own height
        design = design.model_copy(update={"buffer_rows": max(each[name].rows for each in own)})
        entering = [
            Link(
                source=None if source == INPUT else designs[source].id,
                sink=design.id,
                port=port,
                bits=design.input_bits[port],
                depth=max(each[name].fifo_depths[port] for each in sizings),
            )
            for port, source in enumerate(design.layer.inputs)
        ]
        links += entering
        layers.append(_layer_plan(design, slowed[name][0] if name in slowed else 1, entering))

    first, last = layers[0].design, layers[-1].design
    links.append(Link(source=last.id, sink=None, port=0, bits=last.output_bits, depth=0))
    slowest = max(layers, key=lambda layer: (layer.cycles, layer.multipliers))
    resources = {family: total(layer.resources[family] for layer in layers) for family in FAMILIES}
    return Plan(
        cycles_per_image=slowest.cycles,
        multipliers=sum(layer.multipliers for layer in layers),
        macs=sum(layer.macs for layer in layers),
        bottleneck=slowest.name,
        fifo_bits=sum(link.bits * link.depth for link in links),
        resources=resources,
        boards={
            board.name: BoardFit(
                clock_mhz=clock_mhz(board, hardware),
                images_per_second=clock_mhz(board, hardware) * 1e6 / slowest.cycles,
                used=resources[board.family],
                available=available(board),
            )
            for board in boards
        },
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
        layers=tuple(layers),
        links=tuple(links),
    )


def available(board: Board) -> Resources:
    capacity, reserved = board.capacity.model_dump(), board.reserved.model_dump()
    return Resources(**{name: capacity[name] - reserved[name] for name in capacity})


def _designs(chosen: Mapping[str, Stages], lanes: Mapping[str, int]) -> dict[str, Design]:
    ids = layer_ids(chosen)
    return {
        name: to_design(ids[name], stages).model_copy(
            update={
                "input_lanes": tuple(lanes[source] for source in stages.layer.inputs),
                "output_lanes": lanes[name],
            }
        )
        for name, stages in chosen.items()
    }


def _buffers(designs: Mapping[str, Design]) -> dict[str, Buffers]:
    return size_buffers(designs, max(map(design_cycles, designs.values())))


def _layer_plan(design: Design, ii: int, entering: Sequence[Link]) -> LayerPlan:
    stages = Stages.of(design)
    return LayerPlan(
        name=design.layer.name,
        id=design.id,
        op=design.layer.op,
        algorithm=design.algorithm,
        macs=design.layer.macs,
        multipliers=stages.multipliers,
        ii=ii,
        cycles=design_cycles(design),
        steps=stages.compute_steps,
        loop_order=stages.loop_order,
        fifo_depth=max(link.depth for link in entering),
        resources={
            family: total(
                [design_resources(design, family), *(link_resources(k, family) for k in entering)]
            )
            for family in FAMILIES
        },
        design=design,
    )
