"""From an integer network to a program."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import prod

import numpy as np

from winoforge.array.chunks import Chunks, choose_chunks
from winoforge.array.compiled import Compiled, LayerWork, Section
from winoforge.array.errors import NotOnArray, refusal
from winoforge.array.lowering import Lowered, Lowering
from winoforge.array.placement import Placement, place
from winoforge.array.rules import RULES
from winoforge.array.schedule import Scheduler
from winoforge.config.memory import Memory
from winoforge.ir.bundle import Arrays
from winoforge.ir.geometry import Shape
from winoforge.ir.integer import IntLayer, IntNetwork
from winoforge.ops.table import op_of
from winoforge.pipeline.identifiers import layer_ids
from winoforge.runtime.array.builder import Builder
from winoforge.runtime.array.instructions import COUNTER_BITS, Waits
from winoforge.runtime.array.shape import ArrayShape


@dataclass(frozen=True)
class Draft:
    """All that is decided about a program, before any instruction is written."""

    lowered: Lowered
    placement: Placement
    chunks: list[Chunks]  # for each stage

    @property
    def rough_cycles(self) -> int:
        return round(sum(chunks.cycles for chunks in self.chunks))


def draft_program(
    layers: Sequence[IntLayer],
    input_shape: Shape,
    arrays: Mapping[str, Arrays],
    shape: ArrayShape,
    memory: Memory,
) -> Draft:
    """Without `arrays`, it shows before training whether the array can run the network."""
    lowered = Lowering(shape, layers, input_shape).run(layers, arrays, RULES)
    placement = place(lowered, shape)
    weights = sum(
        prod(stage.window.kernel) * stage.source.shape[2] * stage.filters // stage.groups
        for stage in lowered.stages
    )
    maps = placement.scratch_words + placement.result_words + lowered.image.words
    _check_size(weights * shape.field_bits // 8 + maps * shape.word_bytes, memory)
    chunks = [
        choose_chunks(stage, shape, memory, words)
        for stage, words in zip(lowered.stages, placement.staging_words, strict=True)
    ]
    return Draft(lowered, placement, chunks)


def compile_network(network: IntNetwork, shape: ArrayShape, memory: Memory) -> Compiled:
    graph = network.graph
    draft = draft_program(graph.layers, graph.input_shape, network.arrays, shape, memory)
    lowered, placement = draft.lowered, draft.placement
    builder = Builder(shape, lowered.image.words, placement.result_words, placement.scratch_words)
    scheduler, sections = Scheduler(builder), []
    for stage, chunks in zip(lowered.stages, draft.chunks, strict=True):
        scheduler.schedule(stage, chunks)
        if (len(builder.instructions) + 1) * shape.instruction_words >> COUNTER_BITS:
            raise refusal(
                stage.layers[0],
                "by here the program is longer than this array can run. Give it more "
                "hardware.multipliers, or use smaller images.",
            )
        sections.append(
            Section(
                layers=tuple(stage.layers),
                method=chunks.method.name,
                space=stage.destination.buffers[0].space,
                instructions=len(builder.instructions),
                stored=Waits(*builder.counts).stored,
            )
        )
    try:
        program = builder.finish()
    except OverflowError as error:
        raise NotOnArray(
            f"A padding, stride or map is too large for the array's instructions: {error}."
        ) from error
    maps = (program.image_words + program.result_words) * shape.word_bytes
    _check_size(program.memory_bytes + maps, memory)
    picks, layers = lowered.picks().astype(np.int32), _described(graph.layers, sections)
    return Compiled(program, picks, memory, tuple(sections), layers)


def _described(layers: Sequence[IntLayer], sections: Sequence[Section]) -> tuple[LayerWork, ...]:
    hosts = {name: each.layers[0] for each in sections for name in each.layers[1:]}
    methods = dict.fromkeys(hosts, "fused") | {each.layers[0]: each.method for each in sections}
    ids = layer_ids(layer.name for layer in layers)
    return tuple(
        LayerWork(
            name=layer.name,
            id=ids[layer.name],
            op=layer.op,
            algorithm=methods.get(layer.name, "view"),
            fused_into=hosts.get(layer.name),
            macs=op_of(layer).node_macs(layer),
        )
        for layer in layers
    )


def _check_size(size: int, memory: Memory) -> None:
    if size > memory.megabytes << 20:
        raise NotOnArray(
            f"The network's weights and maps take {size / 2**20:,.1f} MB, and the board's memory "
            f"has {memory.megabytes:,} MB for them. Use fewer bits, a smaller network or another "
            "board."
        )
