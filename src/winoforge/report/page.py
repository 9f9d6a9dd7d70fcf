"""The `report` stage: one HTML file that needs no network and no script."""

from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

import numpy as np

from winoforge.data.store import SPLITS, Dataset
from winoforge.ir.integer import IntGraph
from winoforge.network.lower import lower
from winoforge.objectives.table import OBJECTIVES
from winoforge.report.checks import checks
from winoforge.report.examples import galleries, legend
from winoforge.report.metrics import (
    class_scores,
    commonest_errors,
    macro_average,
    overlaps,
    wilson_interval,
)
from winoforge.report.pictures import ladder_plot, thumbnail, training_plot
from winoforge.report.results import Record, Results, load_results
from winoforge.report.suitability import suitability
from winoforge.report.templates import template
from winoforge.runner.job import Job

STATES = ("busy", "starved", "blocked")
SAMPLES_A_CLASS = 8
SAMPLES_IN_A_ROW = 14
MAX_SAMPLES = 160
MAX_MATRIX = 16  # classes; with more, the commonest errors are listed instead
MAX_ROWS = 100  # of a table with a row a class


@dataclass(frozen=True)
class ClassRow:
    name: str
    counts: list[int]  # by split
    samples: list[str]


def report(job: Job) -> None:
    job.output("build/report.html").write_text(render_page(load_results(job)), "utf-8", "replace")


def render_page(results: Results) -> str:
    return template("page.html.j2").render(
        vars(results),
        # The page gets passed around, so it names no folder of the machine that made it.
        title=f"{PurePath(results.model).name} on {_short_path(results.source)}",
        checks=checks(results),
        bits=_width_range(results.fixed.graph),
        activity=_activity(results.sim) if results.plan.architecture == "pipeline" else {},
        **_search_values(results),
        **(_output_values if results.evaluation.measures else _accuracy_values)(results),
    )


def _search_values(results: Results) -> dict[str, Any]:
    search, settings = results.search, results.search_settings
    trained = any(history.epochs for history in results.histories.values())
    metric = OBJECTIVES[results.data.objective].metric
    searched = len(search.candidates) > 1
    networks = {0: results.original, search.chosen: results.trained.network}
    return {
        "training_plot": training_plot(results.histories, search.chosen, metric)
        if trained
        else None,
        "ladder_plot": ladder_plot(search, settings.max_accuracy_drop, metric)
        if searched
        else None,
        "suitability": {index: suitability(each, settings) for index, each in networks.items()},
    }


def _accuracy_values(results: Results) -> dict[str, Any]:
    evaluation = results.evaluation
    exact, fixed = evaluation.float_counts, evaluation.fixed_counts
    scores = [class_scores(counts, len(evaluation.classes)) for counts in (exact, fixed)]
    rows = list(zip(evaluation.classes, zip(*scores, strict=True), strict=True))
    if len(rows) > MAX_ROWS:
        tested = [row for row in rows if row[1][1].sensitivity is not None]
        rows = sorted(tested, key=lambda row: row[1][1].f1 or 0)[:MAX_ROWS]
    large = len(evaluation.classes) > MAX_MATRIX
    return {
        "class_rows": _class_rows(results.data),
        "interval": wilson_interval(evaluation.fixed_accuracy or 0, evaluation.test_images),
        "class_scores": rows,
        "float_cells": {(actual, predicted): count for actual, predicted, count in exact},
        "average_scores": [macro_average(each) for each in scores],
        "commonest_errors": commonest_errors(fixed, MAX_MATRIX) if large else None,
    }


def _output_values(results: Results) -> dict[str, Any]:
    evaluation, data = results.evaluation, results.data
    counts = (evaluation.float_counts, evaluation.fixed_counts)
    return {
        "galleries": galleries(lower(results.trained), results.fixed, data),
        "colours": [] if OBJECTIVES[data.objective].by_class else legend(data.classes),
        "overlaps": [overlaps(each, len(data.classes)) for each in counts if each],
        "split_sizes": [len(data.split(name)) for name in SPLITS],
        "samples": [thumbnail(raw) for raw in data.split("train").raw(slice(SAMPLES_IN_A_ROW))],
    }


def _width_range(graph: IntGraph) -> str:
    """Of the input and of what is multiplied. The outputs are wide at any setting."""
    weighted = [layer for layer in graph.layers if layer.weight_bits]
    widths = {graph.input_format.bits, *(layer.input_format.bits for layer in weighted)}
    widths |= {layer.weight_bits for layer in weighted}
    return f"{min(widths)} to {max(widths)}" if len(widths) > 1 else str(max(widths))


def _activity(sim: Record | None) -> dict[str, dict[str, float]]:
    """By layer id, the shares of the simulation that it spent in each state."""
    shares = {}
    for layer in sim["layers"] if sim else ():
        cycles = sum(layer[state] for state in STATES) or 1
        shares[layer["id"]] = {state: layer[state] / cycles for state in STATES}
    return shares


def _class_rows(data: Dataset) -> list[ClassRow]:
    splits = [data.split(name) for name in SPLITS]
    counts = [np.bincount(split.labels, minlength=len(data.classes)) for split in splits]
    train = splits[0]
    shown = min(SAMPLES_A_CLASS, max(MAX_SAMPLES // len(data.classes), 1))
    rows = []
    for label, name in enumerate(data.classes[:MAX_ROWS]):
        indices = np.flatnonzero(train.labels == label)[:shown]
        samples = [thumbnail(sample) for sample in train.raw(indices)]
        rows.append(ClassRow(name, [int(count[label]) for count in counts], samples))
    return rows


def _short_path(source: str) -> str:
    parts = [part for part in PurePath(source).parts if part not in ("/", "..")]
    return "/".join(parts[-2:])
