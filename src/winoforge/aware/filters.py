"""The trained values of one weighted layer, and the integers that they round to.

A filter has no multiplier to rescale it, only a shift. So the step of its weights follows from the
scales of the layer's input and output, and all of these are trained together.
"""

from dataclasses import dataclass
from math import prod
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

from winoforge.ir.bundle import Arrays
from winoforge.ir.integer import IntLayer, IntNetwork
from winoforge.ir.windows import patches
from winoforge.ops.table import op_of
from winoforge.ops.weighted import bias_bits, weighted_op
from winoforge.quantize.calibration import Calibration

_TERMS = (0, 2)  # the axes of the weights that a filter sums over
_NEARLY_HALF = 0.49
_CLEARLY_BETTER = 0.8  # a new shift must leave at most this share of the squared error


@dataclass(frozen=True)
class Rounded:
    """Tensors. Weights are [tap][group][channel][filter], and the others [group][1][filter]."""

    wanted: Any  # the weights in integer steps, before rounding and clipping
    weights: Any
    bias: Any  # as the integer network stores it
    offset: Any  # what that bias adds, in output steps, if both zero points are taken off


class Filters:
    """Every variable is in units of its own usual size, so that one learning rate suits them all.

    A filter's mean output is trained in place of its bias. A weight that rounds the other way then
    leaves the mean where it was.
    """

    def __init__(self, layer: IntLayer, start: IntNetwork, calibration: Calibration) -> None:
        self.layer, arrays = layer, start.arrays[layer.name]
        self._shape, kind = arrays["weights"].shape, weighted_op(layer)
        assert kind
        groups = kind.groups(layer)
        grouped = (prod(layer.kernel), groups, -1, self._shape[3])
        self._by_filter, self._by_channel = (groups, 1, self._shape[3]), (groups, -1, 1)
        self._top = 1 << (layer.weight_bits - 1)
        before, after = (start.graph.scales[name] for name in (layer.inputs[0], layer.name))
        mean = calibration.tensors[layer.inputs[0]].mean / before
        window = patches(mean.reshape(1, *layer.input_shape), layer, 0).mean(axis=(0, 1, 2))
        self._mean_window = window.reshape(*grouped[:3], 1).astype(np.float32)

        # As near to the float weights as still rounds to the integers that it starts from.
        power, whole = 2.0 ** arrays["shift"].reshape(self._by_filter), arrays["weights"]
        whole = whole.reshape(grouped)
        floats = calibration.network.arrays[layer.name]["weights"].reshape(grouped)
        wanted = whole + np.clip(
            floats * before / after * power - whole, -_NEARLY_HALF, _NEARLY_HALF
        )
        sizes = np.maximum(np.sqrt(np.square(wanted).mean(axis=_TERMS)[:, None]), 1)
        self._weight_unit = (sizes / power).astype(np.float32)
        self._mean_unit = max(float(calibration.tensors[layer.name].samples.std()) / after, 1)
        bias = arrays["bias"].reshape(self._by_filter)
        bias = bias + layer.input_format.zero_point * whole.sum(axis=_TERMS)[:, None]
        means = bias / power - layer.output_format.zero_point - 0.5
        means += (self._mean_window * whole / power).sum(axis=_TERMS)[:, None]

        self._powers = tf.Variable(power, dtype=tf.float32, trainable=False)  # 2**shift
        self._weights = keras.Variable(wanted / sizes, dtype="float32")
        self._means = keras.Variable(means / self._mean_unit, dtype="float32")
        self._log_gains = keras.Variable(np.zeros(self._by_filter), dtype="float32")
        self.variables = [self._weights, self._means, self._log_gains]

    def rounded(self, before: Any, after: Any) -> Rounded:
        """`before` and `after` say how many times each input and output channel's step grew."""
        layer, powers = self.layer, self._powers
        gains = tf.exp(self._log_gains.value) / tf.reshape(after, self._by_filter)
        wanted = self._weights.value * (
            self._weight_unit * gains * powers * tf.reshape(before, self._by_channel)
        )
        weights = _straight_through(tf.round, tf.clip_by_value(wanted, -self._top, self._top - 1))
        offset = self._means.value * self._mean_unit * gains + 0.5
        offset -= self._mean_sums(weights / powers, before)
        zero_points = layer.output_format.zero_point * powers
        zero_points -= layer.input_format.zero_point * tf.reduce_sum(weights, _TERMS)[:, None]
        # The largest float that is still a bias of so many bits.
        most = np.floor(np.nextafter(np.float32(2.0 ** (bias_bits(layer) - 1)), np.float32(0)))
        bias = tf.clip_by_value(offset * powers + zero_points, -most - 1, most)
        bias = _straight_through(tf.round, bias)
        return Rounded(wanted, weights, bias, (bias - zero_points) / powers)

    def sums(self, rounded: Rounded, x: Any) -> Any:
        """Rounded down and clipped, these are the layer's outputs. Both are less their zero point.

        Dividing by a power of two loses nothing, so they are exact while they fit in 24 bits.
        """
        weights = tf.reshape(rounded.weights / self._powers, self._shape)
        arrays = {"weights": weights, "bias": tf.reshape(rounded.offset, [-1])}
        return op_of(self.layer).run_tensors(tf, self.layer, arrays, [x])

    def settle(self, rounded: Rounded, pull: Any) -> None:
        """Draws weights to their integers, or many would flip to and fro until the last step."""
        self._weights.assign_add(
            pull * tf.clip_by_value(rounded.weights - rounded.wanted, -0.5, 0.5)
        )

    def choose_shifts(self, rounded: Rounded) -> None:
        """Moves a filter's shift by one, where its weights have outgrown their bits or shrunk."""
        wanted, powers = rounded.wanted.numpy(), self._powers.numpy()

        def error(factor: float) -> NDArray[Any]:
            whole = np.clip(np.rint(wanted * factor), -self._top, self._top - 1)
            return np.asarray(np.square(whole / factor - wanted).sum(axis=_TERMS)[:, None])

        bar = _CLEARLY_BETTER * error(1)
        room = np.maximum(np.abs(rounded.bias.numpy()), powers) < 2.0 ** (bias_bits(self.layer) - 3)
        finer, coarser = (error(2) < bar) & room, (error(0.5) < bar) & (powers > 1)
        self._powers.assign(np.select([finer, coarser], [powers * 2, powers / 2], powers))

    def arrays(self, rounded: Rounded) -> Arrays:
        return {
            "weights": rounded.weights.numpy().reshape(self._shape).astype(np.int16),
            "bias": rounded.bias.numpy().ravel().astype(np.int64),
            "shift": np.rint(np.log2(self._powers.numpy())).ravel().astype(np.int64),
        }

    def _mean_sums(self, weights: Any, before: Any) -> Any:
        window = self._mean_window / tf.reshape(before, self._by_channel)
        return tf.reduce_sum(window * weights, _TERMS)[:, None]


def _straight_through(function: Any, x: Any) -> Any:
    """The function's value, with the gradient of x itself."""
    return tf.grad_pass_through(function)(x)
