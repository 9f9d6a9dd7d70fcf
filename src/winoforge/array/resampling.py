"""The rules for upsampling: stages that each write every so many pixels of the result."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np

from winoforge.array.lowering import Lowering
from winoforge.array.stage import Stage
from winoforge.array.views import Map
from winoforge.ir.bundle import Arrays
from winoforge.ir.integer import IntLayer
from winoforge.ops import bilinear as interpolation


class _Run(NamedTuple):
    """Pixels along one axis that are evenly spaced in both the input and the result."""

    source: int
    source_step: int
    target: int
    target_step: int
    pixels: int


def upsample(lowering: Lowering, layer: IntLayer, arrays: Arrays) -> Map:
    result = lowering.blank(layer.output_shape, lowering.parts(layer))
    axes = [_repeats(layer.input_shape[axis], layer.output_shape[axis]) for axis in range(2)]
    for view, blank in zip(lowering.input(layer), result, strict=True):
        for rows, columns in product(*axes):
            _close(lowering, lowering.copy(layer.name, view), (blank,), rows, columns)
    return result


def bilinear(lowering: Lowering, layer: IntLayer, arrays: Arrays) -> Map:
    result = lowering.blank(layer.output_shape, lowering.parts(layer))
    axis, bits = interpolation.axis_of(layer), interpolation.fraction_bits(layer)
    newer, shares = interpolation.places(layer)[0], interpolation.shares(layer)
    whole = _Run(0, 1, 0, 1, layer.output_shape[1 - axis])
    for share in np.unique(shares).tolist():
        (targets,) = np.nonzero(shares == share)
        taps = (share, (1 << bits) - share) if share else (1,)
        for run in _evenly_spaced((newer[targets] - bool(share)).tolist(), targets.tolist()):
            stage = lowering.summed(layer.name, [lowering.input(layer)], taps, axis)
            if share:
                stage.rescale(1 << (bits - 1), bits)
            _close(lowering, stage, result, *((whole, run) if axis else (run, whole)))
    return result


def _repeats(given: int, made: int) -> list[_Run]:
    factor = made // given
    if factor <= given:
        return [_Run(0, 1, phase, factor, given) for phase in range(factor)]
    return [_Run(index, 0, index * factor, 1, factor) for index in range(given)]


def _evenly_spaced(sources: list[int], targets: list[int]) -> Iterator[_Run]:
    run = _Run(sources[0], 0, targets[0], 1, 1)
    for source, target in zip(sources[1:], targets[1:], strict=True):
        if run.pixels == 1:
            run = run._replace(source_step=source - run.source, target_step=target - run.target)
        if (source, target) == (
            run.source + run.pixels * run.source_step,
            run.target + run.pixels * run.target_step,
        ):
            run = run._replace(pixels=run.pixels + 1)
        else:
            yield run
            run = _Run(source, 0, target, 1, 1)
    yield run


def _close(lowering: Lowering, stage: Stage, result: Map, rows: _Run, columns: _Run) -> None:
    stride, origin = (rows.source_step, columns.source_step), (rows.source, columns.source)
    stage.window = replace(stage.window, stride=stride, origin=origin)
    stage.size = rows.pixels, columns.pixels
    spacing = rows.target_step, columns.target_step
    lowering.close_into(stage, result, (rows.target, columns.target), spacing)
