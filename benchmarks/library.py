"""winoforge.numpy on a pynq-z1's array of 200 multipliers, beside NumPy on this machine.

    python -m benchmarks.library FOLDER [--plot FILE.png]

Verilator counts the cycles. No board is used: its times are computed from those cycles and from the
bytes that cross its link. The host's own work is measured here, with the array's answers replayed.
"""

import argparse
import time
import timeit
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy
from matplotlib.figure import Figure
from threadpoolctl import threadpool_limits

import winoforge.numpy as np
from benchmarks.projects import build_project, print_table
from winoforge.library.build import in_build
from winoforge.runtime.array.device import Device, Work
from winoforge.runtime.library.offloader import Offloader

PROJECT = {"library": {}, "hardware": {"multipliers": 200}, "boards": ["pynq-z1"]}
SIDES = (16, 32, 48, 64, 96, 128, 256, 512)
LENGTHS = (2_000, 10_000, 50_000, 100_000, 300_000)
LAGS = 1000


class Recorded(Device):
    """Runs a call on the simulator, and from `rewind` on gives the same answers at once."""

    def __init__(self, array: Device) -> None:
        self._array, self.bytes = array, 0
        self._answers: list[Any] = []
        self._replay: Iterator[Any] | None = None

    def rewind(self) -> None:
        self._replay = iter(self._answers)

    def run(self, work: Iterable[Work]) -> Iterator[Any]:
        for each in work:
            sent = each.program.image_bytes(each.images).copy()  # as a board's driver does
            if self._replay:
                yield next(self._replay).copy()
                continue
            (answer,) = self._array.run([each])
            self._answers.append(answer)
            self.bytes, self.cycles = self.bytes + sent.nbytes + answer.nbytes, self._array.cycles
            yield answer

    def close(self) -> None:
        pass


@dataclass(frozen=True)
class Point:
    """Times are in seconds."""

    macs: int
    cycles: int
    core: float
    link: float
    host: float
    numpy: float
    auto: bool  # it went to the array, once repeated

    @property
    def offloaded(self) -> float:
        return self.core + self.link + self.host


def seconds(call: Callable[[], object]) -> float:
    return min(timeit.repeat(call, timer=time.process_time, number=1, repeat=5))


def measure(build: Path, call: Callable[[], Any], macs: int) -> Point:
    on, machine, simulator = in_build(build, "sim", None, 10)
    array, expected = Recorded(simulator()), call()

    def replayed() -> None:
        array.rewind()
        call()

    with Offloader(on, machine, lambda: array, "always"):
        numpy.testing.assert_allclose(call(), expected, rtol=0, atol=1e-12, strict=True)
        host = seconds(replayed)
    with Offloader(on, machine, lambda: array, "auto") as device:
        replayed()
        auto = device.calls[0].on == on or "for a new program" in device.calls[0].reason
    core = array.cycles / (machine.clock_mhz * 1e6)
    link = array.bytes / machine.link_bytes_per_second
    return Point(macs, array.cycles, core, link, host, seconds(call), auto)


def values(dtype: str, *shape: int) -> Any:
    limits = numpy.iinfo(dtype)
    return numpy.random.default_rng(0).integers(limits.min, limits.max, shape, dtype, endpoint=True)


def product(build: Path, side: int, dtype: str = "int16") -> Point:
    return measure(build, partial(np.dot, *values(dtype, 2, side, side)), side**3)


def autocorrelation(build: Path, length: int) -> Point:
    macs = sum(length - lag for lag in range(LAGS + 1))
    return measure(build, partial(np.acf, values("int16", length), LAGS), macs)


def plot(panels: list[tuple[str, str, dict[int, Point]]], file: Path) -> None:
    figure = Figure(figsize=(9.5, 4.2), layout="constrained")
    for axes, (title, label, points) in zip(figure.subplots(1, 2), panels, strict=True):
        for name, style, text in (
            ("numpy", "o-C1", "NumPy on this machine (measured)"),
            ("offloaded", "o-C0", "Offloaded: the core, the link, and this machine as its host"),
            ("core", ":C0", "The core alone (computed from cycles at 100 MHz)"),
        ):
            times = [getattr(point, name) * 1e3 for point in points.values()]
            axes.loglog(list(points), times, style, label=text, markersize=4)
        losing = [size for size, point in points.items() if point.offloaded >= point.numpy]
        winning = [size for size in points if size > max(losing, default=0)]
        if winning:
            axes.axvspan(winning[0], winning[-1], color="C0", alpha=0.08)
        verdict = f"offloading wins from {winning[0]:,}" if winning else "the CPU wins"
        axes.set(title=f"{title}: {verdict}", xlabel=label, ylabel="ms for one call")
        axes.set_xticks(list(points), [f"{size:,}".replace(",000", "k") for size in points])
        axes.tick_params("x", which="minor", bottom=False, labelbottom=False)
        axes.yaxis.set_major_formatter("{x:g}")
        axes.grid(alpha=0.3)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", frameon=False)
    figure.savefig(file, dpi=100)


def row(name: str, point: Point) -> list[str]:
    times = (point.core, point.link, point.host, point.offloaded, point.numpy)
    counts = [f"{point.cycles:,}", f"{point.macs / 200 / point.cycles:.2f}"]
    return [name, *counts, *(f"{each * 1e3:.3g}" for each in times), ("cpu", "array")[point.auto]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--plot", type=Path, help="left out: FOLDER/library.png")
    arguments = parser.parse_args()
    build = build_project(arguments.folder.absolute(), PROJECT, "verilate")

    threadpool_limits(1)
    products = {side: product(build, side) for side in SIDES}
    signals = {length: autocorrelation(build, length) for length in LENGTHS}
    points = {
        **{f"dot, {side}x{side}, int16": point for side, point in products.items()},
        "dot, 512x512, int8": product(build, 512, "int8"),
        **{f"acf, {length:,} int16, 1,000 lags": point for length, point in signals.items()},
    }
    times = ["Core (computed)", "Link (computed)", "Host", "In all", "NumPy"]
    header = ["Call", "Cycles", "MAC/DSP/cycle", *(f"{name}, ms" for name in times), "auto"]
    print_table(header, (row(*each) for each in points.items()))
    floats = values("int16", 2, 512, 512).astype(float)
    print(f"NumPy's BLAS, 512x512 in float64: {seconds(partial(np.dot, *floats)) * 1e3:.3g} ms")
    panels = [
        ("dot of int16", "side of the matrices", products),
        ("acf at 1,000 lags", "int16 samples", signals),
    ]
    plot(panels, arguments.plot or arguments.folder / "library.png")


if __name__ == "__main__":
    main()
