"""Test samples with their labels and outputs, where samples have no class."""

from dataclasses import dataclass

import numpy as np

from winoforge.data.store import Dataset
from winoforge.ir.integer import IntNetwork
from winoforge.ir.node import batch_size
from winoforge.network.evaluate import run_float
from winoforge.network.lower import Lowered
from winoforge.quantize.reference import quantize_input, run_network, to_scores
from winoforge.report.pictures import scatter_plot, thumbnail
from winoforge.runtime.answers import as_pictures, palette
from winoforge.runtime.outputs import Array, parts_of

SHOWN = 8
_PLOTTED = 128  # samples, or one batch of large ones
_POINTS = 600


@dataclass(frozen=True)
class Gallery:
    """Of one output. It has rows of pictures if it can, and otherwise a plot."""

    name: str
    rows: dict[str, list[str]]
    plot: str | None = None


def galleries(network: Lowered, fixed: IntNetwork, data: Dataset) -> list[Gallery]:
    test, objective = data.split("test"), data.objective_for(network.outputs)
    chosen = slice(min(max(batch_size(network.nodes), SHOWN), _PLOTTED))
    x = test.read(chosen)
    streams = {
        "Float": np.concatenate([run_float(network, sample[None]) for sample in x]),
        "Fixed point": to_scores(fixed.graph, run_network(fixed, quantize_input(fixed.graph, x))),
    }
    inputs = {"Input": [thumbnail(sample) for sample in test.raw(slice(SHOWN))]}

    if data.classes and not objective.by_class:
        (output,) = network.outputs
        masks = (
            {"Label": test.targets(chosen).reshape(-1, *output.map[:2])} if data.labelled else {}
        )
        masks |= {kind: output.classes_of(stream) for kind, stream in streams.items()}
        colours = palette(len(data.classes))
        rows = {kind: _thumbnails(colours[each]) for kind, each in masks.items()}
        return [Gallery(output.name, inputs | rows)]

    parts = {"Label": parts_of(network.outputs, test.targets(chosen))} if data.labelled else {}
    parts |= {kind: objective.given(stream) for kind, stream in streams.items()}
    found = []
    for number, output in enumerate(network.outputs):
        own = {kind: each[number] for kind, each in parts.items()}
        # All at once, so that one level of grey means one value in every row.
        together = np.concatenate([part[:SHOWN] for part in own.values()])
        pictures = as_pictures(output, together, data.preprocessing)
        if pictures is None:
            found.append(Gallery(output.name, {}, _plot(own)))
        else:
            rows = dict(zip(own, map(_thumbnails, np.split(pictures, len(own))), strict=True))
            found.append(Gallery(output.name, inputs | rows))
    return found


def legend(classes: tuple[str, ...]) -> list[str]:
    """Each class's colour, for CSS."""
    return [f"#{colour.tobytes().hex()}" for colour in palette(len(classes))[:-1]]


def _thumbnails(pictures: Array) -> list[str]:
    return [thumbnail(picture) for picture in pictures[:SHOWN]]


def _plot(parts: dict[str, Array]) -> str:
    """Fixed point against the labels or, without them, against float."""
    kind, found = next(iter(parts)), parts["Fixed point"].ravel()
    points = np.random.default_rng(0).choice(found.size, min(found.size, _POINTS), replace=False)
    return scatter_plot(parts[kind].ravel()[points], found[points], kind.lower())
