"""`bits: auto`: the narrowest widths that keep the validation accuracy."""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from math import ceil, prod

from winoforge.config.quantize import MAX_BITS, MIN_BITS, QuantizeSettings
from winoforge.errors import WinoforgeError
from winoforge.ir.node import INPUT
from winoforge.network.lower import Lowered
from winoforge.quantize.comparison import Comparison
from winoforge.quantize.gate import Gate
from winoforge.quantize.prepare import Prepared
from winoforge.quantize.ties import Group, width_groups
from winoforge.quantize.widths import ASSUMED_BITS, Widths, widths_for

_UNSEEN_LOSSES = 3  # n samples without a loss bound its rate by 3/n, with 95% confidence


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


def small_split_warning(images: int, settings: QuantizeSettings) -> str | None:
    """If even a trial that loses nothing could not show that the drop is within its limit."""
    allowed = settings.max_accuracy_drop
    if allowed >= 1 or images * allowed >= _UNSEEN_LOSSES:
        return None
    needed = f"at least {ceil(_UNSEEN_LOSSES / allowed):,}" if allowed else "a drop above 0"
    return (
        f"The validation split is too small for `bits: auto` to judge: it has {images:,} samples, "
        f"and a quantize.max_accuracy_drop of {allowed:g} needs {needed}. The widths stay at "
        f"{ASSUMED_BITS} bits or more. Raise dataset.validation_fraction, or set the widths."
    )


def narrowest_widths(
    prepared: Prepared,
    gate: Gate | Comparison,
    fewest: int,
    settings: QuantizeSettings,
    progress: Callable[[str], None],
) -> Widths:
    """First one width for everything, then each on its own, those of the most values first."""
    network = prepared.network

    def passes(widths: Widths) -> bool:
        try:
            verdict = gate.judge(prepared.with_widths(widths))
        except WinoforgeError:
            return False
        return verdict.surely_passes(settings.max_accuracy_drop)

    def least_bits(with_bits: Callable[[int], Widths], enough: int) -> int:
        narrower = range(fewest, enough)
        return fewest + bisect_left(narrower, True, key=lambda bits: passes(with_bits(bits)))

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
    for group in width_groups(network.nodes):
        if narrow.activations[group[0]] != wide.activations[group[0]]:
            yield _Choice(sum(prod(shapes[name]) for name in group), tensors=group)
