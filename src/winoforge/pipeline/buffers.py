"""Line buffers and FIFOs, sized from a schedule and not from a simulation.

Every stage is given an even pace at which it finishes an image a period, starting as soon as its
inputs allow. Each buffer gets the most that it holds under that schedule. Real stages only ever run
earlier than scheduled, so the pipeline keeps the pace and cannot deadlock.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from math import ceil, lcm, prod

import numpy as np

from winoforge.network.graph import INPUT
from winoforge.pipeline.design import Design
from winoforge.pipeline.flow import Floats, Flow, backlog, latest
from winoforge.pipeline.stages import WINDOWED, Stages, ceil_div
from winoforge.pipeline.winograd import WINOGRAD

# Cycles, each at least what the kernels take.
_HANDOVER = 4  # through a FIFO and into a line buffer
_WINDOW_LATENCY = 6
_STREAM_LATENCY = 8  # product, accumulator, requantiser and skid buffer
_TRANSFORM_LATENCY = 44  # all of Winograd's transforms and buffers

# A beat waits in the producer's skid buffer for nothing. Past that a FIFO is needed, with room for
# the two cycles that a beat takes to cross it.
_FREE_BEATS = 1
_FIFO_MARGIN = 2


@dataclass(frozen=True)
class Buffers:
    rows: int
    fifo_depths: tuple[int, ...]  # by input


def size_buffers(designs: Mapping[str, Design], period: int) -> dict[str, Buffers]:
    """`designs` is by layer name, each after its inputs."""
    first = next(iter(designs.values()))
    flows = {INPUT: Flow.of_bursts([0], period, first.input_values[0], period)}
    sized = {}
    for name, design in designs.items():
        given = [flows[source] for source in design.layer.inputs]
        if design.algorithm == "fused":
            flows[name], sized[name] = given[0], Buffers(0, (0,))
            continue
        stages = Stages.of(design)
        if design.algorithm in WINDOWED:
            taken = given[0].limited(stages.steps["write"])
            rows, made = _schedule_window(design, taken)
        else:
            rows, (taken, made) = 0, _schedule_stream(design, given)
        if design.output_lanes != stages.output_lanes:
            group = lcm(design.output_lanes, stages.output_lanes)
            made = made.gathered(group / design.output_values).delayed(
                group / design.output_lanes + 2
            )
        depths = (
            _fifo_depth(backlog(flow, taken) * values / lanes)
            for flow, values, lanes in zip(
                given, design.input_values, design.input_lanes, strict=True
            )
        )
        flows[name], sized[name] = made, Buffers(rows, tuple(depths))
    return sized


def _fifo_depth(beats: float) -> int:
    return ceil(beats) + _FIFO_MARGIN if beats > _FREE_BEATS + 1e-3 else 0


def _latency(stages: Stages) -> int:
    layer, unroll = stages.layer, stages.unroll
    tree = (unroll.rows * unroll.columns * unroll.channels).bit_length()
    divider = layer.input_format.bits if layer.op.endswith("avg_pool") else 0
    window = _WINDOW_LATENCY if stages.algorithm in WINDOWED else 0
    transforms = _TRANSFORM_LATENCY if stages.algorithm in WINOGRAD else 0
    return window + tree + divider + transforms + _STREAM_LATENCY


def _schedule_stream(design: Design, given: list[Flow]) -> tuple[Flow, Flow]:
    """When a layer with no line buffer takes its inputs, and when it gives its output."""
    stages = Stages.of(design)
    area = prod(design.layer.input_shape[:2])
    ready = []
    for flow, values, lanes in zip(given, design.input_values, design.input_lanes, strict=True):
        group = lcm(lanes, stages.input_lanes)
        pixel = 1 / area if design.algorithm == "concat" else 0
        waits = pixel + (group - stages.input_lanes) / values
        ready.append(flow.gathered(waits).delayed(_HANDOVER))
    start = latest(ready).limited(stages.compute_steps)
    made = start.delayed(_latency(stages))
    if design.algorithm == "global_pool":
        first = 1 / design.output_values
        shares = np.unique(np.clip([first, *(1 - (1 - made.shares) * area)], first, 1))
        made = Flow(shares, made.time_of(1 - (1 - shares) / area), made.period)
    # A lone input only queues when it comes faster than the stage takes it.
    return given[0].limited(stages.compute_steps) if len(given) == 1 else start, made


def _schedule_window(design: Design, written: Flow) -> tuple[int, Flow]:
    """The rows that a line buffer needs, and when the layer gives its output."""
    stages, layer = Stages.of(design), design.layer
    window, height, period = stages.window, layer.input_shape[0], written.period
    values = design.input_values[0]
    group = lcm(design.input_lanes[0], stages.input_lanes)
    edges = np.arange(height + 1) * (values // height)
    row_starts = written.time_of((edges[:-1] + 1) / values)
    row_ends = written.time_of(np.ceil(edges[1:] / group) * group / values)
    row_ends = row_ends + group / stages.input_lanes + _HANDOVER

    count = window.positions[0]
    tops = np.arange(count) * window.stride[0] - layer.padding[0]
    needed = np.clip(tops + window.extent[0], 1, height)
    freed = np.array([0, *np.clip(tops[1:], 0, height), height])
    slot, latency = period / count, _latency(stages)
    starts = np.arange(count) * slot
    starts += np.max(row_ends[needed - 1] - starts)

    def rows_held(length: float) -> int:
        releases = starts + length + latency
        images = np.floor((row_starts - releases[0]) / period)
        done = np.searchsorted(releases, row_starts - images * period, side="right")
        held = int(np.max(np.arange(1, height + 1) - images * height - freed[done]))
        return ceil_div(max(held, window.extent[0]), window.taps[0]) * window.taps[0]

    if stages.algorithm in WINOGRAD:
        return rows_held(slot), _raster_flow(stages, starts + latency, period)
    # A layer with time in hand can finish each row a little early, which may spare a buffer row.
    brisk = max(stages.compute_steps / count, slot - 2 * latency - group / stages.input_lanes)
    length = min(slot, brisk, key=rows_held)
    made = Flow.of_bursts(starts + latency, length, design.output_values // count, period)
    return rows_held(length), made


def _raster_flow(stages: Stages, starts: Floats, period: int) -> Flow:
    """A row of tiles leaves while the next is computed, two tiles behind its input."""
    (count, across), side = stages.window.positions, stages.output_tile
    (height, width), filters = stages.output_map, stages.layer.output_shape[2]
    slot = period / count
    values = np.minimum(height - np.arange(count) * side, side) * width * filters
    cropped = (across * side * side * filters - values) / stages.output_lanes
    return Flow.of_bursts(starts + slot + 2 * slot / across, slot - cropped, values, period)
