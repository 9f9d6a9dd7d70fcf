"""The fastest or soonest plan inside a multiplier budget, or the cheapest for a frame rate."""

from collections.abc import Sequence
from math import ceil, floor

from winoforge.config.board import Board
from winoforge.config.hardware import HardwareSettings
from winoforge.families.table import FAMILIES
from winoforge.ir.integer import IntLayer
from winoforge.ops.table import op_of
from winoforge.pipeline import choice
from winoforge.pipeline.budget import (
    DEFAULT_MULTIPLIERS,
    multiplier_budget,
    room_for_multipliers,
    target_pace,
    too_slow,
)
from winoforge.pipeline.buffers import joined
from winoforge.pipeline.choice import UNLIMITED, Choice, Slowed, at_pace, pace_of, plainest
from winoforge.pipeline.estimates import estimated
from winoforge.pipeline.fit import DoesNotFit, excess, too_big
from winoforge.pipeline.lighter import crowded, eased
from winoforge.pipeline.model import Plan
from winoforge.pipeline.options import SLOWEST, Allowed, Options, allowed_kernels, as_set
from winoforge.pipeline.soonest import by_latency

__all__ = ["DoesNotFit", "fullest_plan", "make_plan"]

_NEARLY_AS_CHEAP = 1.01  # a small layer should not hold back a large design to save a multiplier
_BACK_OFF = 1.1  # how much the pace slows at a time, until the design fits
_SLOWEST_TO_ROUTE = 2  # a quick route is not worth more than half of the speed


def make_plan(
    layers: Sequence[IntLayer], hardware: HardwareSettings, boards: Sequence[Board]
) -> Plan:
    if hardware.weights == "loadable":
        layers = [layer.untrained() for layer in layers]
    plan = _best_plan(as_set(layers, hardware), hardware, boards)
    # Zeros that stand for groups or a dilation are no work done.
    macs = {layer.name: op_of(layer).node_macs(layer) for layer in layers}
    counted = tuple(each.model_copy(update={"macs": macs[each.name]}) for each in plan.layers)
    return plan.model_copy(update={"layers": counted, "macs": sum(macs.values())})


def _best_plan(
    layers: Sequence[IntLayer], hardware: HardwareSettings, boards: Sequence[Board]
) -> Plan:
    options = Options(layers, hardware)
    allowed = allowed_kernels(layers, hardware, boards)
    leanest = _leanest(layers, hardware, boards)
    if over := excess(leanest, boards):
        raise too_big(leanest, over, boards, lambda other: _leanest(other, hardware, boards))
    budget = multiplier_budget(leanest, hardware, boards)

    target = target_pace(hardware, boards)
    chosen = _fastest_fit(options, allowed, target or 1, budget, hardware, boards)
    if target and pace_of(chosen) > target:
        quickest = _fastest_fit(options, allowed, 1, budget, hardware, boards)
        raise too_slow(_plan(quickest, {}, hardware, boards), budget, hardware)
    if hardware.goal == "latency":
        chosen = _soonest_fit(options, allowed, target or SLOWEST, budget, hardware, boards)
    elif target:
        nearly = min(floor(choice.multipliers_of(chosen) * _NEARLY_AS_CHEAP), budget)
        if nearly > choice.multipliers_of(chosen):
            quicker = _fastest_fit(options, allowed, 1, nearly, hardware, boards)
            chosen = min(chosen, quicker, key=pace_of)
    if hardware.goal != "latency":
        may_slow = not (target or hardware.multipliers or crowded(leanest, boards))
        chosen = _routable(options, allowed, chosen, target, budget, hardware, boards, may_slow)

    plan = _plan(chosen, choice.slowed(options, chosen, hardware), hardware, boards)
    if (target and plan.cycles_per_image > target) or excess(plan, boards):
        raise DoesNotFit(
            f"With these IIs, layer {plan.bottleneck!r} takes {plan.cycles_per_image:,} cycles an "
            "image, and the design misses hardware.images_per_second or its buffers outgrow a "
            "board. It fits with hardware.schedule: balanced and no ii settings."
        )
    return plan


def fullest_plan(
    layers: Sequence[IntLayer], hardware: HardwareSettings, boards: Sequence[Board]
) -> Plan | None:
    """With `multipliers: max`, if it is the default budget that leaves most of the boards idle."""
    asked = hardware.multipliers or hardware.images_per_second
    if asked or not boards or room_for_multipliers(boards) < 2 * DEFAULT_MULTIPLIERS:
        return None
    try:
        return make_plan(layers, hardware.model_copy(update={"multipliers": "max"}), boards)
    except DoesNotFit:  # the IIs that were set fit only the smaller design
        return None


def _plan(
    chosen: Choice, slowed: Slowed, hardware: HardwareSettings, boards: Sequence[Board]
) -> Plan:
    return estimated(joined(chosen, slowed), slowed, hardware, boards)


def _leanest(
    layers: Sequence[IntLayer], hardware: HardwareSettings, boards: Sequence[Board]
) -> Plan:
    allowed = plainest(allowed_kernels(layers, hardware, boards))
    chosen = at_pace(Options(layers, hardware), allowed, SLOWEST, UNLIMITED)
    if chosen is None:
        raise DoesNotFit(
            f"hardware.layers asks for more than {UNLIMITED:,} multipliers. Ask for fewer."
        )
    return _plan(chosen, {}, hardware, boards)


def _fastest_fit(
    options: Options,
    allowed: Allowed,
    least_pace: int,
    budget: int,
    hardware: HardwareSettings,
    boards: Sequence[Board],
) -> Choice:
    """Gives up Winograd a layer at a time, or slows down, until the boards have room.

    It ends at the latest with the leanest plan, which is known to fit.
    """
    everything = allowed
    while chosen := choice.fastest(options, allowed, least_pace, budget):
        over = excess(_plan(chosen, {}, hardware, boards), boards)
        if over is None:
            return _restored(options, chosen, allowed, everything, hardware, boards)
        short = (FAMILIES[over.board.family], over.resource)
        if plainer := choice.demoted(options, allowed, chosen, short, budget):
            allowed = plainer
        elif least_pace < pace_of(at_pace(options, allowed, SLOWEST, budget) or chosen):
            least_pace = ceil(max(least_pace, pace_of(chosen)) * _BACK_OFF)
        else:
            allowed = plainest(allowed)
    raise AssertionError("the leanest plan is within the budget")


def _restored(
    options: Options,
    chosen: Choice,
    allowed: Allowed,
    everything: Allowed,
    hardware: HardwareSettings,
    boards: Sequence[Board],
) -> Choice:
    """What was given up at a quicker pace may fit at this one, with fewer multipliers."""
    pace, lost = pace_of(chosen), [name for name in allowed if allowed[name] != everything[name]]
    for names in (lost, *([name] for name in lost)):
        wider = {**allowed, **{name: everything[name] for name in names}}
        cheaper = at_pace(options, wider, pace, choice.multipliers_of(chosen) - 1)
        if cheaper and not excess(_plan(cheaper, {}, hardware, boards), boards):
            chosen, allowed = cheaper, wider
    return chosen


def _routable(
    options: Options,
    allowed: Allowed,
    fastest: Choice,
    target: int | None,
    budget: int,
    hardware: HardwareSettings,
    boards: Sequence[Board],
    may_slow: bool,
) -> Choice:
    """A plan that crowds a chip trades logic for multipliers, and then perhaps for time."""

    def plan_of(chosen: Choice) -> Plan:
        return _plan(chosen, {}, hardware, boards)

    pace = target or pace_of(fastest)
    chosen = first = eased(options, allowed, fastest, pace, budget, boards, plan_of)
    while may_slow and crowded(plan_of(chosen), boards):
        pace = ceil(pace * _BACK_OFF)
        if pace > _SLOWEST_TO_ROUTE * pace_of(fastest):
            return first
        slower = _fastest_fit(options, allowed, pace, budget, hardware, boards)
        pace = max(pace, pace_of(slower))
        chosen = eased(options, allowed, slower, pace, budget, boards, plan_of)
    return chosen


def _soonest_fit(
    options: Options,
    allowed: Allowed,
    slowest: int,
    budget: int,
    hardware: HardwareSettings,
    boards: Sequence[Board],
) -> Choice:
    """Never later than the fastest plan, which is known to fit."""
    fastest = _fastest_fit(options, allowed, 1, budget, hardware, boards)
    to_beat = _plan(fastest, {}, hardware, boards).latency_cycles or 0
    paces = range(pace_of(fastest), slowest + 1)
    for chosen in by_latency(options, allowed, paces, budget, boards):
        plan = _plan(chosen, {}, hardware, boards)
        if not excess(plan, boards):
            return chosen if (plan.latency_cycles or 0) < to_beat else fastest
    return fastest
