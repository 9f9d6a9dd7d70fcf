import json
import re
import subprocess
import sys

import numpy as np
import pytest
from sklearn.metrics import confusion_matrix
from threadpoolctl import threadpool_limits

from tests.quantize.cases import FLATTEN, LAYERS, act, dataset, dense, pixels, trained
from winoforge.errors import WinoforgeError
from winoforge.ir.integer import IntNetwork
from winoforge.ir.node import INPUT
from winoforge.network.evaluate import run_float
from winoforge.network.lower import lower
from winoforge.quantize.evaluation import Evaluation
from winoforge.quantize.reference import quantize_input, run_network, to_classes
from winoforge.quantize.stage import quantize
from winoforge.quantize.vectors import vectors
from winoforge.runner.job import local_job


def balanced_model():
    """Names each class about equally often."""
    model = trained(LAYERS["plain"])
    model.weights["scores"]["bias"] -= run_float(lower(model), pixels(256) / 255).mean(axis=0)
    return model


def project(folder, model=None, **data):
    """The labels are the float network's own answers."""
    model = model or balanced_model()
    model.save(folder / "build/trained.npz")
    data.setdefault("label", lambda raw: run_float(lower(model), raw / 255).argmax(axis=1))
    return dataset(folder / "build/data", **{"sizes": (128, 200, 200), **data})


def run(folder, **settings):
    inputs = {"trained": "build/trained.npz", "data": "build/data"}
    job = local_job(folder, {"quantize": settings}, inputs)
    quantize(job)
    return job


def summary(folder):
    return json.loads((folder / "build/quantize.json").read_text())


def test_the_figures_are_those_of_the_stored_network_on_the_test_split(tmp_path):
    test = project(tmp_path).split("test")
    assert not run(tmp_path, bits=4, max_accuracy_drop=1).warnings
    fixed = IntNetwork.load(tmp_path / "build/quantized.npz")
    q = run_network(fixed, quantize_input(fixed.graph, test.read(slice(None))))
    classes = to_classes(fixed.graph, q)
    evaluation = Evaluation.load(tmp_path / "build/evaluation.json")
    assert summary(tmp_path)["float_accuracy"] == 1
    assert 0.5 < summary(tmp_path)["fixed_accuracy"] == np.mean(classes == test.labels) < 1
    np.testing.assert_array_equal(
        evaluation.fixed_confusion, confusion_matrix(test.labels, classes)
    )
    rows = {row.name: row for row in evaluation.layers}
    assert list(rows) == [INPUT, "first", "pool", "second", "scores"]
    assert rows["pool"].own_error == 0 < rows["scores"].own_error < rows["scores"].total_error


def test_the_gate_allows_exactly_the_drop_that_is_set(tmp_path):
    project(tmp_path)
    run(tmp_path, bits=4, max_accuracy_drop=1)
    lost = round((1 - summary(tmp_path)["fixed_accuracy"]) * 200)
    run(tmp_path, bits=4, max_accuracy_drop=lost / 200)
    with pytest.raises(WinoforgeError, match=r"falls from 100\.00% in float"):
        run(tmp_path, bits=4, max_accuracy_drop=(lost - 1) / 200)


@pytest.mark.parametrize(
    ("layer", "culprit"),
    [("second", "second (4-bit weights"), ("first", "first (4-bit weights"), (None, "the input")],
)
def test_a_failed_gate_names_the_layer_at_fault_and_remedies_that_work(layer, culprit, tmp_path):
    def with_width(bits):
        own = {"layers": {layer: {"bits": bits}}} if layer else {"input_bits": bits}
        return {"bits": 12, "max_accuracy_drop": 0, **own}

    project(tmp_path)
    with pytest.raises(WinoforgeError) as failure:
        run(tmp_path, **with_width(4))
    message = str(failure.value)
    assert message.splitlines()[2].strip().startswith(culprit)
    assert not (tmp_path / "build/quantized.npz").exists()

    def advised(words):
        return re.search(rf"{words} to (\d+(\.\d+)?)", message)[1]

    local = f"layers.{layer}, set weight_bits" if layer else "input_bits"
    run(tmp_path, **with_width(int(advised(local))))
    run(tmp_path, bits=int(advised("quantize.bits")), max_accuracy_drop=0)
    run(tmp_path, **with_width(4) | {"max_accuracy_drop": float(advised("max_accuracy_drop"))})


def test_a_failed_gate_says_so_if_no_width_helps(tmp_path):
    """Two classes differ by far less than a step of the widest scores."""
    model = balanced_model()
    arrays = model.weights["scores"]
    arrays["kernel"][:, 1], arrays["bias"][1] = arrays["kernel"][:, 0], arrays["bias"][0] + 1e-5
    project(tmp_path, model)
    with pytest.raises(WinoforgeError, match="No width that was tried passes") as failure:
        run(tmp_path)
    assert "quantize.bits" not in str(failure.value)


def test_auto_narrows_as_far_as_the_allowed_drop_lets_it(tmp_path):
    project(tmp_path)

    def open_widths(drop):
        run(tmp_path, bits="auto", max_accuracy_drop=drop, layers={"second": {"weight_bits": 13}})
        layers = summary(tmp_path)["layers"]
        assert (layers["second"]["weight_bits"], layers["scores"]["activation_bits"]) == (13, 16)
        first = layers["first"].values()
        return [summary(tmp_path)["input_bits"], *first, layers["scores"]["weight_bits"]]

    assert open_widths(1) == [4, 4, 4, 4]
    assert 4 < max(open_widths(0.04)) < 10


def test_the_test_split_has_no_say_and_validation_only_in_auto(tmp_path):
    def network_bytes(seeds, bits):
        project(tmp_path, seeds=seeds)
        run(tmp_path, bits=bits, max_accuracy_drop=0.1)
        return (tmp_path / "build/quantized.npz").read_bytes()

    assert network_bytes((1, 2, 3), 8) == network_bytes((1, 5, 6), 8) != network_bytes((4, 2, 3), 8)
    assert network_bytes((1, 2, 3), "auto") == network_bytes((1, 2, 6), "auto")


def test_the_bytes_do_not_depend_on_the_folder_or_the_threads(tmp_path):
    results = []
    for threads in (1, 2):
        folder = tmp_path / str(threads)
        project(folder)
        with threadpool_limits(threads):
            run(folder, bits=16)
        results.append({path.name: path.read_bytes() for path in folder.glob("build/*.*")})
    assert results[0] == results[1]


def test_a_single_sigmoid_output_separates_two_classes(tmp_path):
    model = trained([FLATTEN, dense(1, name="brightness"), act("sigmoid")])
    model.weights["brightness"]["kernel"][:] = 0.1
    model.weights["brightness"]["bias"][:] = -10.8
    project(tmp_path, model, classes="ab", label=lambda raw: raw.mean(axis=(1, 2, 3)) > 127.5)
    assert not run(tmp_path).warnings
    assert summary(tmp_path)["fixed_accuracy"] >= 0.99


def test_near_chance_suggests_the_scaling_that_works(tmp_path):
    model = balanced_model()
    labels = lower(model)
    expects_raw = balanced_model()
    expects_raw.weights["first"]["kernel"] /= 255
    project(tmp_path, expects_raw, label=lambda raw: run_float(labels, raw / 255).argmax(axis=1))
    (warning,) = run(tmp_path, max_accuracy_drop=1).warnings
    assert "near chance. Check the scaling" in warning
    assert "With `scale: 1` it gets 100%" in warning


def test_near_chance_does_not_suggest_the_scaling_that_is_in_use(tmp_path):
    def wrong_on_the_test_split(raw):
        return (run_float(network, raw / 255).argmax(axis=1) + (len(raw) == 90)) % 4

    network = lower(balanced_model())
    project(tmp_path, label=wrong_on_the_test_split, sizes=(128, 100, 90))
    (warning,) = run(tmp_path, max_accuracy_drop=1).warnings
    assert warning.endswith("Check the order of the classes too, or train for longer.")


def test_vectors_are_test_images_and_then_extremes(tmp_path):
    test = project(tmp_path).split("test")
    run(tmp_path, max_accuracy_drop=1)
    vectors(local_job(tmp_path, {}, {"network": "build/quantized.npz", "data": "build/data"}))
    stored = np.load(tmp_path / "build/vectors.npz")
    *real, low, high, chequered, noise = inputs = stored["inputs"]
    np.testing.assert_array_equal(real, test.raw(slice(48)).astype(int) - 128)
    assert (low.max(), high.min()) == (-128, 127)
    assert {np.abs(np.diff(chequered, axis=axis)).min() for axis in range(3)} == {255}
    assert len(np.unique(noise)) > 100
    fixed = IntNetwork.load(tmp_path / "build/quantized.npz")
    np.testing.assert_array_equal(stored["expected"], run_network(fixed, inputs))


def test_quantising_needs_no_tensorflow():
    code = "import sys, winoforge.quantize.stage, winoforge.quantize.vectors; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "winoforge.quantize.convert" in modules
    assert not {"tensorflow", "keras"} & set(modules)


def test_a_network_that_knows_more_classes_than_the_data_has(tmp_path):
    model = trained([FLATTEN, dense(7)])
    test = project(tmp_path, model, label=lambda raw: np.arange(len(raw)) % 2).split("test")
    job = run(tmp_path, max_accuracy_drop=1)
    assert "gives 7 scores" in job.warnings[0]
    evaluation = Evaluation.load(tmp_path / "build/evaluation.json")
    answers = run_float(lower(model), test.read(slice(None))).argmax(axis=1)
    assert len(evaluation.classes) == 7
    np.testing.assert_array_equal(
        evaluation.float_confusion, confusion_matrix(test.labels, answers, labels=range(7))
    )
