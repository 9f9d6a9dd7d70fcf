"""Plots and samples, as data URIs. They hold no names: users' text stays in the page's HTML."""

import base64
import io
from collections.abc import Mapping
from math import isqrt
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, LogLocator, MaxNLocator, NullFormatter, PercentFormatter
from numpy.typing import NDArray
from PIL import Image

from winoforge.search.result import SearchResult
from winoforge.train.history import History

BLUE, ORANGE, GREY, INK = "#1f63b5", "#c8570f", "#9aa5b1", "#3e4c59"
THUMBNAIL = 96  # pixels, at most
_STYLE: list[Any] = [
    "default",  # whatever the user's matplotlibrc says
    {
        "svg.hashsalt": "winoforge",
        "font.size": 9,
        "figure.constrained_layout.use": True,
        "axes.grid": True,
        "axes.axisbelow": True,
        "grid.color": "#e4e7eb",
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.edgecolor": GREY,
        "legend.frameon": False,
        **dict.fromkeys(["text.color", "axes.labelcolor", "xtick.color", "ytick.color"], INK),
    },
]


def training_plot(histories: Mapping[int, History], chosen: int, metric: str) -> str:
    with matplotlib.style.context(_STYLE):
        figure = Figure((10, 3))
        for axes, measure in zip(figure.subplots(1, 2), ("loss", "accuracy"), strict=True):
            others = [history for index, history in histories.items() if index != chosen]
            for number, history in enumerate(history for history in others if history.epochs):
                label = None if number else "other candidates, validation"
                _curve(axes, history, f"validation_{measure}", color=GREY, lw=0.8, label=label)
            own, name = histories[chosen], f"candidate {chosen}"
            if own.epochs:
                _curve(axes, own, measure, color=BLUE, label=f"{name}, training")
                _curve(
                    axes, own, f"validation_{measure}", color=ORANGE, label=f"{name}, validation"
                )
            if own.kept_epoch < len(own.epochs):
                axes.axvline(own.kept_epoch, color=INK, ls=":", lw=1, label="epoch kept")
            axes.set(xlabel="epoch", ylabel=measure if measure == "loss" else metric)
            axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=4)
        return _svg(figure)


def ladder_plot(search: SearchResult, allowed_drop: float, metric: str) -> str:
    trained = [
        (index, candidate.macs, candidate.validation_accuracy)
        for index, candidate in enumerate(search.candidates)
        if candidate.validation_accuracy is not None
    ]
    _, macs, accuracies = zip(*trained, strict=True)
    with matplotlib.style.context(_STYLE):
        figure = Figure((10, 3.2))
        axes = figure.subplots()
        best = max(accuracies)
        band = "within the allowed drop of the best"
        axes.axhspan(max(best - allowed_drop, 0), best, color=BLUE, alpha=0.1, lw=0, label=band)
        axes.plot(macs, accuracies, "o-", color=BLUE, lw=0.8, label="trained")
        for index, x, y in trained:
            axes.annotate(str(index), (x, y), (0, 8), textcoords="offset points", ha="center")
            if index == search.chosen:
                axes.plot(x, y, "o", color=ORANGE, ms=10, label="chosen")
        if skipped := [candidate.macs for candidate in search.candidates if candidate.skipped]:
            foot = axes.get_xaxis_transform()
            axes.plot(
                skipped, [0.04] * len(skipped), "x", color=GREY, transform=foot, label="skipped"
            )
        axes.set(xlabel="MACs an image", ylabel=f"validation {metric}")
        sizes = [candidate.macs for candidate in search.candidates]
        if max(sizes) > 10 * min(sizes):
            axes.set_xscale("log")
            axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axes.margins(y=0.25)
        axes.set_ylim(top=min(axes.get_ylim()[1], 1))
        axes.xaxis.set_major_formatter(EngFormatter())
        axes.xaxis.set_minor_formatter(NullFormatter())
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        figure.legend(loc="outside upper center", ncols=4)
        return _svg(figure)


def scatter_plot(wanted: NDArray[Any], found: NDArray[Any], against: str) -> str:
    with matplotlib.style.context(_STYLE):
        figure = Figure((3.4, 3.2))
        axes = figure.subplots()
        axes.axline((float(wanted[0]),) * 2, slope=1, color=GREY, lw=0.8, zorder=1)
        axes.plot(wanted, found, ".", color=BLUE, ms=4, alpha=0.6)
        axes.set(xlabel=against, ylabel="fixed point")
        return _svg(figure)


def thumbnail(raw: NDArray[Any]) -> str:
    """Images as they are. Any other sample is its first channel, stretched from black to white."""
    if raw.dtype == np.uint8 and raw.shape[2] <= 4:
        pixels = raw[..., :3] if raw.shape[2] >= 3 else raw[..., 0]
    else:
        values = np.abs(raw) if np.iscomplexobj(raw) else raw.astype(np.float64)
        if values.ndim == 3 and values.shape[:2] == (1, 1):  # a vector, folded into rows
            side = max(n for n in range(1, isqrt(values.size) + 1) if values.size % n == 0)
            values = values.reshape(side, -1)
        if values.ndim == 3 and values.shape[2] != 3:
            values = values[..., 0]
        pixels = (255 * (values - values.min()) / (np.ptp(values) or 1)).astype(np.uint8)
    image, buffer = Image.fromarray(pixels), io.BytesIO()
    image.thumbnail((THUMBNAIL, THUMBNAIL))
    image.save(buffer, "PNG")
    return _uri("image/png", buffer)


def _curve(axes: Any, history: History, measure: str, **style: Any) -> None:
    values = [getattr(epoch, measure) for epoch in history.epochs]
    axes.plot(range(1, len(values) + 1), values, marker=".", ms=4, **style)


def _svg(figure: Figure) -> str:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="svg", metadata={"Date": None, "Creator": None})
    return _uri("image/svg+xml", buffer)


def _uri(kind: str, buffer: io.BytesIO) -> str:
    return f"data:{kind};base64,{base64.b64encode(buffer.getvalue()).decode()}"
