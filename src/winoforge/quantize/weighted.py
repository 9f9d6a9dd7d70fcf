"""The weights, biases and shifts of a convolution or a dense layer.

In this module a layer is a set of independent matrix products, [group][term][output]: one group for
each input channel of a depthwise layer, a grouped convolution's own, and a single one otherwise.
"""

from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from winoforge.ir.bundle import Arrays
from winoforge.ir.integer import Codes, IntLayer
from winoforge.ir.node import batch_size
from winoforge.ir.windows import patches
from winoforge.ops.table import op_of
from winoforge.ops.weighted import bias_bits, sum_bits
from winoforge.quantize.rounding import Reals, round_weights

_SAMPLED_WINDOWS = 8192
_SAMPLED_VALUES = 1 << 23


def fit_weighted(
    layer: IntLayer,
    arrays: Arrays,
    input_scale: float,
    output_scale: float,
    codes: Codes,
    float_mean: NDArray[Any],
) -> Arrays:
    """`codes` is the layer's input on the calibration images, as the integer network makes it.

    `float_mean` is the float network's mean input on the same images. The bias is corrected so that
    both networks' mean outputs agree, which undoes any drift in this layer and in those before it.
    """
    codes = codes.reshape(-1, *layer.input_shape)
    weights = _grouped(layer, arrays["weights"].astype(np.float64))
    mean = _mean_sums(layer, weights, float_mean, 0) + arrays["bias"].reshape(len(weights), -1)
    # Adding a half turns the shift's rounding down into rounding to nearest.
    centre = mean / output_scale + layer.output_format.zero_point + 0.5
    weights *= input_scale / output_scale

    # A shift of one more than just fits halves the step, and clips the largest weights.
    limit = _shift_limit(layer, centre)
    fitting = _largest_shift(np.abs(weights).max(axis=1), (1 << (layer.weight_bits - 1)) - 1)
    shifts = np.hstack([np.clip(fitting + more, 0, limit) for more in (0, 1)])
    both, variances = round_weights(
        np.tile(weights, 2) * 2.0 ** shifts[:, None],
        _sample_windows(layer, codes),
        layer.weight_bits,
    )
    finer_wins = np.greater(*np.hsplit(variances / 4.0**shifts, 2))
    shift = np.where(finer_wins, *reversed(np.hsplit(shifts, 2)))
    rounded = np.where(finer_wins[:, None], *reversed(np.dsplit(both, 2)))

    mean_codes = codes.mean(axis=0, dtype=np.float64)
    drift = _mean_sums(layer, rounded, mean_codes, layer.input_format.zero_point)
    # Only at a shift of 0 can a bias be too large, and then the output saturates on every input,
    # as it still does with the largest bias that fits.
    top = 1 << (bias_bits(layer) - 1)
    bias = np.clip(np.floor(centre * 2.0**shift - drift), -top, top - 1)
    return {
        "weights": _ungrouped(layer, rounded).astype(np.int16),
        "bias": bias.ravel().astype(np.int64),
        "shift": shift.ravel().astype(np.int64),
    }


def _shift_limit(layer: IntLayer, centre: Reals) -> Reals:
    """The largest shift at which the bias fits, however the weights are rounded."""
    room = (1 << (bias_bits(layer) - 1)) - (1 << (sum_bits(layer) - 2)) - 1
    return np.maximum(_largest_shift(np.maximum(np.abs(centre), 1), room), 0)


def _largest_shift(sizes: Reals, room: int) -> Reals:
    with np.errstate(divide="ignore"):
        return np.floor(np.log2(room / sizes))


def _grouped(layer: IntLayer, weights: Reals) -> Reals:
    return np.moveaxis(_by_group(layer, np.moveaxis(weights, 3, 0)), 0, 2)


def _ungrouped(layer: IntLayer, weights: Reals) -> Reals:
    by_tap = weights.reshape(len(weights), prod(layer.kernel), -1).swapaxes(0, 1)
    return by_tap.reshape(*layer.kernel, layer.input_shape[2], -1)


def _by_group(layer: IntLayer, windows: NDArray[Any]) -> NDArray[Any]:
    """From [n][kh][kw][cin] to [n][group][term]."""
    taps, terms = prod(layer.kernel), _terms(layer)
    split = windows.reshape(len(windows), taps, -1, terms // taps)
    return split.swapaxes(1, 2).reshape(len(windows), -1, terms)


def _terms(layer: IntLayer) -> int:
    return op_of(layer).terms(layer)


def _mean_sums(layer: IntLayer, weights: Reals, mean_map: NDArray[Any], pad_value: int) -> Reals:
    """Each output's sum of products, averaged over the output map."""
    windows = patches(mean_map.reshape(1, *layer.input_shape), layer, pad_value)
    mean_window = _by_group(layer, windows.mean(axis=(1, 2), dtype=np.float64))[0]
    return np.asarray(np.einsum("gt,gto->go", mean_window, weights))


def _sample_windows(layer: IntLayer, codes: Codes) -> Codes:
    """[sample][group][term], drawn evenly from all the images."""
    values = prod(layer.kernel) * layer.input_shape[2]
    wanted = min(_SAMPLED_WINDOWS, _SAMPLED_VALUES // values)
    share = min(wanted / (len(codes) * prod(layer.output_shape[:2])), 1)
    random = np.random.default_rng(0)
    size = batch_size([layer])
    samples = []
    for start in range(0, len(codes), size):
        windows = patches(codes[start : start + size], layer, layer.input_format.zero_point)
        count = prod(windows.shape[:3])
        chosen = random.choice(count, max(round(count * share), 1), replace=False)
        samples.append(windows[np.unravel_index(chosen, windows.shape[:3])])
    return _by_group(layer, np.concatenate(samples))
