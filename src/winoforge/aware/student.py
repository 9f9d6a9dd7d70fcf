"""The integer network in TensorFlow: the reference's values, with gradients that pass its rounding.

A tensor holds its integers less their zero point, so that padding is zero.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from winoforge.aware.filters import Filters, Rounded
from winoforge.aware.floats import ends_of, run_node, shaped
from winoforge.ir.integer import IntLayer, IntNetwork
from winoforge.ir.node import INPUT
from winoforge.ir.walk import walk
from winoforge.ops.op import Tensors
from winoforge.ops.table import op_of
from winoforge.quantize.calibration import Calibration
from winoforge.quantize.equalize import channel_ids
from winoforge.quantize.reference import run_layer
from winoforge.quantize.ties import scale_groups

_SCALE_RATE = 0.5  # of the learning rate, since a scale moves a whole tensor at once


class Student:
    """It starts as exactly `start`. Formats and limits stay, so that the logic does too."""

    def __init__(self, start: IntNetwork, calibration: Calibration) -> None:
        self._start, layers = start, start.graph.layers
        self._filters = {
            layer.name: Filters(layer, start, calibration) for layer in layers if layer.weight_bits
        }
        self.variables = [each for own in self._filters.values() for each in own.variables]
        self._log_growths: dict[str, Any] = {}
        pinned = _pinned(layers)
        for group in filter(pinned.isdisjoint, scale_groups(layers)):
            self.variables.append(keras.Variable(0.0, dtype="float32"))
            self._log_growths |= dict.fromkeys(group, self.variables[-1])
        # As in equalisation, a channel may have a step of its own, which its readers make up for.
        self._ids, fixed = channel_ids(calibration.network)
        fixed[np.concatenate([self._ids[name] for name in pinned])] = True
        self._channel_rates = np.where(fixed, 0, _SCALE_RATE).astype(np.float32)
        self._channel_logs = keras.Variable(np.zeros(len(fixed)), dtype="float32")
        self.variables.append(self._channel_logs)

    def rounded(self) -> dict[str, Rounded]:
        return {
            name: own.rounded(
                self._growths(own.layer.inputs[0], own.layer.input_shape[2]),
                self._growths(name, own.layer.output_shape[2]),
            )
            for name, own in self._filters.items()
        }

    def reals(self, rounded: dict[str, Rounded], codes: Any, names: Iterable[str]) -> Tensors:
        """The values that these tensors stand for, from the input's integers."""

        def compute(layer: IntLayer, inputs: list[Any]) -> Any:
            maps = shaped(layer, inputs)
            if own := self._filters.get(layer.name):
                return _saturated(layer, own.sums(rounded[layer.name], maps[0]))
            if op_of(layer).ties() == "scale":  # a sum of whole numbers needs no rounding
                return _clipped(layer, op_of(layer).run_tensors(tf, layer, {}, maps))
            return self._by_reference(layer, maps)

        graph = self._start.graph
        layers, _ = ends_of(graph.layers)
        given = tf.cast(codes, tf.float32) - graph.input_format.zero_point
        made = {INPUT: given} | {layer.name: x for layer, _, x in walk(layers, given, compute)}
        return {
            name: made[name] * (graph.scales[name] * self._growths(name, made[name].shape[3]))
            for name in names
        }

    def settle(self, rounded: dict[str, Rounded], pull: Any) -> None:
        for name, own in self._filters.items():
            own.settle(rounded[name], pull)

    def choose_shifts(self) -> None:
        for name, rounded in self.rounded().items():
            self._filters[name].choose_shifts(rounded)

    def network(self) -> IntNetwork:
        graph = self._start.graph
        scales = {name: scale * float(self._growth(name)) for name, scale in graph.scales.items()}
        arrays = {name: self._filters[name].arrays(own) for name, own in self.rounded().items()}
        graph = graph.model_copy(update={"scales": scales})
        return replace(self._start, graph=graph, arrays=self._start.arrays | arrays)

    def _growth(self, name: str) -> Any:
        """Of a tensor's scale, since the start."""
        variable = self._log_growths.get(name)
        return 1.0 if variable is None else tf.exp(_SCALE_RATE * variable.value)

    def _growths(self, name: str, channels: int) -> Any:
        """Of each channel's step. Behind a flattening, the channels repeat."""
        ids = np.resize(self._ids[name], channels)
        logs = self._channel_rates[ids] * tf.gather(self._channel_logs.value, ids)
        return tf.exp(logs) * self._growth(name)

    def _by_reference(self, layer: IntLayer, maps: Sequence[Any]) -> Any:
        """The reference gives the values, and the op's float meaning their gradients."""
        scales, zero = self._start.graph.scales, layer.output_format.zero_point

        def exact(*given: Any) -> Any:
            pairs = zip(given, layer.input_formats, strict=True)
            codes = [x + form.zero_point for x, form in pairs]
            made = run_layer(layer, self._start.arrays.get(layer.name, {}), codes)
            return np.subtract(made, zero, dtype=np.float32)

        if op_of(layer).ties() == "nothing":
            reals = [x * scales[name] for x, name in zip(maps, layer.inputs, strict=True)]
            smooth = run_node(layer, {}, reals) / scales[layer.name]
        else:
            smooth = op_of(layer).run_tensors(tf, layer, {}, maps) * 2.0**layer.fraction_bits

        def with_gradient(x: Any) -> Any:
            values = tf.numpy_function(exact, maps, tf.float32, stateful=False)
            inside = tf.equal(x, tf.clip_by_value(x, layer.low - zero, layer.high - zero))
            return tf.ensure_shape(values, x.shape), lambda slope: tf.where(inside, slope, 0.0)

        maps = [tf.stop_gradient(x) for x in maps]
        return tf.custom_gradient(with_gradient)(smooth)


def _saturated(layer: IntLayer, sums: Any) -> Any:
    """`sums` include the half that makes rounding down into rounding to nearest."""
    return tf.grad_pass_through(tf.floor)(_clipped(layer, sums, 0.5))


def _clipped(layer: IntLayer, sums: Any, extra: float = 0.0) -> Any:
    """TensorFlow's own gradient of a clip takes twice as many passes over the tensor."""
    low, high = (end - layer.output_format.zero_point + extra for end in (layer.low, layer.high))

    def with_gradient(x: Any) -> Any:
        clipped = tf.raw_ops.ClipByValue(t=x, clip_value_min=low, clip_value_max=high)
        inside = tf.equal(x, clipped)
        return clipped, lambda slope: slope * tf.cast(inside, tf.float32)

    return tf.custom_gradient(with_gradient)(sums)


def _pinned(layers: Sequence[IntLayer]) -> set[str]:
    """The tensors whose scale is built into the host, a table or a limit."""
    pinned = {INPUT}
    for layer in layers:
        if not layer.weight_bits and op_of(layer).ties() == "nothing":
            pinned.update((layer.name, *layer.inputs))
        if layer.activation == "relu6" or op_of(layer).gathers_outputs:
            pinned.add(layer.name)
    return pinned
