"""The fastest plan inside a multiplier budget, or the cheapest that reaches a frame rate."""

from collections.abc import Sequence
from math import ceil, floor

from winoforge.config.board import Board, clock_mhz
from winoforge.config.hardware import HardwareSettings
from winoforge.errors import WinoforgeError
from winoforge.families.table import FAMILIES
from winoforge.ir.integer import IntLayer
from winoforge.pipeline import choice
from winoforge.pipeline.buffers import joined
from winoforge.pipeline.choice import UNLIMITED, Choice, Slowed, at_pace, pace_of, plainest
from winoforge.pipeline.estimates import available, estimated
from winoforge.pipeline.fit import DoesNotFit, excess, too_big
from winoforge.pipeline.model import Plan
from winoforge.pipeline.options import SLOWEST, Allowed, Options, allowed_kernels

__all__ = ["DoesNotFit", "make_plan"]

DEFAULT_MULTIPLIERS = 85  # the published design's
_BACK_OFF = 1.1  # how much the pace slows at a time, until the design fits


def make_plan(
    layers: Sequence[IntLayer], hardware: HardwareSettings, boards: Sequence[Board]
) -> Plan:
    options = Options(layers, hardware)
    allowed = allowed_kernels(layers, hardware, boards)
    leanest = _leanest(layers, hardware, boards)
    if over := excess(leanest, boards):
        raise too_big(leanest, over, boards, lambda other: _leanest(other, hardware, boards))
    budget = _budget(leanest, hardware, boards)

    target = _target_pace(hardware, boards)
    chosen = _fastest_fit(options, allowed, target or 1, budget, hardware, boards)
    if target and pace_of(chosen) > target:
        quickest = _fastest_fit(options, allowed, 1, budget, hardware, boards)
        raise _too_slow(_plan(quickest, {}, hardware, boards), budget, hardware)

    plan = _plan(chosen, choice.slowed(options, chosen, hardware), hardware, boards)
    if (target and plan.cycles_per_image > target) or excess(plan, boards):
        raise DoesNotFit(
            f"With these IIs, layer {plan.bottleneck!r} takes {plan.cycles_per_image:,} cycles an "
            "image, and the design misses hardware.images_per_second or its buffers outgrow a "
            "board. It fits with hardware.schedule: balanced and no ii settings."
        )
    return plan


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


def _budget(leanest: Plan, hardware: HardwareSettings, boards: Sequence[Board]) -> int:
    room = min((available(board).dsp for board in boards), default=UNLIMITED)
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
            # What was given up at a quicker pace may fit at this one, with fewer multipliers.
            best = at_pace(options, everything, pace_of(chosen), budget) or chosen
            return chosen if excess(_plan(best, {}, hardware, boards), boards) else best
        short = (FAMILIES[over.board.family], over.resource)
        if plainer := choice.demoted(options, allowed, chosen, short, budget):
            allowed = plainer
        elif least_pace < pace_of(at_pace(options, allowed, SLOWEST, budget) or chosen):
            least_pace = ceil(max(least_pace, pace_of(chosen)) * _BACK_OFF)
        else:
            allowed = plainest(allowed)
    raise AssertionError("the leanest plan is within the budget")
