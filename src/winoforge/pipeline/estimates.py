"""Step 4: what the pipeline takes of each family and board, and how fast it is there.

DSPs and block RAMs are worked out; logic is rough.
"""

from collections.abc import Sequence
from math import lcm

from winoforge.config.board import Board, clock_mhz
from winoforge.config.hardware import HardwareSettings
from winoforge.families.family import Family
from winoforge.families.resources import Memory, Resources, total
from winoforge.families.table import FAMILIES
from winoforge.kernels.design import Design
from winoforge.kernels.logic import Logic
from winoforge.ops.table import op_of
from winoforge.pipeline.choice import Slowed
from winoforge.pipeline.latency import latency
from winoforge.pipeline.layout import Link, Pipeline
from winoforge.pipeline.model import BoardFit, LayerPlan, Plan
from winoforge.pipeline.ultra_ram import moved


def estimated(
    pipeline: Pipeline, slowed: Slowed, hardware: HardwareSettings, boards: Sequence[Board]
) -> Plan:
    entering: dict[str | None, list[Link]] = {}
    for link in pipeline.links:
        entering.setdefault(link.sink, []).append(link)
    intervals = {name: ii for name, (ii, _) in slowed.items()}
    layers = [
        _layer_plan(design, intervals.get(design.layer.name, 1), entering[design.id])
        for design in pipeline.designs
    ]
    resources = {name: total(layer.resources[name] for layer in layers) for name in FAMILIES}
    return Plan(
        cycles_per_image=pipeline.cycles_per_image,
        latency_cycles=latency(pipeline.designs, pipeline.links),
        multipliers=pipeline.multipliers,
        macs=sum(layer.macs for layer in layers),
        bottleneck=max(layers, key=lambda layer: (layer.cycles, layer.multipliers)).name,
        fifo_bits=sum(link.bits * link.depth for link in pipeline.links),
        resources=resources,
        boards={
            board.name: _fit(resources[board.family], pipeline, board, hardware) for board in boards
        },
        input=pipeline.input,
        output=pipeline.output,
        layers=tuple(layers),
        links=pipeline.links,
    )


def available(board: Board) -> Resources:
    capacity, reserved = board.capacity.model_dump(), board.reserved.model_dump()
    return Resources(**{name: capacity[name] - reserved[name] for name in capacity})


def _fit(rtl: Resources, pipeline: Pipeline, board: Board, hardware: HardwareSettings) -> BoardFit:
    family, room, mhz = FAMILIES[board.family], available(board), clock_mhz(board, hardware)
    cpp = hardware.engine == "hls" and family.takes_cpp
    used = _as_built(rtl, pipeline, family) if cpp else rtl
    ultra = moved(pipeline, family, cpp, used.bram - room.bram, board.uram)
    return BoardFit(
        clock_mhz=mhz,
        images_per_second=mhz * 1e6 / pipeline.cycles_per_image,
        used=used.model_copy(update={"bram": used.bram - ultra.freed}),
        available=room,
        uram=ultra.blocks,
        uram_depth=ultra.depth,
    )


def _as_built(rtl: Resources, pipeline: Pipeline, family: Family) -> Resources:
    """The C++ engine lays its buffers out differently."""
    more = sum(
        design.kernel.blocks(design.buffer_rows, family, cpp=True)
        - design.kernel.blocks(design.buffer_rows, family)
        for design in pipeline.designs
    )
    return rtl.model_copy(update={"bram": rtl.bram + more})


def _layer_plan(design: Design, ii: int, entering: Sequence[Link]) -> LayerPlan:
    kernel, layer = design.kernel, design.layer
    logic, memories = _logic(design), kernel.memories(design.buffer_rows)
    return LayerPlan(
        name=layer.name,
        id=design.id,
        op=layer.op,
        algorithm=kernel.name,
        macs=op_of(layer).node_macs(layer),
        multipliers=kernel.multipliers,
        ii=ii,
        cycles=design.cycles,
        steps=kernel.compute_steps,
        loop_order=tuple(name for name, turns in kernel.loops.items() if turns > 1),
        fifo_depth=max(link.depth for link in entering),
        resources={
            name: total(
                [
                    logic.resources(memories, kernel.multipliers, family),
                    *(_fifo(link, family) for link in entering if link.depth),
                ]
            )
            for name, family in FAMILIES.items()
        },
        design=design,
    )


def _logic(design: Design) -> Logic:
    """The kernel's, and that of the adapters between its lanes and its ports'."""
    kernel, layer = design.kernel, design.layer
    logic = kernel.logic()
    ports = [(lanes, kernel.input_lanes, layer.input_format) for lanes in design.input_lanes]
    ports.append((kernel.output_lanes, design.output_lanes, layer.output_format))
    for given, taken, form in ports:
        if given != taken:
            bits = lcm(given, taken) * form.bits
            logic.registers += 1.5 * bits
            logic.mux_bits += bits - taken * form.bits
            logic.control(10)
    return logic


def _fifo(link: Link, family: Family) -> Resources:
    logic = Logic()
    logic.control(5 * link.depth.bit_length() + 5)
    return logic.resources([Memory("buffers", link.bits, link.depth)], 0, family)
