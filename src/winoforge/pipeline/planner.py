"""The fastest plan inside a multiplier budget, or the cheapest that reaches a frame rate."""

from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from math import ceil, floor

from winoforge.config.board import Board, clock_mhz
from winoforge.config.hardware import HardwareSettings, LayerSettings
from winoforge.errors import WinoforgeError
from winoforge.ir.integer import IntLayer
from winoforge.ir.node import WEIGHTED
from winoforge.pipeline.assemble import assemble, available
from winoforge.pipeline.choices import (
    SLOWEST,
    Allowed,
    Chooser,
    allowed_algorithms,
    pace_of,
    usual_rows,
)
from winoforge.pipeline.estimate import stage_resources
from winoforge.pipeline.fit import DoesNotFit, Excess, excess, too_big
from winoforge.pipeline.model import Plan
from winoforge.pipeline.stages import Stages
from winoforge.search.score import interval_scores

__all__ = ["DoesNotFit", "make_plan"]

DEFAULT_MULTIPLIERS = 85  # the published design's
_UNLIMITED = 1 << 16  # more multipliers than any chip has
_BACK_OFF = 1.1  # how much the pace slows at a time, until the design fits


def make_plan(
    layers: Sequence[IntLayer], hardware: HardwareSettings, boards: Sequence[Board]
) -> Plan:
    _check_overrides(layers, hardware)
    chooser = Chooser(layers, hardware)
    allowed = allowed_algorithms(layers, hardware, boards)
    leanest = _leanest(layers, hardware, boards)
    if over := excess(leanest, boards):
        raise too_big(leanest, over, boards, lambda other: _leanest(other, hardware, boards))
    budget = _budget(leanest, hardware, boards)

    target = _target_pace(hardware, boards)
    chosen = _fastest_fit(chooser, allowed, target or 1, budget, hardware, boards)
    if target and pace_of(chosen) > target:
        quickest = _fastest_fit(chooser, allowed, 1, budget, hardware, boards)
        raise _too_slow(assemble(quickest, {}, hardware, boards), budget, hardware)

    plan = assemble(chosen, _slowed(chooser, chosen, hardware), hardware, boards)
    if (target and plan.cycles_per_image > target) or excess(plan, boards):
        raise DoesNotFit(
            f"With these IIs, layer {plan.bottleneck!r} takes {plan.cycles_per_image:,} cycles an "
            "image, and the design misses hardware.images_per_second or its buffers outgrow a "
            "board. It fits with hardware.schedule: balanced and no ii settings."
        )
    return plan


def _check_overrides(layers: Sequence[IntLayer], hardware: HardwareSettings) -> None:
    weighted = [layer.name for layer in layers if layer.op in WEIGHTED]
    for name in hardware.layers:
        if name not in weighted:
            close = get_close_matches(name, weighted, 1)
            hint = f"Did you mean {close[0]!r}?" if close else f"They are {', '.join(weighted)}."
            raise WinoforgeError(
                f"hardware.layers.{name}: only a convolution or a dense layer can be set, and none "
                f"has this name. {hint}"
            )


def _leanest(
    layers: Sequence[IntLayer], hardware: HardwareSettings, boards: Sequence[Board]
) -> Plan:
    plainest = {
        name: each[:1] for name, each in allowed_algorithms(layers, hardware, boards).items()
    }
    chosen = Chooser(layers, hardware).all_layers(plainest, SLOWEST, _UNLIMITED)
    if chosen is None:
        raise DoesNotFit(
            f"hardware.layers asks for more than {_UNLIMITED:,} multipliers. Ask for fewer."
        )
    return assemble(chosen, {}, hardware, boards)


def _budget(leanest: Plan, hardware: HardwareSettings, boards: Sequence[Board]) -> int:
    room = min((available(board).dsp for board in boards), default=_UNLIMITED)
    if hardware.multipliers is None:
        usual = max(DEFAULT_MULTIPLIERS, leanest.multipliers)
        return room if hardware.images_per_second else min(usual, room)
    for board in boards:
        if hardware.multipliers > board.capacity.dsp:
            raise DoesNotFit(
                f"hardware.multipliers: {hardware.multipliers} does not fit {board.name}, which "
                f"has {board.capacity.dsp} DSPs. The nearest setting that fits is "
                f"hardware.multipliers: {room}."
            )
    if hardware.multipliers < leanest.multipliers:
        spent = 0
        short = next(
            layer
            for layer in leanest.layers
            if (spent := spent + layer.multipliers) > hardware.multipliers
        )
        raise DoesNotFit(
            f"hardware.multipliers: {hardware.multipliers} leaves too few for layer "
            f"{short.name!r}, since every layer has multipliers of its own. The nearest setting "
            f"that fits is hardware.multipliers: {leanest.multipliers}."
        )
    return min(hardware.multipliers, room)


def _target_pace(hardware: HardwareSettings, boards: Sequence[Board]) -> int | None:
    if hardware.images_per_second is None:
        return None
    if not boards:
        raise WinoforgeError(
            "hardware.images_per_second: a frame rate needs a clock. List a board under boards."
        )
    slowest_clock = min(clock_mhz(board, hardware) for board in boards)
    return max(floor(slowest_clock * 1e6 / hardware.images_per_second), 1)


def _too_slow(quickest: Plan, budget: int, hardware: HardwareSettings) -> DoesNotFit:
    board, fit = min(quickest.boards.items(), key=lambda item: item[1].images_per_second)
    reachable = floor(fit.images_per_second * 100) / 100
    return DoesNotFit(
        f"hardware.images_per_second: {hardware.images_per_second:g} is out of reach on {board} at "
        f"{fit.clock_mhz:g} MHz with at most {budget} multipliers: layer {quickest.bottleneck!r} "
        f"takes {quickest.cycles_per_image:,} cycles. The nearest setting that fits is "
        f"hardware.images_per_second: {reachable:.2f}."
    )


def _fastest_fit(
    chooser: Chooser,
    allowed: Allowed,
    least_pace: int,
    budget: int,
    hardware: HardwareSettings,
    boards: Sequence[Board],
) -> dict[str, Stages]:
    """Gives up Winograd a layer at a time, or slows down, until the boards have room.

    It ends at the latest with the leanest plan, which is known to fit.
    """
    everything = allowed
    while chosen := chooser.fastest(allowed, least_pace, budget):
        over = excess(assemble(chosen, {}, hardware, boards), boards)
        if over is None:
            # What was given up at a quicker pace may fit at this one, with fewer multipliers.
            best = chooser.all_layers(everything, pace_of(chosen), budget) or chosen
            return chosen if excess(assemble(best, {}, hardware, boards), boards) else best
        if plainer := _demoted(chooser, allowed, chosen, over, budget):
            allowed = plainer
        elif least_pace < pace_of(chooser.all_layers(allowed, SLOWEST, budget) or chosen):
            least_pace = ceil(max(least_pace, pace_of(chosen)) * _BACK_OFF)
        else:
            allowed = {name: each[:1] for name, each in allowed.items()}
    raise AssertionError("the leanest plan is within the budget")


def _demoted(
    chooser: Chooser, allowed: Allowed, chosen: Mapping[str, Stages], over: Excess, budget: int
) -> Allowed | None:
    """`allowed`, without the one algorithm whose loss frees the most of what is short.

    Winograd's weights take two to seven times the memory, so they go whatever that costs in speed.
    For logic, slowing down is better unless there are multipliers to spare.
    """
    pace = pace_of(chosen)
    spare = budget - sum(stages.multipliers for stages in chosen.values())

    def use(stages: Stages) -> float:
        used = stage_resources(stages, usual_rows(stages), over.board.family)
        return float(getattr(used, over.resource))

    best, most = None, 0.0
    for name, stages in chosen.items():
        if stages.algorithm not in allowed[name][1:]:
            continue
        plainer = allowed[name][: allowed[name].index(stages.algorithm)]
        limit = _UNLIMITED if over.resource == "bram" else stages.multipliers + spare
        other = chooser.cheapest(name, plainer, pace, limit)
        if other and use(stages) - use(other) > most:
            best, most = {**allowed, name: plainer}, use(stages) - use(other)
    return best


def _slowed(
    chooser: Chooser, balanced: Mapping[str, Stages], hardware: HardwareSettings
) -> dict[str, tuple[int, Stages]]:
    """A layer at II n gets the fewest multipliers that take at most n times the balanced pace."""
    scores = interval_scores(list(chooser.layers.values()))
    pace, slowed = pace_of(balanced), {}
    for name, stages in balanced.items():
        ii = hardware.layers.get(name, LayerSettings()).ii
        if ii is None and isinstance(hardware.schedule, int) and stages.layer.op in WEIGHTED:
            ii = hardware.schedule
        elif ii is None and hardware.schedule == "suitability" and name in scores:
            ii = 1 if scores[name] > 0.7 else 2 if scores[name] > 0.4 else 4
        if ii and ii > 1:
            folded = chooser.cheapest(name, (stages.algorithm,), ii * pace, stages.multipliers)
            slowed[name] = (ii, folded or stages)
    return slowed
