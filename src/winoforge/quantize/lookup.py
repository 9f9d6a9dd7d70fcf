"""The table of an activation function that is a layer of its own."""

import numpy as np

from winoforge.ir.bundle import Arrays
from winoforge.ir.integer import IntLayer
from winoforge.network.evaluate import activate


def fit_lookup(layer: IntLayer, input_scale: float, output_scale: float) -> Arrays:
    source, target = layer.input_format, layer.output_format
    knots = np.arange(source.low, source.high + 2, 1 << layer.fraction_bits)
    # ReLU6 bends between two knots, so the layer's `high` makes that corner instead of the table.
    curve = (
        layer.model_copy(update={"activation": "relu"}) if layer.activation == "relu6" else layer
    )
    values = activate(curve, (knots - source.zero_point) * input_scale)
    codes = np.rint(values / output_scale) + target.zero_point
    base = np.clip(codes[:-1], target.low, target.high)
    steepest = (1 << target.bits) - 1 if layer.fraction_bits else 0
    slope = np.clip(codes[1:] - base, -steepest, steepest)
    return {"base": base.astype(np.int16), "slope": slope.astype(np.int32)}
