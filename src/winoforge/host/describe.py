"""From a build's products to the description that a host works with."""

from math import prod
from pathlib import Path

import numpy as np

from winoforge.data.store import Dataset
from winoforge.host.description import Coding, Hardware, Model
from winoforge.ir.integer import IntGraph
from winoforge.links.ecp5_clock import clock_for
from winoforge.links.identity import build_identity
from winoforge.links.regmap import Shell
from winoforge.network.graph import INPUT
from winoforge.pipeline.model import Plan
from winoforge.quantize.reference import to_classes, to_scores


def describe_model(graph: IntGraph, dataset: Dataset) -> Model:
    last = graph.layers[-1]
    given, made = graph.input_format, last.output_format
    outputs = prod(last.output_shape)
    return Model(
        classes=dataset.classes,
        preprocessing=dataset.preprocessing,
        input=Coding(graph.scales[INPUT], given.zero_point, given.bits),
        output=Coding(graph.scales[last.name], made.zero_point, made.bits),
        outputs=outputs,
        threshold=_threshold(graph) if outputs == 1 else None,
    )


def describe_hardware(board: str, kind: str, plan: Plan, quantized: Path) -> Hardware:
    shell, mhz = Shell.of(plan), plan.boards[board].clock_mhz
    return Hardware(
        board=board,
        kind=kind,
        identity=build_identity(quantized, shell).hex(),
        image=shell.image,
        scores=shell.scores,
        # A lone image passes through the layers one after another.
        seconds_per_image=sum(layer.cycles for layer in plan.layers) / (mhz * 1e6),
        baud=clock_for(board, mhz).baud if kind == "ecp5" else None,
    )


def _threshold(graph: IntGraph) -> float:
    """The highest score that the build's own evaluation counts as the first class."""
    form = graph.layers[-1].output_format
    codes = np.arange(form.low, form.high + 1)[:, None]
    scores = to_scores(graph, codes)[:, 0]
    return float(scores[to_classes(graph, codes) == 0].max(initial=scores[0] - 1))
