"""What the settings and the boards allow: the multipliers, and the slowest pace."""

from collections.abc import Sequence
from math import floor

from winoforge.config.board import Board, clock_mhz
from winoforge.config.hardware import HardwareSettings
from winoforge.errors import WinoforgeError
from winoforge.pipeline.choice import UNLIMITED
from winoforge.pipeline.estimates import available
from winoforge.pipeline.fit import DoesNotFit
from winoforge.pipeline.model import Plan

DEFAULT_MULTIPLIERS = 85  # the published design's


def room_for_multipliers(boards: Sequence[Board]) -> int:
    return min((available(board).dsp for board in boards), default=UNLIMITED)


def multiplier_budget(leanest: Plan, hardware: HardwareSettings, boards: Sequence[Board]) -> int:
    room = room_for_multipliers(boards)
    if hardware.multipliers == "max":
        if not boards:
            raise WinoforgeError(
                "hardware.multipliers: max is all that the boards hold. List a board under boards."
            )
        return room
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


def target_pace(hardware: HardwareSettings, boards: Sequence[Board]) -> int | None:
    if hardware.images_per_second is None:
        return None
    if not boards:
        raise WinoforgeError(
            "hardware.images_per_second: a frame rate needs a clock. List a board under boards."
        )
    slowest_clock = min(clock_mhz(board, hardware) for board in boards)
    return max(floor(slowest_clock * 1e6 / hardware.images_per_second), 1)


def too_slow(quickest: Plan, budget: int, hardware: HardwareSettings) -> DoesNotFit:
    board, fit = min(quickest.boards.items(), key=lambda item: item[1].images_per_second)
    reachable = floor(fit.images_per_second * 100) / 100
    return DoesNotFit(
        f"hardware.images_per_second: {hardware.images_per_second:g} is out of reach on {board} at "
        f"{fit.clock_mhz:g} MHz with at most {budget} multipliers: layer {quickest.bottleneck!r} "
        f"takes {quickest.cycles_per_image:,} cycles. The nearest setting that fits is "
        f"hardware.images_per_second: {reachable:.2f}."
    )
