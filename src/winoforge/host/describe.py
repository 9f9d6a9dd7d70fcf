"""From a build's products to the description that a host works with."""

from math import prod
from pathlib import Path

import numpy as np

from winoforge.data.store import Dataset
from winoforge.ir.integer import IntGraph
from winoforge.links.identity import build_identity
from winoforge.links.parts import Deployment
from winoforge.links.shell import Shell
from winoforge.pipeline.layout import Pipeline
from winoforge.quantize.reference import (
    input_coding,
    output_coding,
    output_codings,
    to_classes,
    to_scores,
)
from winoforge.runtime.description import Hardware, Model
from winoforge.runtime.ranges import DataRange
from winoforge.runtime.weights import Weights


def describe_model(graph: IntGraph, dataset: Dataset) -> Model:
    outputs = prod(graph.layers[-1].output_shape)
    raw, levelled = graph.raw_range, graph.levelled_range
    return Model(
        classes=dataset.classes,
        preprocessing=dataset.preprocessing,
        input=input_coding(graph),
        output=output_coding(graph),
        outputs=outputs,
        threshold=_threshold(graph) if outputs == 1 else None,
        data_range=DataRange(raw.low, raw.high, raw.faintest, *levelled) if raw else None,
        objective=dataset.objective,
        parts=graph.outputs,
        codings=output_codings(graph) if len(graph.outputs) > 1 else (),
    )


def describe_hardware(
    board: str,
    clock_mhz: float,
    deployment: Deployment,
    pipeline: Pipeline,
    quantized: Path,
    weights: Weights | None = None,
) -> Hardware:
    shell = Shell.of(pipeline)
    return Hardware(
        board=board,
        kind=deployment.driver,
        identity=(weights.logic if weights else build_identity(quantized, shell)).hex(),
        image=shell.image,
        scores=shell.scores,
        seconds_per_image=pipeline.serial_cycles / (clock_mhz * 1e6),
        baud=deployment.baud,
        core_images_per_second=clock_mhz * 1e6 / pipeline.cycles_per_image,
        weights=weights,
    )


def _threshold(graph: IntGraph) -> float:
    """The highest score that the build's own evaluation counts as the first class."""
    form = graph.layers[-1].output_format
    codes = np.arange(form.low, form.high + 1)[:, None]
    scores = to_scores(graph, codes)[:, 0]
    return float(scores[to_classes(graph, codes) == 0].max(initial=scores[0] - 1))
