"""How many bits each tensor and each layer's weights get from the settings."""

from collections.abc import Sequence
from dataclasses import dataclass

from winoforge.config.quantize import MAX_BITS, QuantizeSettings
from winoforge.errors import WinoforgeError
from winoforge.ir.node import INPUT, Node
from winoforge.ops.weighted import weighted_op
from winoforge.quantize.kept import is_exact, only_rescales, tensor_grids
from winoforge.quantize.ties import Group, score_groups, width_groups

ASSUMED_BITS = 8  # stands in for `auto` until there are weights to judge


@dataclass(frozen=True)
class Widths:
    weights: dict[str, int]  # by layer
    activations: dict[str, int]  # by tensor


def widths_for(
    nodes: Sequence[Node], settings: QuantizeSettings, auto: int = ASSUMED_BITS
) -> Widths:
    """`auto` is the width of whatever `bits: auto` leaves open."""
    _check_overrides(nodes, settings)
    default = auto if settings.bits == "auto" else settings.bits
    named = default if settings.names_bits else None
    grids, exact = tensor_grids(nodes), is_exact(nodes) and not settings.format
    weights, multiplied = {}, {INPUT}
    for node in filter(weighted_op, nodes):
        own = node.stored.weights.bits if node.stored.weights else default
        usual = settings.weight_bits or named or own
        if exact and only_rescales(node):  # the file does this in floating point
            usual = MAX_BITS
        else:
            multiplied.update(node.inputs)
        weights[node.name] = _weight_override(node.name, settings) or usual
    widest = default if exact else max((grid.bits for grid in grids.values()), default=default)
    # Narrow scores would make the top classes tie.
    scores = set() if settings.format else set[str]().union(*score_groups(nodes))
    activations: dict[str, int] = {}
    for group in width_groups(nodes):
        stored = [grids[name].bits for name in group if name in grids]
        usual = settings.activation_bits or named or max(stored, default=widest)
        if scores.issuperset(group) or (exact and not stored and multiplied.isdisjoint(group)):
            usual = MAX_BITS
        asked = _group_override(group, settings)
        if INPUT in group and INPUT in grids and grids[INPUT].rounds:
            # The host clips to the ends of the format, so a wider one would let more through.
            usual = min(usual, grids[INPUT].bits)
            if asked and asked > grids[INPUT].bits:
                raise WinoforgeError(
                    f"quantize: the model rounds its own input to {grids[INPUT].bits} bits, so "
                    f"{asked} would hold nothing more. Remove the key that asks for them."
                )
        activations |= dict.fromkeys(group, asked or usual)
    return Widths(weights, activations)


def _weight_override(name: str, settings: QuantizeSettings) -> int | None:
    override = settings.layers.get(name)
    return (override.weight_bits or override.bits) if override else None


def _group_override(group: Group, settings: QuantizeSettings) -> int | None:
    asked = {
        f"quantize.layers.{name}": bits
        for name, override in settings.layers.items()
        if name in group and (bits := override.activation_bits or override.bits)
    }
    if INPUT in group and settings.input_bits:
        asked["quantize.input_bits"] = settings.input_bits
    if len(set(asked.values())) > 1:
        wishes = " and ".join(f"{key} asks for {bits} bits" for key, bits in asked.items())
        raise WinoforgeError(
            f"{wishes}, but tensors joined by a pool, an add or a concatenation share one width, "
            "as do several outputs. Set it once."
        )
    return next(iter(asked.values()), None)


def _check_overrides(nodes: Sequence[Node], settings: QuantizeSettings) -> None:
    by_name = {node.name: node for node in nodes}
    for name, override in settings.layers.items():
        if name not in by_name:
            raise WinoforgeError(
                f"quantize.layers.{name}: there is no such layer once batch norms and activations "
                f"have been folded. Use one of: {', '.join(by_name)}."
            )
        if override.weight_bits and not weighted_op(by_name[name]):
            raise WinoforgeError(
                f"quantize.layers.{name}.weight_bits: a {by_name[name].op} layer has no weights. "
                "Remove the key, or set activation_bits."
            )
