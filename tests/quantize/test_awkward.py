"""Data and weights that one scale for each tensor would get wrong."""

from pathlib import Path

import numpy as np
import pytest
from scipy.special import expit

from tests.quantize.awkward import (
    CLASSES,
    COLUMNS,
    FIRST_ROW,
    Perceptron,
    assert_same_answers,
    built,
    clusters,
    predicted,
)
from tests.quantize.cases import HEAD, LAYERS, RELU, act, conv, pixels, relative_error, trained
from winoforge.data.store import Dataset
from winoforge.errors import WinoforgeError
from winoforge.host.describe import describe_model
from winoforge.ir.integer import IntNetwork
from winoforge.network.evaluate import run_float
from winoforge.network.lower import lower, lower_structure
from winoforge.quantize.calibration import _rare_classes
from winoforge.quantize.reference import quantize_input, run_network
from winoforge.runtime.description import load_description, save_description

FORMAT_1 = Path(__file__).parents[1] / "formats/v1"
UNLIKE = np.geomspace(1e-3, 1e4, COLUMNS)
PROBE = clusters(80, seed=1)[0]


def stored(folder):
    return IntNetwork.load(folder / "build/quantized.npz")


@pytest.mark.parametrize("shape", [(1, 1, COLUMNS), (COLUMNS, 1, 1), (3, 2, 2)])
@pytest.mark.parametrize(
    ("gains", "offsets"),
    [(UNLIKE, 0), (1e-3, 1.1), (1, -5000), (UNLIKE, 300 * UNLIKE[::-1] ** 0.1)],
)
def test_columns_of_any_scale_and_offset(gains, offsets, shape, tmp_path):
    model, (x, labels) = Perceptron().reading(gains, offsets), clusters(500)
    assert "far outside" not in built(tmp_path, model.trained(shape), x * gains + offsets, labels)
    scores = assert_same_answers(tmp_path, PROBE * gains + offsets, Perceptron()(PROBE))
    assert relative_error(scores, Perceptron()(PROBE)) < 0.03
    assert stored(tmp_path).graph.input_shape == shape


def test_ordinary_columns_share_one_scale(tmp_path):
    built(tmp_path, Perceptron().trained(), *clusters(500))
    graph = stored(tmp_path).graph
    assert graph.input_gains == graph.input_offsets == graph.score_offsets == ()


@pytest.mark.parametrize("pixel_data", [False, True])
def test_unlike_channels_with_padding_and_two_readers(pixel_data, tmp_path):
    gains = np.array([1e-2, 1, 1e2])
    two = [conv(3, name="a"), conv(3, (1, 3), name="b", inputs=("<input>",))]
    model = trained([*two, {"op": "add", "inputs": ("a", "b")}, RELU, *HEAD])
    for name in "ab":
        model.weights[name]["kernel"] /= np.float32(gains[:, None])
    raw, x = pixels(400), pixels(400) / 255 * gains
    given, scaling = (raw, {"std": tuple(1 / gains)}) if pixel_data else (x, None)
    expected = run_float(lower(model), x)
    built(tmp_path, model, given, expected.argmax(axis=1), 50, scaling, max_accuracy_drop=1)
    assert relative_error(predicted(tmp_path, given)[0], expected) < 0.03


def test_an_offset_is_not_taken_from_an_input_that_is_padded(tmp_path):
    model, x = trained(LAYERS["plain"]), pixels(200) / 255 + 10
    expected = run_float(lower(model), x)
    built(tmp_path, model, x, expected.argmax(axis=1), 50, max_accuracy_drop=1)
    assert relative_error(predicted(tmp_path, x)[0], expected) < 0.02


@pytest.mark.parametrize("shift", [0, 25, -45])
@pytest.mark.parametrize(("name", "exact"), [("sigmoid", expit), ("tanh", np.tanh)])
def test_a_last_function_that_saturates_ties_no_classes(name, exact, shift, tmp_path):
    model = Perceptron()
    model.second_bias += shift
    network = model.trained(tail=[act(name, name="last"), {"op": "reshape"}])
    built(tmp_path, network, *clusters(500), bits=12, layers={"last": {"bits": 14}})
    scores = assert_same_answers(tmp_path, PROBE, model(PROBE))
    assert scores.dtype == np.float32
    np.testing.assert_allclose(scores, exact(model(PROBE)), atol=0.02)
    fixed = stored(tmp_path)
    codes = run_network(fixed, quantize_input(fixed.graph, PROBE))
    np.testing.assert_array_equal(codes.argmax(axis=1), scores.argmax(axis=1))
    assert [n.name for n in fixed.graph.layers] == [
        n.name for n in lower_structure(network.network)
    ]


def with_rare_class(spike, rows, count=3000):
    """The spare class is named when the third column has a spike."""
    model, (x, labels) = Perceptron(), clusters(count)
    model.first[2, -1], model.first_bias[-1] = np.sign(spike), -8
    model.second[-1, -1] = 12
    x[rows, 2] += spike
    labels[rows] = CLASSES
    probe = PROBE.copy()
    probe[::2, 2] += spike
    return model, x, labels, probe


@pytest.mark.parametrize("spike", [25, -25, 60])
def test_a_rare_class_keeps_its_mark(spike, tmp_path):
    model, x, labels, probe = with_rare_class(spike, [1500, 2001, 2502])
    assert not built(tmp_path, model.trained(), x, labels, calibration_images=256)
    scores = assert_same_answers(tmp_path, probe, model(probe))
    assert relative_error(scores, model(probe)) < 0.03


@pytest.mark.parametrize("spike", [25, 1e4])
def test_a_rare_class_and_outliers_together(spike, tmp_path):
    model, x, labels, probe = with_rare_class(spike, [1500, 2001, 2502])
    x[7, 2], x[1200, 5] = -9999, 1e30
    said = built(tmp_path, model.trained(), x, labels)
    assert said.startswith("2 samples have values")
    scores, _ = predicted(tmp_path, probe)
    np.testing.assert_array_equal(scores.argmax(axis=1), model(probe).argmax(axis=1))


def test_the_gate_fails_a_lost_class_that_the_test_split_lacks(tmp_path):
    """The one type cannot hold the spike."""
    model, x, labels, _ = with_rare_class(25, [1500, 2001, 2502])
    with pytest.raises(WinoforgeError) as failure:
        built(tmp_path, model.trained(), x, labels, format="ap_fixed<12,4>")
    assert "The class 'c4' falls from 3 right in float to 0" in str(failure.value)
    assert "and remove quantize.format. That gives 100.00%" in str(failure.value)


@pytest.mark.parametrize("value", [-9999, 9999, 1e30, -3e38, 99])
@pytest.mark.parametrize("rows", [[3], [0, 4, 8, 150], [350], [450, 451]], ids=str)
def test_outliers_set_no_scale_and_are_named(value, rows, tmp_path):
    model, (x, labels) = Perceptron(), clusters(500)
    x[rows, 4] = value
    said = built(tmp_path, model.trained(), x, labels)
    assert all(f"row {FIRST_ROW + row} holds {value:g}" in said for row in rows)
    scores = assert_same_answers(tmp_path, PROBE, model(PROBE))
    assert relative_error(scores, model(PROBE)) < 0.1
    assert "input clips" in predicted(tmp_path, x[rows])[1]


def test_an_outlier_that_is_small_beside_another_column(tmp_path):
    model, (x, labels) = Perceptron().reading(UNLIKE, 0), clusters(500)
    x *= UNLIKE
    x[20, 1] = -99
    assert f"row {FIRST_ROW + 20} holds -99 " in built(tmp_path, model.trained(), x, labels)
    assert_same_answers(tmp_path, PROBE * UNLIKE, Perceptron()(PROBE))


@pytest.mark.parametrize("size", [1e4, 1e9])
@pytest.mark.parametrize(
    "signs", [(0, 0, 0, 0, -1), (-1, 0, -2, 0, -1), (0, 1, 0, 0, 0), (1, 0, 1, 1, -1)], ids=str
)
def test_huge_last_biases(size, signs, tmp_path):
    model = Perceptron()
    model.second_bias = np.float32(model.second_bias + size * np.array(signs))
    x = clusters(500)[0]
    built(tmp_path, model.trained(), x, model(x).argmax(axis=1), max_accuracy_drop=1)
    expected = model(PROBE)
    scores, _ = predicted(tmp_path, PROBE)
    np.testing.assert_allclose(scores, expected, rtol=1e-6, atol=0.3)
    clear = np.diff(np.sort(expected)[:, -2:])[:, 0] > 0.3
    fixed = stored(tmp_path)
    for got in (scores, run_network(fixed, quantize_input(fixed.graph, PROBE))):
        np.testing.assert_array_equal(got.argmax(axis=1)[clear], expected.argmax(axis=1)[clear])


def dead_unit(model):
    model.first[:, -1], model.first_bias[-1], model.second[-1] = 1, -1e9, 1e4


def dead_unit_of_huge_weights(model):
    model.first[:, -1], model.first_bias[-1], model.second[-1] = 1e4, -1e9, 1


def silent_unit(model):
    model.second[-1, 1] = -1e4


def blank_column(model):
    model.first[0] = 1e4


def lifted_units(model):
    model.first_bias[[1, COLUMNS + 1]] += 1e4
    model.second[COLUMNS + 1] = 0
    model.second_bias -= 1e4 * model.second[1]


def constant_unit(model):
    model.first_bias[-1], model.second[-1] = 1e9, 1e-9


@pytest.mark.parametrize(
    "spoil",
    [dead_unit, dead_unit_of_huge_weights, silent_unit, blank_column, lifted_units, constant_unit],
)
def test_huge_weights_and_hidden_biases(spoil, tmp_path):
    model, (x, labels), probe = Perceptron(), clusters(500), PROBE.copy()
    spoil(model)
    x[:, 0] = probe[:, 0] = 0
    built(tmp_path, model.trained(), x, labels)
    assert relative_error(assert_same_answers(tmp_path, probe, model(probe)), model(probe)) < 0.02


def test_a_huge_weight_on_a_pixel_that_is_always_black(tmp_path):
    model, raw = trained(HEAD), pixels(300)
    model.weights["scores"]["kernel"][5] = 1e4
    raw.reshape(len(raw), -1)[:, 5] = 0
    expected = run_float(lower(model), raw / 255)
    built(tmp_path, model, raw, expected.argmax(axis=1), 50, {"dtype": "uint8"})
    assert relative_error(predicted(tmp_path, raw)[0], expected) < 0.01


def test_auto_stays_wide_on_a_small_validation_split(tmp_path):
    said = built(tmp_path, Perceptron().trained(), *clusters(500), held_out=90, bits="auto")
    assert "too small for `bits: auto` to judge: it has 90 samples" in said
    assert {(n.input_format.bits, n.weight_bits) for n in stored(tmp_path).graph.layers} == {(8, 8)}


def test_a_deployment_description_holds_all_that_the_host_applies(tmp_path):
    model, (x, labels) = Perceptron().reading(UNLIKE, 50 * UNLIKE), clusters(500)
    model.second_bias[-1] = -1e9
    built(tmp_path, model.trained(tail=[act("sigmoid")]), (x + 50) * UNLIKE, labels)
    described = describe_model(stored(tmp_path).graph, Dataset.open(tmp_path / "build/data"))
    save_description(tmp_path, described, load_description(FORMAT_1 / "built/deploy")[1])
    opened = load_description(tmp_path)[0]
    assert opened == described
    codes = opened.input.encode((PROBE + 50) * UNLIKE).reshape(-1, 1, 1, COLUMNS)
    scores = opened.output.decode(run_network(stored(tmp_path), codes))
    np.testing.assert_allclose(scores, expit(model((PROBE + 50) * UNLIKE)), atol=0.05)


def test_one_image_of_each_of_many_classes_marks_none_as_rare():
    lone = np.arange(200)
    assert _rare_classes(lone, np.bincount(lone)) == []
    few = np.array([0] * 99 + [1] * 100 + [2])
    assert [places.tolist() for places in _rare_classes(few, np.bincount(few))] == [[199]]
