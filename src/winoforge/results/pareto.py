"""The Pareto front."""

from collections.abc import Sequence


def on_front(costs: Sequence[Sequence[float]]) -> list[bool]:
    """For each point, whether no other costs as little in every respect and less in one."""
    front: list[tuple[float, ...]] = []
    # In this order a point comes after all that beat it, and one of those is on the front.
    for point in sorted(set(map(tuple, costs))):
        if not any(all(a <= b for a, b in zip(other, point, strict=True)) for other in front):
            front.append(point)
    best = set(front)
    return [tuple(point) in best for point in costs]
