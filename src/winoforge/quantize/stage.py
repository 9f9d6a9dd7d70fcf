"""The `quantize` task."""

import json
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from math import prod

import numpy as np
from threadpoolctl import threadpool_limits

from winoforge.config.quantize import MIN_BITS, QuantizeSettings
from winoforge.data.store import Dataset
from winoforge.errors import WinoforgeError
from winoforge.ir.integer import IntNetwork
from winoforge.network.graph import TrainedNetwork
from winoforge.network.lower import Lowered, lower
from winoforge.quantize.advice import misfit_warning, scaling_warning, spare_scores_warning
from winoforge.quantize.auto import narrowest_widths, small_split_warning
from winoforge.quantize.comparison import Comparison, Difference
from winoforge.quantize.evaluation import Evaluation, as_matrix, counted
from winoforge.quantize.gate import Gate, Verdict
from winoforge.quantize.measure import layer_errors, score_errors
from winoforge.quantize.prepare import Prepared, prepare
from winoforge.quantize.remedies import gate_message
from winoforge.quantize.retrained import with_weights_of
from winoforge.quantize.view import View
from winoforge.quantize.widths import ASSUMED_BITS
from winoforge.runner.job import Job


def quantize(job: Job) -> None:
    settings = QuantizeSettings.model_validate(job.params["quantize"])
    dataset = Dataset.open(job.inputs["data"])
    network = lower(TrainedNetwork.load(job.inputs["trained"]))
    aware = IntNetwork.load(job.inputs["aware"]) if settings.aware else None
    # How BLAS shares a product among threads changes the last bits of a float sum.
    with threadpool_limits(1):
        fixed, evaluation = _quantize_and_judge(network, dataset, settings, job.progress, aware)
    for warning in evaluation.warnings:
        job.warn(warning)

    fixed.save(job.output("build/quantized.npz"))
    job.output("build/evaluation.json").write_text(evaluation.model_dump_json() + "\n", "utf-8")
    summary: dict[str, object] = {
        "version": 1,
        "float_accuracy": evaluation.float_accuracy,
        "fixed_accuracy": evaluation.fixed_accuracy,
        "test_images": evaluation.test_images,
        "input_bits": fixed.graph.input_format.bits,
        "layers": {
            row.name: {"weight_bits": row.weight_bits, "activation_bits": row.activation_bits}
            for row in evaluation.layers[1:]
        },
    }
    if measures := evaluation.measures:
        summary |= {"version": 2, "metric": measures.metric, "agreement": measures.agreement}
    job.output("build/quantize.json").write_text(json.dumps(summary, indent=2) + "\n")


def _quantize_and_judge(
    network: Lowered,
    dataset: Dataset,
    settings: QuantizeSettings,
    progress: Callable[[str], None],
    aware: IntNetwork | None = None,
) -> tuple[IntNetwork, Evaluation]:
    validation, test = (View.of(dataset.split(name)) for name in ("validation", "test"))
    progress("calibrating")
    prepared = prepare(network, dataset, settings)
    screening, too_small = prepared.screening, None

    def gate_on(name: str, judged: View, lenders: list[View]) -> Gate | Comparison:
        if dataset.by_class:
            return Gate(prepared.network, judged, lenders, screening.outliers[name])
        return Comparison(network, dataset, judged)

    source = prepared.source
    if aware:
        fixed, source = aware, with_weights_of(aware, source)
    elif settings.bits == "auto":
        too_small = small_split_warning(len(validation), settings) if dataset.by_class else None
        trials = gate_on("validation", validation, [screening.train])
        fewest = ASSUMED_BITS if too_small else MIN_BITS
        fixed = prepared.with_widths(narrowest_widths(prepared, trials, fewest, settings, progress))
    else:
        progress("rounding the weights")
        fixed = prepared.with_settings(settings)

    progress(f"judging {len(test):,} test samples")
    gate = gate_on("test", test, [validation, replace(screening.train, bounds=None)])
    verdict = gate.judge(fixed)
    if isinstance(verdict, Difference):
        classes, measures = dataset.classes, verdict.measures
        float_counts, fixed_counts = verdict.float_counts, verdict.fixed_counts
        advice = [misfit_warning(measures)]
    else:
        in_float, in_fixed = verdict.in_float[: len(test)], verdict.in_fixed[: len(test)]
        named, scores = len(dataset.classes), prod(network.nodes[-1].output_shape)
        classes, measures = (*dataset.classes, *map(str, range(named, scores))), None
        float_counts, fixed_counts = counted(test.labels, in_float), counted(test.labels, in_fixed)
        advice = [
            spare_scores_warning(scores, named),
            scaling_warning(prepared.network, dataset, in_float),
        ]
    ordinary = replace(validation, bounds=screening.train.bounds)
    evaluation = Evaluation(
        classes=classes,
        float_confusion=as_matrix(float_counts, len(classes)) if float_counts else None,
        fixed_confusion=as_matrix(fixed_counts, len(classes)) if fixed_counts else None,
        float_counts=float_counts,
        fixed_counts=fixed_counts,
        layers=layer_errors(source, fixed, ordinary),
        calibration_images=len(prepared.calibration.samples) if prepared.calibration else 0,
        warnings=tuple(filter(None, (*advice, screening.warning, too_small))),
        measures=measures,
    )
    if verdict.passes(settings.max_accuracy_drop):
        return fixed, evaluation

    @cache
    def calibrated() -> Prepared:
        return prepare(network, dataset, settings.model_copy(update={"format": None}))

    def judge(trial: QuantizeSettings) -> Verdict | Difference:
        return gate.judge((calibrated() if settings.format else prepared).with_settings(trial))

    progress("finding the layers that lose most, and trying remedies")
    lost = [test]
    if isinstance(gate, Gate) and isinstance(verdict, Verdict):
        lost = gate.samples(verdict.to_blame(settings.max_accuracy_drop))
    with np.errstate(over="ignore", invalid="ignore"):
        errors = score_errors(source, fixed, lost)
    raise WinoforgeError(gate_message(evaluation, verdict, errors, settings, judge))
