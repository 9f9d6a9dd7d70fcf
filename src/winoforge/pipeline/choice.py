"""Step 2: one option for each layer, such that all of them together stay inside the budget."""

from collections.abc import Callable, Mapping

from winoforge.config.hardware import HardwareSettings, LayerSettings
from winoforge.families.family import Family
from winoforge.kernels.kernel import Kernel
from winoforge.pipeline.options import SLOWEST, Allowed, Options
from winoforge.pipeline.suitability import interval_scores, suited_interval

UNLIMITED = 1 << 16  # more multipliers than any chip has

Choice = Mapping[str, Kernel]  # by layer name, each after its inputs
Slowed = Mapping[str, tuple[int, Kernel]]  # the layers whose II is above 1, with that II


def assembled(options: Options, pick: Callable[[str], Kernel | None]) -> Choice | None:
    """`pick` is asked for each layer whose producer has not done its work already."""
    chosen: dict[str, Kernel] = {}
    for name, layer in options.layers.items():
        source = chosen.get(layer.inputs[0])
        kernel = (source and source.fused_reader(layer)) or pick(name)
        if kernel is None:
            return None
        chosen[name] = kernel
    return chosen


def at_pace(options: Options, allowed: Allowed, pace: int, budget: int) -> Choice | None:
    """None if some layer cannot keep the pace, or all of them pass the budget."""
    chosen = assembled(options, lambda name: options.cheapest(name, allowed[name], pace, budget))
    return chosen if chosen and multipliers_of(chosen) <= budget else None


def multipliers_of(chosen: Choice) -> int:
    return sum(kernel.multipliers for kernel in chosen.values())


def fastest(options: Options, allowed: Allowed, least_pace: int, budget: int) -> Choice | None:
    """The quickest choice within the budget that takes `least_pace` cycles per image or more."""
    best = at_pace(options, allowed, SLOWEST, budget)
    if best is None:
        return None
    low, high = least_pace, pace_of(best)
    while low < high:
        middle = int((low * high) ** 0.5)
        if found := at_pace(options, allowed, middle, budget):
            best, high = found, pace_of(found)
        else:
            low = middle + 1
    return best


def pace_of(chosen: Choice) -> int:
    return max(kernel.cycles for kernel in chosen.values())


def plainest(allowed: Allowed) -> Allowed:
    return {name: kernels[:1] for name, kernels in allowed.items()}


def demoted(
    options: Options, allowed: Allowed, chosen: Choice, short: tuple[Family, str], budget: int
) -> Allowed | None:
    """`allowed`, without the one kernel whose loss frees the most of the resource that is `short`.

    Winograd's weights take two to seven times the memory, so they go whatever that costs in speed.
    For logic, slowing down is better unless there are multipliers to spare.
    """
    (family, resource), pace = short, pace_of(chosen)
    spare = budget - multipliers_of(chosen)

    def use(kernel: Kernel) -> float:
        return float(getattr(kernel.usual_resources(family), resource))

    best, most = None, 0.0
    for name, kernel in chosen.items():
        if kernel.name not in allowed[name][1:]:
            continue
        limit = UNLIMITED if resource == "bram" else kernel.multipliers + spare
        for kept in range(allowed[name].index(kernel.name), 0, -1):
            other = options.cheapest(name, allowed[name][:kept], pace, limit)
            if other and use(other) < use(kernel):
                if use(kernel) - use(other) > most:
                    best, most = {**allowed, name: allowed[name][:kept]}, use(kernel) - use(other)
                break
    return best


def slowed(options: Options, balanced: Choice, hardware: HardwareSettings) -> Slowed:
    """A layer at II n gets the fewest multipliers that take at most n times the balanced pace."""
    scores = interval_scores(options.layers.values())
    pace, found = pace_of(balanced), {}
    for name, kernel in balanced.items():
        ii = hardware.layers.get(name, LayerSettings()).ii
        if ii is None and isinstance(hardware.schedule, int) and kernel.layer.weight_bits:
            ii = hardware.schedule
        elif ii is None and hardware.schedule == "suitability" and name in scores:
            ii = suited_interval(scores[name])
        if ii and ii > 1:
            folded = options.cheapest(name, (kernel.name,), ii * pace, kernel.multipliers)
            found[name] = (ii, folded or kernel)
    return found
