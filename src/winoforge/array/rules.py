"""How each op becomes stages. An op that is not in `RULES` is refused.

A rule's `arrays` are empty before training, when only the structure is wanted.
"""

from dataclasses import replace
from math import prod

import numpy as np

from winoforge.array import views
from winoforge.array.errors import refusal
from winoforge.array.lowering import Lowering, Rule
from winoforge.array.resampling import bilinear, upsample
from winoforge.array.stage import Stage, Window
from winoforge.array.views import Map
from winoforge.ir.bundle import Arrays
from winoforge.ir.integer import IntLayer
from winoforge.ops.activation import fraction_bits
from winoforge.ops.add import offset
from winoforge.ops.pool import mean_offset
from winoforge.ops.table import op_of
from winoforge.ops.weighted import bias_bits, weighted_op
from winoforge.runtime.array.instructions import Join, Reduce
from winoforge.runtime.array.shape import MOST_POOLED

_JOIN, _TABLE, _POOL = 1, 2, 3  # the steps of a drain, in their order


def weighted(lowering: Lowering, layer: IntLayer, arrays: Arrays) -> Stage:
    kind = weighted_op(layer)
    assert kind
    if bias_bits(layer) > lowering.shape.sum_bits:
        raise refusal(
            layer.name,
            f"it sums {kind.terms(layer):,} products, which needs {bias_bits(layer)} bits, and the "
            f"array's sums have {lowering.shape.sum_bits}. Put a pool before it.",
        )
    return Stage(
        [layer.name],
        lowering.input(layer)[0],
        layer.output_shape[:2],
        layer.output_shape[2],
        replace(lowering.plain_setup, parameters=True, low=layer.low, high=layer.high),
        _window(layer),
        kind.groups(layer),
        arrays.get("weights"),
        pad=layer.input_format.zero_point,
        bias=arrays.get("bias"),
        shift=arrays.get("shift"),
    )


def add(lowering: Lowering, layer: IntLayer, arrays: Arrays) -> Stage:
    if lowering.parts(layer) > 1:  # a side holds only one field
        stage = lowering.summed(layer.name, [lowering.input(layer, index) for index in range(2)])
        stage.rescale(offset(layer))
        stage.setup = replace(stage.setup, low=layer.low, high=layer.high)
        return stage
    stages = [lowering.open_stage(layer, index, _JOIN) for index in range(2)]
    # The longer convolution hides the reading of the other input better.
    terms = [prod(s.window.kernel) * s.source.shape[2] // s.groups if s else 0 for s in stages]
    main = int(terms[1] > terms[0])
    side = lowering.side(layer, 1 - main)
    stage = lowering.fused(layer, _JOIN, main)
    stage.side = side
    stage.setup = replace(
        stage.setup, join=Join.ADD, offset=offset(layer), join_low=layer.low, join_high=layer.high
    )
    return stage


def multiply(lowering: Lowering, layer: IntLayer, arrays: Arrays) -> Stage:
    stage = lowering.copy(layer.name, lowering.input(layer)[0])
    stage.side, stage.reached = lowering.side(layer, 1), _POOL
    stage.setup = replace(
        stage.setup,
        parameters=True,
        join=Join.MULTIPLY,
        gain=int(arrays["gain"][0]) if arrays else 0,
        gain_shift=layer.input_format.bits - 1,
        first_zero=layer.input_formats[0].zero_point,
        side_zero=layer.input_formats[1].zero_point,
        low=layer.low,
        high=layer.high,
    )
    if arrays:
        stage.rescale(int(arrays["bias"][0]), int(arrays["shift"][0]))
    return stage


def lookup(lowering: Lowering, layer: IntLayer, arrays: Arrays) -> Stage:
    form, shape = layer.input_format, lowering.shape
    if form.bits <= 8 and lowering.parts(layer) == 1:
        stage = lowering.fused(layer, _TABLE)
        stage.setup = replace(stage.setup, use_table=True)
        if arrays:
            inputs = np.arange(256).astype(np.int8).clip(form.low, form.high).astype(np.int16)
            stage.table = op_of(layer).run_integer(layer, arrays, [inputs]).repeat(shape.lanes)
        return stage
    stage = lowering.fused(layer, _TABLE)
    stage.reached = _POOL
    stage.setup = replace(
        stage.setup,
        reduce=Reduce.CURVE,
        fraction=fraction_bits(layer),
        last_offset=-form.low,
        last_low=layer.low,
        last_high=layer.high,
    )
    if arrays:
        words = np.zeros((2 * len(arrays["base"]), shape.word_bytes // 4), "<i4")
        words[::2, 0], words[1::2, 0] = arrays["base"], arrays["slope"]
        stage.table = words.view(shape.dtype)
    return stage


def max_pool(lowering: Lowering, layer: IntLayer, arrays: Arrays) -> Stage:
    most = lowering.shape.sum_rows
    if prod(layer.kernel) > most:
        raise refusal(
            layer.name,
            f"its window has {prod(layer.kernel):,} cells, and this array pools at most {most:,} "
            "unless it pools the whole map. Use two smaller pools.",
        )
    return _pooled(lowering, layer, _window(layer))


def global_max_pool(lowering: Lowering, layer: IntLayer, arrays: Arrays) -> Stage:
    return _pooled(lowering, layer, Window(layer.input_shape[:2]))


def avg_pool(lowering: Lowering, layer: IntLayer, arrays: Arrays) -> Stage:
    stage = max_pool(lowering, layer, arrays)
    return _averaged(stage, layer, 0, layer.output_format.low, layer.output_format.high)


def global_avg_pool(lowering: Lowering, layer: IntLayer, arrays: Arrays) -> Stage:
    if (cells := prod(layer.input_shape[:2])) > MOST_POOLED:
        raise refusal(
            layer.name,
            f"it averages {cells:,} pixels, and the array at most {MOST_POOLED:,}. Put a smaller "
            "pool before it.",
        )
    stage = global_max_pool(lowering, layer, arrays)
    return _averaged(stage, layer, mean_offset(layer), layer.low, layer.high)


def concat(lowering: Lowering, layer: IntLayer, arrays: Arrays) -> Map:
    given = [lowering.input(layer, index) for index in range(len(layer.inputs))]
    return tuple(map(views.joined, zip(*given, strict=True)))


def crop(lowering: Lowering, layer: IntLayer, arrays: Arrays) -> Map:
    cut = layer.origin, layer.spacing, layer.output_shape
    return tuple(views.cropped(view, *cut) for view in lowering.input(layer))


def interleave(lowering: Lowering, layer: IntLayer, arrays: Arrays) -> Map:
    result, count = lowering.blank(layer.output_shape, lowering.parts(layer)), len(layer.inputs)
    for index in range(count):
        for view, blank in zip(lowering.input(layer, index), result, strict=True):
            lowering.close_into(lowering.copy(layer.name, view), (blank,), (index, 0), (count, 1))
    return result


RULES: dict[str, Rule] = {
    **dict.fromkeys(("conv", "grouped_conv", "depthwise", "dense"), weighted),
    "max_pool": max_pool,
    "avg_pool": avg_pool,
    "global_max_pool": global_max_pool,
    "global_avg_pool": global_avg_pool,
    "add": add,
    "multiply": multiply,
    "lookup": lookup,
    "concat": concat,
    "crop": crop,
    "interleave": interleave,
    "upsample": upsample,
    "bilinear": bilinear,
}


def _window(layer: IntLayer) -> Window:
    top, _, left, _ = layer.padding
    return Window(layer.kernel, layer.stride, layer.dilation, (-top, -left))


def _pooled(lowering: Lowering, layer: IntLayer, window: Window) -> Stage:
    stage, form = lowering.fused(layer, _POOL), layer.input_format
    stage.pool, stage.pooled = window, layer.output_shape[:2]
    stage.setup = replace(stage.setup, pad=form.zero_point if layer.pad_with_zeros else form.low)
    return stage


def _averaged(stage: Stage, layer: IntLayer, moved: int, low: int, high: int) -> Stage:
    stage.setup = replace(
        stage.setup,
        reduce=Reduce.MEAN,
        count_padding=layer.pad_with_zeros,
        fraction=layer.fraction_bits,
        last_offset=moved,
        last_low=low,
        last_high=high,
    )
    return stage
