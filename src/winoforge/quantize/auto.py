"""`bits: auto`: the narrowest widths that keep the validation accuracy."""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from math import prod, sqrt

import numpy as np

from winoforge.config.quantize import MAX_BITS, MIN_BITS, QuantizeSettings
from winoforge.data.store import Split
from winoforge.errors import WinoforgeError
from winoforge.ir.node import INPUT
from winoforge.network.lower import Lowered
from winoforge.quantize.calibration import Calibration
from winoforge.quantize.convert import convert
from winoforge.quantize.measure import fixed_classes, float_classes
from winoforge.quantize.ties import Group, scale_groups
from winoforge.quantize.widths import Widths, widths_for

# Keeping the narrowest of many trials favours the lucky ones, and the gate uses other images.
_STANDARD_ERRORS = 2


@dataclass(frozen=True)
class _Choice:
    """One width that is open: a layer's weights, or tensors that share theirs."""

    values: int
    layer: str | None = None
    tensors: Group = ()

    def applied(self, widths: Widths, bits: int) -> Widths:
        if self.layer is not None:
            return replace(widths, weights={**widths.weights, self.layer: bits})
        return replace(widths, activations=widths.activations | dict.fromkeys(self.tensors, bits))


def narrowest_widths(
    calibration: Calibration,
    validation: Split,
    settings: QuantizeSettings,
    progress: Callable[[str], None],
) -> Widths:
    """First one width for everything, then each on its own, those of the most values first."""
    network = calibration.network
    float_right = float_classes(network, validation) == validation.labels

    def passes(widths: Widths) -> bool:
        try:
            converted = convert(calibration, widths)
        except WinoforgeError:
            return False
        right = fixed_classes(converted, validation) == validation.labels
        lost, gained = np.sum(float_right & ~right), np.sum(right & ~float_right)
        drop = (lost - gained + _STANDARD_ERRORS * sqrt(lost + gained)) / len(validation)
        return bool(min(drop, 1) <= settings.max_accuracy_drop)

    def least_bits(with_bits: Callable[[int], Widths], enough: int) -> int:
        narrower = range(MIN_BITS, enough)
        return MIN_BITS + bisect_left(narrower, True, key=lambda bits: passes(with_bits(bits)))

    progress("choosing one width for all layers")
    uniform = least_bits(partial(widths_for, network.nodes, settings), MAX_BITS)
    widths = widths_for(network.nodes, settings, uniform)
    choices = sorted(_choices(network, settings), key=lambda choice: -choice.values)
    for number, choice in enumerate(choices, start=1):
        progress(f"narrowing width {number} of {len(choices)} from {uniform} bits")
        widths = choice.applied(widths, least_bits(partial(choice.applied, widths), uniform))
    return widths


def _choices(network: Lowered, settings: QuantizeSettings) -> Iterator[_Choice]:
    narrow, wide = (widths_for(network.nodes, settings, bits) for bits in (MIN_BITS, MAX_BITS))
    for name, bits in narrow.weights.items():
        if bits != wide.weights[name]:
            yield _Choice(network.arrays[name]["weights"].size, layer=name)
    shapes = {INPUT: network.input_shape} | {n.name: n.output_shape for n in network.nodes}
    for group in scale_groups(network.nodes):
        if narrow.activations[group[0]] != wide.activations[group[0]]:
            yield _Choice(sum(prod(shapes[name]) for name in group), tensors=group)
