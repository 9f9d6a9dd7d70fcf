"""What is trained is what the integer reference then computes."""

import numpy as np
import pytest
import tensorflow as tf

from tests.quantize.cases import (
    HEAD,
    LAYERS,
    RELU,
    calibrated,
    conv,
    dataset,
    relative_error,
    trained,
)
from tests.test_conformance import KINDS, networks
from winoforge.aware.floats import float_tensors, run_node, shaped
from winoforge.aware.hints import last_features
from winoforge.aware.student import Student
from winoforge.config.quantize import QuantizeSettings
from winoforge.errors import WinoforgeError
from winoforge.ir.walk import walk
from winoforge.network import evaluate
from winoforge.network.lower import lower
from winoforge.ops.table import op_of
from winoforge.quantize.convert import convert
from winoforge.quantize.reference import quantize_input, run_network, to_scores
from winoforge.quantize.retrained import with_weights_of
from winoforge.quantize.widths import widths_for

GROUPED = conv(6, op="grouped_conv", group_count=2)
CASES = LAYERS | {"grouped": [conv(4), RELU, GROUPED, RELU, *HEAD]}


def test_an_op_without_gradients_is_refused_by_name(monkeypatch):
    kind = KINDS["grouped_conv"]
    monkeypatch.delattr(kind, "run_tensors")
    node = lower(next(networks(kind, kind.examples()[0]))).nodes[-1]
    with pytest.raises(WinoforgeError, match=r"'dut'.*cannot train through a grouped_conv"):
        run_node(node, {}, [None])


@pytest.mark.parametrize("op", KINDS)
def test_every_op_means_the_same_in_tensorflow(op):
    for example in KINDS[op].examples():
        network = lower(next(networks(KINDS[op], example)))
        x = np.random.default_rng(0).normal(0, 2, (2, *example.shape)).astype(np.float32)

        def compute(node, inputs, network=network):
            return evaluate.run_node(node, network.arrays[node.name], inputs)

        for node, inputs, expected in walk(network.nodes, x, compute):
            if not op_of(node).gathers_outputs:
                arrays = {
                    k: tf.constant(v, "float32") for k, v in network.arrays[node.name].items()
                }
                made = run_node(node, arrays, shaped(node, inputs))
                np.testing.assert_allclose(made, expected, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("case", CASES)
def test_the_student_starts_as_the_rounded_network_and_stays_equal_to_the_reference(case, tmp_path):
    data = dataset(tmp_path, sizes=(32, 1, 1))
    calibration, x = calibrated(trained(CASES[case]), data), data.split("train").read(slice(None))
    start = convert(calibration, widths_for(calibration.network.nodes, QuantizeSettings(bits=4)))
    student, codes = Student(start, calibration), quantize_input(start.graph, x)
    np.testing.assert_equal(student.network().arrays, start.arrays)

    random = np.random.default_rng(0)
    for variable in student.variables:
        variable.assign_add(random.normal(0, 0.3, variable.shape))
    student.choose_shifts()
    last = start.graph.layers[-1]
    with tf.GradientTape() as tape:
        made = student.reals(student.rounded(), codes, [last.name])[last.name]
        loss = tf.reduce_sum(tf.square(made - float_tensors(calibration.network, x)[last.name]))
    fixed = student.network()
    steps = np.rint(made.numpy().reshape(len(x), -1) / fixed.graph.scales[last.name])
    np.testing.assert_array_equal(steps + last.output_format.zero_point, run_network(fixed, codes))
    assert len(np.unique(steps)) > 4
    assert fixed.graph.layers == start.graph.layers
    assert all(np.any(slope) for slope in tape.gradient(loss, student.variables[:1]))


@pytest.mark.parametrize("case", ["residual", "concat", "reshaped", "curves", "grouped"])
def test_a_step_for_each_channel_changes_the_integers_but_not_what_they_stand_for(case, tmp_path):
    data = dataset(tmp_path, sizes=(32, 1, 1))
    calibration, x = calibrated(trained(CASES[case]), data), data.split("train").read(slice(None))
    start = convert(calibration, widths_for(calibration.network.nodes, QuantizeSettings(bits=12)))
    student, right = Student(start, calibration), float_tensors(calibration.network, x)
    steps = student.variables[-1]
    steps.assign(np.random.default_rng(0).uniform(0, 0.5, steps.shape))
    student.choose_shifts()
    names = [layer.name for layer in start.graph.layers]
    made = student.reals(student.rounded(), quantize_input(start.graph, x), names)
    assert max(relative_error(made[name], right[name]) for name in names) < 0.02
    moved = any(
        relative_error(arrays["weights"], start.arrays[name]["weights"]) > 0.05
        for name, arrays in student.network().arrays.items()
        if "weights" in arrays
    )
    assert moved == (case != "curves")  # there, a table fixes the step of every hidden tensor


def test_the_hints_are_the_last_features_and_the_map_that_they_are_pooled_from():
    nodes = lower(trained(LAYERS["residual"])).nodes
    assert set(last_features(nodes)) == {"sum", nodes[-2].name}
    assert last_features(lower(trained(HEAD)).nodes) == []


@pytest.mark.parametrize("case", ["separable", "grouped"])
def test_the_float_form_of_an_integer_network_gives_its_scores(case, tmp_path):
    data = dataset(tmp_path, sizes=(64, 1, 1))
    calibration = calibrated(trained(CASES[case]), data)
    settings = QuantizeSettings(weight_bits=4, activation_bits=12)
    fixed = convert(calibration, widths_for(calibration.network.nodes, settings))
    x = data.split("train").read(slice(None))
    scores = to_scores(fixed.graph, run_network(fixed, quantize_input(fixed.graph, x)))
    own, original = (
        relative_error(evaluate.run_float(network, x), scores)
        for network in (with_weights_of(fixed, calibration.network), calibration.network)
    )
    assert own < original / 2
