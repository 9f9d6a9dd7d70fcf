"""Where a sweep's points lie in each plot. The template draws them, so each has its own label."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from matplotlib.ticker import EngFormatter, LogLocator, MaxNLocator

from winoforge.results.pareto import on_front

if TYPE_CHECKING:
    from winoforge.results.sweep import Row

MARGIN = 0.08  # of an axis, at each end
NUMBER_ROOM = 0.055  # of an axis: what the number above a point needs
LOG_FROM = 12  # the ratio of the largest value to the smallest from which an axis is logarithmic


@dataclass(frozen=True)
class Axis:
    """A place is a fraction of the axis's length."""

    label: str
    places: list[float]  # a built row each
    costs: list[float]  # lower is better
    ticks: list[tuple[float, str]]


@dataclass(frozen=True, eq=False)
class Point:
    x: float
    y: float
    rows: list[tuple[int, "Row"]]  # all that lie here, with their numbers

    @property
    def pareto(self) -> bool:
        return any(row.pareto for _, row in self.rows)


@dataclass(frozen=True)
class Plot:
    x: Axis
    y: Axis
    points: list[Point]
    edge: list[tuple[float, float]]  # through the points that are best in these two figures alone

    def labelled(self) -> list[Point]:
        """The points of the front that have room for their numbers."""
        shown: list[Point] = []
        for point in self.points:
            gaps = (max(abs(point.x - other.x), abs(point.y - other.y) / 2) for other in shown)
            if point.pareto and all(gap >= NUMBER_ROOM for gap in gaps):
                shown.append(point)
        return shown


def plots(rows: Sequence["Row"]) -> list[Plot]:
    numbered = [(number, row) for number, row in enumerate(rows, 1) if not row.reason]
    built = [row for _, row in numbered]
    if not built:
        return []

    def axis(label: str, name: str) -> Axis:
        return _axis(label, [getattr(row, name) or 0 for row in built])

    if all(row.clock_mhz for row in built):
        speed = _axis(
            "images/s in the core", [r.images_per_second or 0 for r in built], higher=True
        )
        times = [(row.latency_cycles or 0) / (row.clock_mhz or 1) for row in built]
        latency = _axis("latency, \N{MICRO SIGN}s", times)
    else:
        rates = [1e6 / (row.cycles_per_image or 1) for row in built]
        speed = _axis("images per million cycles", rates, higher=True)
        latency = axis("latency, cycles", "latency_cycles")
    dsp, lut, bram = axis("DSP", "dsp"), axis("LUT", "lut"), axis("block RAM", "bram")
    pairs = [(dsp, speed), (dsp, latency), (lut, speed), (bram, speed)]
    qualities = [row.quality for row in built if row.quality]
    if len(qualities) == len(built) and len({each.name for each in qualities}) == 1:
        values = [100 * each.in_fixed for each in qualities]
        quality = _axis(f"{qualities[0].name} in fixed point, %", values, higher=True)
        pairs += [(speed, quality), (lut, quality)]
    return [_plot(x, y, numbered) for x, y in pairs]


def _plot(x: Axis, y: Axis, numbered: list[tuple[int, "Row"]]) -> Plot:
    places = list(zip(x.places, y.places, strict=True))
    points: dict[tuple[float, float], Point] = {}
    for place, row in zip(places, numbered, strict=True):
        points.setdefault(place, Point(*place, [])).rows.append(row)
    best = on_front(list(zip(x.costs, y.costs, strict=True)))
    edge = sorted({place for place, is_best in zip(places, best, strict=True) if is_best})
    return Plot(x, y, sorted(points.values(), key=lambda point: point.pareto), edge)


def _axis(label: str, values: list[float], *, higher: bool = False) -> Axis:
    low, high = min(values), max(values)
    logarithmic = low > 0 and high >= LOG_FROM * low

    def place(value: float) -> float:
        if low == high:
            return 0.5
        share = math.log(value / low, high / low) if logarithmic else (value - low) / (high - low)
        return MARGIN + (1 - 2 * MARGIN) * share

    locator: LogLocator | MaxNLocator
    if logarithmic:
        locator = LogLocator(subs=(1, 2, 5) if high < 200 * low else (1,), numticks=12)
    else:
        locator = MaxNLocator(5, steps=[1, 2, 5, 10], integer=all(v % 1 == 0 for v in values))
    marks = [low] if low == high else map(float, locator.tick_values(low, high))
    text = "{:.6g}".format if high < 1000 else EngFormatter(sep="").format_eng
    ticks = [(place(mark), text(mark)) for mark in marks if 0 <= place(mark) <= 1]
    costs = [-value if higher else value for value in values]
    return Axis(label, list(map(place, values)), costs, ticks)
