"""The rules for upsampling: stages that each write every so many pixels of the result."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np

from winoforge.array.lowering import Lowering
from winoforge.array.stage import Stage, Window
from winoforge.array.views import View
from winoforge.ir.bundle import Arrays
from winoforge.ir.geometry import ceil_div
from winoforge.ir.integer import IntLayer
from winoforge.ops import bilinear as interpolation


class _Run(NamedTuple):
    """Pixels along one axis that are evenly spaced in both the input and the result."""

    source: int
    source_step: int
    target: int
    target_step: int
    pixels: int


def upsample(lowering: Lowering, layer: IntLayer, arrays: Arrays) -> View:
    result = lowering.blank(layer.output_shape)
    axes = [_repeats(layer.input_shape[axis], layer.output_shape[axis]) for axis in range(2)]
    for rows, columns in product(*axes):
        _close(lowering, _copy(lowering, layer, rows, columns), result, rows, columns)
    return result


def bilinear(lowering: Lowering, layer: IntLayer, arrays: Arrays) -> View:
    result, axis = lowering.blank(layer.output_shape), interpolation.axis_of(layer)
    newer, shares = interpolation.places(layer)[0], interpolation.shares(layer)
    whole = _Run(0, 1, 0, 1, layer.output_shape[1 - axis])
    for share in np.unique(shares).tolist():
        (targets,) = np.nonzero(shares == share)
        for run in _evenly_spaced((newer[targets] - bool(share)).tolist(), targets.tolist()):
            rows, columns = (whole, run) if axis else (run, whole)
            stage = _copy(lowering, layer, rows, columns)
            if share:
                _blend(stage, axis, share, interpolation.fraction_bits(layer), lowering)
            _close(lowering, stage, result, rows, columns)
    return result


def _blend(stage: Stage, axis: int, share: int, bits: int, lowering: Lowering) -> None:
    """Two taps along the axis. A weight too large for a field is split over repeats of its tap."""
    shares = np.array([[share], [(1 << bits) - share]])
    repeats = ceil_div(int(shares.max()), lowering.plain_setup.high)
    taps = (shares + np.arange(repeats)) // repeats
    kernel, dilation = ((repeats, 2), (0, 1)) if axis else ((2, repeats), (1, 0))
    stage.window = replace(stage.window, kernel=kernel, dilation=dilation)
    stage.weights = np.tile((taps.T if axis else taps)[..., None, None], (stage.filters, 1))
    stage.bias, stage.shift = np.full(stage.filters, 1 << (bits - 1)), np.full(stage.filters, bits)
    stage.setup = replace(stage.setup, parameters=True)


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


def _copy(lowering: Lowering, layer: IntLayer, rows: _Run, columns: _Run) -> Stage:
    stride, origin = (rows.source_step, columns.source_step), (rows.source, columns.source)
    size = rows.pixels, columns.pixels
    return lowering.copy(
        layer.name, lowering.view(layer), size, Window(stride=stride, origin=origin)
    )


def _close(lowering: Lowering, stage: Stage, result: View, rows: _Run, columns: _Run) -> None:
    spacing = rows.target_step, columns.target_step
    lowering.close_into(stage, result, (rows.target, columns.target), spacing)
