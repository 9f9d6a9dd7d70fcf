"""The `quantize` task."""

import json
from collections.abc import Callable
from math import prod

from threadpoolctl import threadpool_limits

from winoforge.config.quantize import QuantizeSettings
from winoforge.data.store import Dataset
from winoforge.errors import WinoforgeError
from winoforge.ir.integer import IntNetwork
from winoforge.network.graph import TrainedNetwork
from winoforge.network.lower import Lowered, lower
from winoforge.quantize.advice import gate_message, scaling_warning, spare_scores_warning
from winoforge.quantize.auto import narrowest_widths
from winoforge.quantize.calibration import calibrate
from winoforge.quantize.convert import convert, convert_to_format
from winoforge.quantize.equalize import equalize
from winoforge.quantize.evaluation import Evaluation, correct
from winoforge.quantize.measure import (
    confusion,
    fixed_classes,
    float_classes,
    layer_errors,
    score_errors,
)
from winoforge.quantize.widths import widths_for
from winoforge.runner.job import Job


def quantize(job: Job) -> None:
    settings = QuantizeSettings.model_validate(job.params["quantize"])
    dataset = Dataset.open(job.inputs["data"])
    network = lower(TrainedNetwork.load(job.inputs["trained"]))
    # How BLAS shares a product among threads changes the last bits of a float sum.
    with threadpool_limits(1):
        fixed, evaluation = _quantize_and_judge(network, dataset, settings, job.progress)
    for warning in evaluation.warnings:
        job.warn(warning)

    fixed.save(job.output("build/quantized.npz"))
    job.output("build/evaluation.json").write_text(evaluation.model_dump_json() + "\n", "utf-8")
    summary = {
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
    job.output("build/quantize.json").write_text(json.dumps(summary, indent=2) + "\n")


def _quantize_and_judge(
    network: Lowered, dataset: Dataset, settings: QuantizeSettings, progress: Callable[[str], None]
) -> tuple[IntNetwork, Evaluation]:
    validation, test = dataset.split("validation"), dataset.split("test")
    if settings.format:
        source, fixed, images = network, convert_to_format(network, settings), 0
    else:
        progress("calibrating")
        train, input_range = dataset.split("train"), dataset.preprocessing.value_range()
        calibration = equalize(calibrate(network, train, settings.calibration_images, input_range))
        if settings.bits == "auto":
            widths = narrowest_widths(calibration, validation, settings, progress)
        else:
            widths = widths_for(network.nodes, settings)
        progress("rounding the weights")
        source, fixed = calibration.network, convert(calibration, widths)
        images = calibration.images

    progress(f"classifying {len(test):,} test images")
    in_float = float_classes(network, test)
    named, scores = len(dataset.classes), prod(network.nodes[-1].output_shape)
    classes = (*dataset.classes, *map(str, range(named, scores)))
    warnings = (spare_scores_warning(scores, named), scaling_warning(network, dataset, in_float))
    evaluation = Evaluation(
        classes=classes,
        float_confusion=confusion(test.labels, in_float, len(classes)),
        fixed_confusion=confusion(test.labels, fixed_classes(fixed, test), len(classes)),
        layers=layer_errors(source, fixed, validation),
        calibration_images=images,
        warnings=tuple(filter(None, warnings)),
    )
    # From counts, so that a drop of exactly the limit is not failed by float subtraction.
    lost = correct(evaluation.float_confusion) - correct(evaluation.fixed_confusion)
    if lost / len(test) > settings.max_accuracy_drop:
        progress("finding the layers that lose most")
        errors = score_errors(source, fixed, validation)
        raise WinoforgeError(gate_message(evaluation, errors, settings))
    return fixed, evaluation
