"""For each layer, the cheapest stages that keep a given pace."""

from collections.abc import Mapping, Sequence
from functools import cache
from itertools import groupby

from winoforge.config.board import Board
from winoforge.config.hardware import HardwareSettings, LayerSettings
from winoforge.errors import WinoforgeError
from winoforge.ir.integer import IntLayer
from winoforge.ir.node import WEIGHTED
from winoforge.pipeline.design import Algorithm, Unroll
from winoforge.pipeline.estimate import stage_resources
from winoforge.pipeline.options import algorithms, complete, datapaths
from winoforge.pipeline.stages import WINDOWED, Stages
from winoforge.pipeline.winograd import WINOGRAD

SLOWEST = 1 << 62  # a pace that any stages keep
_LUTS_PER_BLOCK = 300  # about their ratio on a chip, for weighing designs with equal multipliers

Allowed = Mapping[str, tuple[Algorithm, ...]]  # by layer name, the plainest first


def allowed_algorithms(
    layers: Sequence[IntLayer], hardware: HardwareSettings, boards: Sequence[Board]
) -> Allowed:
    """Winograd is allowed where each product still fits one multiplier on every board."""
    allowed = {}
    for layer in layers:
        possible = algorithms(layer)
        wanted = hardware.layers.get(layer.name, LayerSettings()).algorithm
        key = f"hardware.layers.{layer.name}.algorithm"
        if wanted and wanted not in possible and not (wanted == "direct" and layer.op in WEIGHTED):
            raise WinoforgeError(
                f"{key}: {wanted} cannot build this {layer.op} layer. Winograd needs a 3x3 "
                "convolution of stride 1. Remove the setting."
            )
        if not wanted and hardware.algorithm != "auto":
            wanted, key = hardware.algorithm, "hardware.algorithm"
        if wanted and wanted in possible:
            if board := _too_narrow(layer, wanted, boards):
                inputs, weights = WINOGRAD[wanted].operand_bits(layer)
                raise WinoforgeError(
                    f"{key}: {wanted} makes layer {layer.name!r} multiply {inputs} by {weights} "
                    f"bits, but a multiplier of {board.name} takes {board.multiplier_bits[0]} by "
                    f"{board.multiplier_bits[1]}. Narrow quantize.bits, or remove the setting."
                )
            possible = (wanted,)
        allowed[layer.name] = tuple(a for a in possible if not _too_narrow(layer, a, boards))
    return allowed


def _too_narrow(layer: IntLayer, algorithm: Algorithm, boards: Sequence[Board]) -> Board | None:
    if algorithm not in WINOGRAD:
        return None
    narrow, wide = sorted(WINOGRAD[algorithm].operand_bits(layer))
    return next(
        (b for b in boards if wide > b.multiplier_bits[0] or narrow > b.multiplier_bits[1]), None
    )


class Chooser:
    def __init__(self, layers: Sequence[IntLayer], hardware: HardwareSettings) -> None:
        self.layers = {layer.name: layer for layer in layers}
        self._limits = {name: each.multipliers for name, each in hardware.layers.items()}
        self._pooled = _fusable_convolutions(layers)
        self._ranked = cache(self._rank)
        self.cheapest = cache(self._cheapest)

    def all_layers(self, allowed: Allowed, pace: int, budget: int) -> dict[str, Stages] | None:
        """None if some layer cannot keep the pace, or all of them pass the budget."""
        chosen: dict[str, Stages] = {}
        spent = 0
        for name, layer in self.layers.items():
            source = chosen.get(layer.inputs[0])
            if source and source.fused_pool:
                stages: Stages | None = Stages(layer, "fused", Unroll(source.output_lanes))
            else:
                stages = self.cheapest(name, allowed[name], pace, budget)
            if stages is None or (spent := spent + stages.multipliers) > budget:
                return None
            chosen[name] = stages
        return chosen

    def fastest(self, allowed: Allowed, least_pace: int, budget: int) -> dict[str, Stages] | None:
        """The quickest choice within the budget that takes `least_pace` cycles an image or more."""
        best = self.all_layers(allowed, SLOWEST, budget)
        if best is None:
            return None
        low, high = least_pace, pace_of(best)
        while low < high:
            middle = int((low * high) ** 0.5)
            if found := self.all_layers(allowed, middle, budget):
                best, high = found, pace_of(found)
            else:
                low = middle + 1
        return best

    def _cheapest(
        self, name: str, allowed: tuple[Algorithm, ...], pace: int, budget: int
    ) -> Stages | None:
        for multipliers, equals in self._ranked(name, allowed):
            if multipliers > budget:
                break
            paced = (complete(datapath, pace) for steps, datapath in equals if steps <= pace)
            if found := [stages for stages in paced if stages]:
                return min(found, key=_area) if len(found) > 1 else found[0]
        return None

    def _rank(
        self, name: str, allowed: tuple[Algorithm, ...]
    ) -> list[tuple[int, list[tuple[int, Stages]]]]:
        """Datapaths with their steps, in groups of equal cost, the cheapest group first."""
        options = [
            (datapath.compute_steps, datapath)
            for algorithm in allowed
            for datapath in datapaths(
                self.layers[name], algorithm, name in self._pooled and algorithm in WINOGRAD
            )
        ]
        if limit := self._limits.get(name):
            options = [o for o in options if o[1].multipliers <= limit and complete(o[1], SLOWEST)]
            quickest = min(steps for steps, _ in options)
            options = [option for option in options if option[0] == quickest]

        def cost(option: tuple[int, Stages]) -> tuple[int, int]:
            steps, datapath = option
            return datapath.multipliers, 0 if datapath.multipliers else -steps

        ranked = groupby(sorted(options, key=cost), key=cost)
        return [(multipliers, list(equals)) for (multipliers, _), equals in ranked]


def pace_of(chosen: Mapping[str, Stages]) -> int:
    return max(stages.cycles for stages in chosen.values())


def usual_rows(stages: Stages) -> int:
    """A line buffer's rows until its neighbours are known: a window and a stride, in banks."""
    if stages.algorithm not in WINDOWED:
        return 0
    window = stages.window
    return -(-(window.extent[0] + window.stride[0]) // window.taps[0]) * window.taps[0]


def _area(stages: Stages) -> float:
    used = stage_resources(stages, usual_rows(stages), "xcup")
    return used.lut + used.ff / 4 + used.bram * _LUTS_PER_BLOCK


def _fusable_convolutions(layers: Sequence[IntLayer]) -> set[str]:
    """Those whose only consumer is a 2x2 max pool that lines up with Winograd's output tiles."""
    sources = [source for layer in layers for source in layer.inputs]
    shapes = {layer.name: layer.output_shape for layer in layers}
    return {
        pool.inputs[0]
        for pool in layers
        if (pool.op, pool.kernel, pool.stride) == ("max_pool", (2, 2), (2, 2))
        and not any(pool.padding)
        and sources.count(pool.inputs[0]) == 1
        and shapes.get(pool.inputs[0]) == pool.input_shape
    }
