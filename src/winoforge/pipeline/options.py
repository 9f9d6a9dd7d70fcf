"""Step 1: the ways in which each layer may be built, and the cheapest that keeps a given pace."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from difflib import get_close_matches
from functools import cache, partial

from winoforge.config.board import Board
from winoforge.config.complaints import suggestion
from winoforge.config.hardware import HardwareSettings, LayerSettings
from winoforge.errors import WinoforgeError
from winoforge.families.table import FAMILIES
from winoforge.ir.integer import IntLayer
from winoforge.kernels.kernel import Kernel
from winoforge.kernels.table import KERNELS, NEEDS, kernels_for
from winoforge.ops.op import refusal
from winoforge.ops.weighted import weighted_op

SLOWEST = 1 << 62  # a pace that any kernel keeps
_YARDSTICK = "xcup"  # the family by whose resources options with equal multipliers are weighed
_LUTS_PER_BLOCK = 300  # about their ratio on a chip

Allowed = Mapping[str, tuple[str, ...]]  # kernels by layer name, the plainest first
# Options with their steps, worked out only if a search gets that far.
_Group = Callable[[], list[tuple[int, Kernel]]]


def possible_kernels(layer: IntLayer) -> tuple[str, ...]:
    """The plainest first."""
    found = tuple(name for name in kernels_for([layer.op]) if KERNELS[name].accepts(layer))
    if not found:
        raise refusal(layer.name, f"no kernel builds this {layer.op} layer. Use another op.")
    return found


def as_set(layers: Sequence[IntLayer], hardware: HardwareSettings) -> list[IntLayer]:
    """A layer whose own algorithm knows no groups or dilation multiplies zeros in their place."""

    def built(layer: IntLayer) -> IntLayer:
        own, kind = hardware.layers.get(layer.name, LayerSettings()).algorithm, weighted_op(layer)
        if kind and own and not _builds(own, layer):
            plain = kind.zero_filled(layer)
            return plain if plain and _builds(own, plain) else layer
        return layer

    return [built(layer) for layer in layers]


def _builds(algorithm: str, layer: IntLayer) -> bool:
    return algorithm in (*possible_kernels(layer), "direct")  # to the user, depthwise is direct too


def allowed_kernels(
    layers: Sequence[IntLayer], hardware: HardwareSettings, boards: Sequence[Board]
) -> Allowed:
    """Those that the settings leave, and whose products fit one multiplier on every board."""
    _check_names(layers, hardware)
    _check_kernel("hardware.algorithm", hardware.algorithm, "auto")
    allowed = {}
    for layer in layers:
        possible = possible_kernels(layer)
        own = hardware.layers.get(layer.name, LayerSettings()).algorithm
        key = f"hardware.layers.{layer.name}.algorithm" if own else "hardware.algorithm"
        wanted = own or hardware.algorithm
        if own and not _builds(own, layer):
            _check_kernel(key, own)
            raise WinoforgeError(
                f"{key}: {own} cannot build this {layer.op} layer. {NEEDS[own]} Remove the setting."
            )
        if wanted in possible:
            if shortfall := _too_narrow(layer, wanted, boards):
                raise WinoforgeError(
                    f"{key}: {wanted} makes layer {layer.name!r} {shortfall}. Narrow "
                    "quantize.bits, or remove the setting."
                )
            possible = (wanted,)
        else:
            possible = tuple(kernel for kernel in possible if KERNELS[kernel].pays(layer))
        allowed[layer.name] = tuple(k for k in possible if not _too_narrow(layer, k, boards))
    return allowed


def _check_names(layers: Sequence[IntLayer], hardware: HardwareSettings) -> None:
    weighted = [layer.name for layer in layers if layer.weight_bits]
    for name in hardware.layers:
        if name not in weighted:
            close = get_close_matches(name, weighted, 1)
            hint = f"Did you mean {close[0]!r}?" if close else f"They are {', '.join(weighted)}."
            raise WinoforgeError(
                f"hardware.layers.{name}: only a convolution or a dense layer can be set, and none "
                f"has this name. {hint}"
            )


def _check_kernel(key: str, name: str, *others: str) -> None:
    if name not in (*others, *NEEDS):
        raise WinoforgeError(f"{key}: there is no {name!r}. {suggestion(name, [*others, *NEEDS])}")


def _too_narrow(layer: IntLayer, kernel: str, boards: Sequence[Board]) -> str | None:
    operands = KERNELS[kernel].widened_operands(layer)
    for board in boards:
        wide, narrow = board.multiplier_bits
        if operands and (max(operands) > wide or min(operands) > narrow):
            return (
                f"multiply {operands[0]} by {operands[1]} bits, but a multiplier of {board.name} "
                f"takes {wide} by {narrow}"
            )
    return None


class Options:
    def __init__(self, layers: Sequence[IntLayer], hardware: HardwareSettings) -> None:
        self.layers = {layer.name: layer for layer in layers}
        self._limits = {name: each.multipliers for name, each in hardware.layers.items()}
        self._readers: dict[str, list[IntLayer]] = {}
        for layer in layers:
            for source in layer.inputs:
                self._readers.setdefault(source, []).append(layer)
        self._ranked = cache(self._rank)
        self.cheapest = cache(self._cheapest)

    def _cheapest(
        self, name: str, allowed: tuple[str, ...], pace: int, budget: int
    ) -> Kernel | None:
        """The fewest multipliers that keep the pace, and among equals the least area."""
        for found in self.by_cost(name, allowed, pace, budget):
            return min(found, key=_area) if len(found) > 1 else found[0]
        return None

    def by_cost(
        self, name: str, allowed: tuple[str, ...], pace: int, budget: int
    ) -> Iterator[list[Kernel]]:
        """The options that keep the pace, in groups of equal cost, the cheapest group first."""
        for multipliers, equals in self._ranked(name, allowed):
            if multipliers > budget:
                break
            paced = (option.complete(pace) for steps, option in equals() if steps <= pace)
            if found := [kernel for kernel in paced if kernel]:
                yield found

    def _rank(self, name: str, allowed: tuple[str, ...]) -> list[tuple[int, _Group]]:
        """Options in groups of equal cost, the cheapest group first."""
        layer, readers = self.layers[name], self._readers.get(name, [])
        options: list[Kernel] = []
        for kind in (KERNELS[kernel] for kernel in allowed):
            fused = len(readers) == 1 and kind.fuses(layer, readers[0])
            options += [kind(layer, unroll, fused) for unroll in kind.unrollings(layer)]
        if limit := self._limits.get(name):
            options = [o for o in options if o.multipliers <= limit]
            options = _quickest(options) or [min(options, key=lambda o: o.multipliers)]

        groups: dict[tuple[int, int], list[Kernel]] = {}
        for option in options:
            multipliers = option.multipliers
            cost = (multipliers, 0 if multipliers else -option.compute_steps)
            groups.setdefault(cost, []).append(option)
        return [(cost[0], cache(partial(_with_steps, groups[cost]))) for cost in sorted(groups)]


def _with_steps(options: list[Kernel]) -> list[tuple[int, Kernel]]:
    return [(option.compute_steps, option) for option in options]


def _quickest(options: list[Kernel]) -> list[Kernel]:
    """Those that keep the best pace that any of them can."""
    for steps in sorted({option.compute_steps for option in options}):
        if found := [o for o in options if o.compute_steps <= steps and o.complete(steps)]:
            return found
    return []


def _area(kernel: Kernel) -> float:
    used = kernel.usual_resources(FAMILIES[_YARDSTICK])
    return used.lut + used.ff / 4 + used.bram * _LUTS_PER_BLOCK
