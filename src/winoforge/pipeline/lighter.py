"""Multipliers that a plan leaves idle are spent on logic, where a full chip is hard to route.

The option with the fewest multipliers can take three times the LUTs of one with a few more.
"""

from collections.abc import Callable, Sequence
from functools import cache

from winoforge.config.board import Board
from winoforge.families.table import FAMILIES
from winoforge.kernels.kernel import Kernel
from winoforge.pipeline.choice import Choice, assembled, multipliers_of
from winoforge.pipeline.fit import excess
from winoforge.pipeline.model import Plan
from winoforge.pipeline.options import Allowed, Options


def easy_luts(board: Board) -> int:
    return FAMILIES[board.family].easy_luts or board.capacity.lut


def crowded(plan: Plan, boards: Sequence[Board]) -> list[Board]:
    return [board for board in boards if plan.boards[board.name].used.lut > easy_luts(board)]


def eased(
    options: Options,
    allowed: Allowed,
    cheapest: Choice,
    pace: int,
    budget: int,
    boards: Sequence[Board],
    plan_of: Callable[[Choice], Plan],
) -> Choice:
    """Changes a layer at a time, always the one that saves the most LUTs per multiplier."""
    chosen, plan = cheapest, plan_of(cheapest)
    spare = budget - multipliers_of(cheapest)

    @cache
    def luts(kernel: Kernel, family: str) -> int:
        return kernel.usual_resources(FAMILIES[family]).lut

    @cache
    def lightest(name: str, family: str) -> list[Kernel]:
        """One for each number of multipliers."""
        groups = options.by_cost(name, allowed[name], pace, cheapest[name].multipliers + spare)
        return [min(equals, key=lambda kernel: luts(kernel, family)) for equals in groups]

    while full := crowded(plan, boards):
        family, left = full[0].family, budget - multipliers_of(chosen)
        kept = {name: kernel for name, kernel in chosen.items() if kernel.multipliers}
        swaps = [
            (saved / more, name, other)
            for name, kernel in kept.items()
            for other in lightest(name, family)
            if 0 < (more := other.multipliers - kernel.multipliers) <= left
            and (saved := luts(kernel, family) - luts(other, family)) > 0
        ]
        for _, name, other in sorted(swaps, key=lambda swap: -swap[0]):
            lighter = _around(options, allowed, kept | {name: other}, pace)
            if lighter and not excess(made := plan_of(lighter), boards):
                chosen, plan = lighter, made
                break
        else:
            break
    return chosen


def _around(options: Options, allowed: Allowed, kept: Choice, pace: int) -> Choice | None:
    """The layers without multipliers are chosen again, since a pool may no longer be fused."""
    return assembled(
        options, lambda name: kept.get(name) or options.cheapest(name, allowed[name], pace, 0)
    )
