"""The `plan` task of an array: its logic, its program, and what the emulator makes of that."""

from collections.abc import Sequence
from dataclasses import replace
from math import floor

from winoforge.array.accounts import layer_work
from winoforge.array.compiler import compile_network, draft_program
from winoforge.array.errors import NotOnArray
from winoforge.array.estimates import resources
from winoforge.array.fields import field_bits
from winoforge.array.files import COMPILED, LOGIC
from winoforge.array.logic import Logic
from winoforge.array.model import ArrayPlan
from winoforge.array.sizing import check_settings, choose_shape, memory_of
from winoforge.array.timing import time_program
from winoforge.config.board import Board, clock_mhz
from winoforge.config.hardware import HardwareSettings
from winoforge.engines.identity import file_digest
from winoforge.families.table import FAMILIES
from winoforge.ir.geometry import Shape
from winoforge.ir.integer import IntLayer, IntNetwork
from winoforge.pipeline.budget import target_pace
from winoforge.pipeline.estimates import available
from winoforge.pipeline.model import BoardFit, Fullest
from winoforge.runner.job import Job
from winoforge.runtime.array.shape import ArrayShape

_WORTH_TELLING = 1.5  # how much faster `multipliers: max` must be


def rough_cycles(
    layers: Sequence[IntLayer],
    input_shape: Shape,
    hardware: HardwareSettings,
    boards: Sequence[Board],
) -> int:
    """It needs no weights, so it refuses before training what the array cannot run."""
    check_settings(hardware)
    shape = choose_shape(hardware, field_bits(layers), boards)
    return draft_program(layers, input_shape, {}, shape, memory_of(boards)).rough_cycles


def plan(job: Job) -> None:
    network = IntNetwork.load(job.inputs["network"])
    hardware = HardwareSettings.model_validate(job.params["hardware"])
    boards = [Board.model_validate(board) for board in job.params["boards"]]
    graph, memory = network.graph, memory_of(boards)
    shape = choose_shape(hardware, field_bits(graph.layers), boards)
    job.progress("compiling")
    compiled = compile_network(network, shape, memory)
    job.progress("emulating")
    program, timing = compiled.program, time_program(compiled.program, memory)
    _check_rate(timing.cycles, shape, hardware, boards)
    layers = layer_work(compiled, timing.cycles, timing.stored)
    image, result = (
        words * shape.word_bytes for words in (program.image_words, program.result_words)
    )
    rates = job.params["link_bytes_per_second"]
    made = ArrayPlan(
        reason=job.params["reason"],
        cycles_per_image=timing.cycles,
        latency_cycles=timing.cycles,
        multipliers=shape.multipliers,
        macs=sum(layer.macs for layer in layers),
        bottleneck=max(layers, key=lambda layer: layer.cycles).name,
        resources={name: resources(shape, family) for name, family in FAMILIES.items()},
        boards={
            board.name: BoardFit(
                clock_mhz=clock_mhz(board, hardware),
                images_per_second=clock_mhz(board, hardware) * 1e6 / timing.cycles,
                link_images_per_second=rates[board.name] and rates[board.name] / max(image, result),
                used=resources(shape, FAMILIES[board.family]),
                available=available(board),
            )
            for board in boards
        },
        fullest=_fullest(network, timing.cycles, hardware, boards),
        shape=shape,
        memory=memory,
        program_bytes=len(program.stored),
        memory_bytes=program.memory_bytes + image + result,
        layers=layers,
    )
    if made.reason:
        job.warn(
            f"no pipeline fits, so this is built as an array. {made.reason}. To say that you want "
            "that, set hardware.architecture: array."
        )
    job.output("build/plan.json").write_text(made.model_dump_json(indent=1) + "\n", "utf-8")
    job.output(LOGIC).write_text(Logic(shape=shape).model_dump_json(indent=1) + "\n", "utf-8")
    digest = file_digest(job.inputs["network"])
    replace(compiled, cycles=timing.cycles, network=digest).save(job.output(COMPILED))


def _check_rate(
    cycles: int, shape: ArrayShape, hardware: HardwareSettings, boards: Sequence[Board]
) -> None:
    if cycles > (target_pace(hardware, boards) or cycles):
        slowest = min(clock_mhz(board, hardware) for board in boards)
        raise NotOnArray(
            f"hardware.images_per_second: {hardware.images_per_second:g} is out of reach at "
            f"{slowest:g} MHz, since an array of {shape.multipliers} multipliers takes {cycles:,} "
            "cycles. The nearest setting that fits is hardware.images_per_second: "
            f"{floor(slowest * 1e8 / cycles) / 100:.2f}."
        )


def _fullest(
    network: IntNetwork, cycles: int, hardware: HardwareSettings, boards: Sequence[Board]
) -> Fullest | None:
    if hardware.multipliers or hardware.images_per_second or not boards:
        return None
    graph, fullest = network.graph, hardware.model_copy(update={"multipliers": "max"})
    shape = choose_shape(fullest, field_bits(graph.layers), boards)
    try:
        draft = draft_program(graph.layers, graph.input_shape, {}, shape, memory_of(boards))
    except NotOnArray:  # a wider array may have smaller memories
        return None
    if draft.rough_cycles * _WORTH_TELLING > cycles:
        return None
    return Fullest(multipliers=shape.multipliers, cycles_per_image=draft.rough_cycles)
