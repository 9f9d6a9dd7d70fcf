import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.quantize.cases import (
    FLATTEN,
    HEAD,
    LAYERS,
    RELU,
    act,
    calibrated,
    conv,
    dataset,
    dense,
    fixed_scores,
    pixels,
    quantized,
    relative_error,
    score_error,
    trained,
)
from winoforge.config.quantize import QuantizeSettings
from winoforge.errors import WinoforgeError
from winoforge.ir.node import INPUT
from winoforge.network.evaluate import run_float
from winoforge.network.lower import lower
from winoforge.ops.table import op_of
from winoforge.ops.weighted import accumulator_bits, bias_bits, sum_bits
from winoforge.quantize.convert import convert, convert_to_format
from winoforge.quantize.equalize import equalize
from winoforge.quantize.reference import quantize_input, run_layer
from winoforge.quantize.rounding import round_weights
from winoforge.quantize.widths import widths_for

BITS = st.integers(4, 16)


def assert_fits(fixed):
    """What both engines size their words by, checked for the worst input of each output."""

    def holds(bits, *values):
        return all(-(1 << bits - 1) <= np.min(v) and np.max(v) < 1 << bits - 1 for v in values)

    for layer in fixed.graph.layers:
        arrays, form = fixed.arrays.get(layer.name), layer.input_format
        assert layer.output_format.low <= layer.low <= layer.high <= layer.output_format.high
        if layer.op == "lookup":
            assert holds(layer.output_format.bits, arrays["base"])
            assert holds(layer.output_format.bits + 1, arrays["slope"])
        if layer.weight_bits:
            weights = arrays["weights"].reshape(op_of(layer).terms(layer), -1).astype(np.int64)
            ends = np.stack([weights * form.low, weights * form.high])
            sums = np.stack([ends.min(axis=0).sum(axis=0), ends.max(axis=0).sum(axis=0)])
            assert holds(layer.weight_bits, weights)
            assert holds(sum_bits(layer), sums)
            assert holds(bias_bits(layer), arrays["bias"])
            assert holds(accumulator_bits(layer), sums + arrays["bias"])
            assert 0 <= arrays["shift"].min() <= arrays["shift"].max() < accumulator_bits(layer)


@pytest.mark.parametrize("case", LAYERS)
def test_scores_are_close_to_those_of_keras(case, data):
    from winoforge.train.keras_model import to_keras

    model, x = trained(LAYERS[case]), data.split("test").read(slice(None))
    expected = np.asarray(to_keras(model.network, model.weights)(x))
    for bits, tolerance in [(16, 0.0005), (8, 0.015), (6, 0.07)]:
        fixed = quantized(model, data, bits=bits)
        assert_fits(fixed)
        assert relative_error(fixed_scores(fixed, x), expected) < tolerance


@settings(max_examples=40)
@given(st.sampled_from(sorted(LAYERS)), BITS, BITS, st.integers(0, 1000))
def test_nothing_can_overflow_whatever_the_weights(data, case, weight_bits, activation_bits, seed):
    model, random = trained(LAYERS[case]), np.random.default_rng(seed)
    for arrays in model.weights.values():
        for key in arrays.keys() & {"kernel", "bias"}:
            factors = [0, 1e-20, 1e-4, 1, 1, 1, 1e3, -1e6]
            arrays[key] *= random.choice(factors, arrays[key].shape[-1]).astype(np.float32)
    try:
        fixed = quantized(model, data, weight_bits=weight_bits, activation_bits=activation_bits)
    except WinoforgeError as error:
        assert case in ("residual", "concat")
        assert "Raise quantize.weight_bits" in str(error)
    else:
        assert_fits(fixed)


def spoil_dead(weights):
    weights["kernel"][..., 0], weights["bias"][0] = 0, 0
    weights["bias"][1] = -1e9


def spoil_constant(weights):
    weights["kernel"][..., 0] *= 1e-9
    weights["bias"][0] = 3


def spoil_cancelling(weights):
    """Large weights whose sum hardly ever gets above zero."""
    weights["kernel"][..., 0] *= 30
    weights["bias"][0] = -90


@pytest.mark.parametrize("spoil", [spoil_dead, spoil_constant, spoil_cancelling])
def test_odd_channels_do_not_spoil_the_scores(spoil, data):
    model = trained(LAYERS["plain"])
    spoil(model.weights["first"])
    assert score_error(model, quantized(model, data), data) < 0.02


def test_a_network_of_zeros_gives_zeros(data):
    model = trained(LAYERS["residual"])
    for arrays in model.weights.values():
        arrays["kernel"][:], arrays["bias"][:] = 0, 0
    assert not fixed_scores(quantized(model, data), pixels(3) / 255).any()


def test_wide_outputs_of_narrow_weights_are_coarsened_not_clipped(data):
    model = trained([conv(4), act("relu6"), *HEAD])
    model.weights["layer0"]["kernel"] *= 6
    fixed = quantized(model, data, weight_bits=6, input_bits=8, activation_bits=16)
    first = fixed.graph.layers[0]
    top = (first.high - first.output_format.zero_point) * fixed.graph.scales[first.name]
    assert first.high < first.output_format.high
    assert top == pytest.approx(6, rel=1e-3)
    assert score_error(model, fixed, data) < 0.03


def test_a_residual_branch_too_strong_for_its_weights_is_refused(data):
    model = trained(LAYERS["residual"])
    model.weights["branch"]["kernel"] *= 1e5
    with pytest.raises(WinoforgeError, match=r"Raise quantize\.weight_bits"):
        quantized(model, data, weight_bits=4)


def test_weights_that_are_not_numbers_name_their_layer(data):
    model = trained(LAYERS["plain"])
    model.weights["second"]["kernel"][0, 0, 0, 0] = np.nan
    with pytest.raises(WinoforgeError, match="layer 'second': gives NaN"):
        quantized(model, data)


@pytest.mark.parametrize("case", LAYERS)
def test_equalising_keeps_the_function(case, data):
    model, x = trained(LAYERS[case]), np.random.default_rng(0).normal(0, 3, pixels(8).shape)
    equalised = equalize(calibrated(model, data)).network
    assert relative_error(run_float(equalised, x), run_float(lower(model), x)) < 1e-5


def test_equalising_rescues_channels_of_very_different_sizes(data):
    model = trained(LAYERS["plain"])
    gains = np.geomspace(1e-2, 1e2, 6, dtype=np.float32)
    model.weights["first"]["kernel"] *= gains
    model.weights["first"]["bias"] *= gains
    model.weights["second"]["kernel"] /= gains[:, None]
    plain = calibrated(model, data)
    unequalised = convert(plain, widths_for(plain.network.nodes, QuantizeSettings()))
    assert score_error(model, unequalised, data) > 0.1
    assert score_error(model, quantized(model, data), data) < 0.01


def test_bias_correction_removes_the_mean_error(data):
    model, x = trained(LAYERS["plain"]), data.split("train").read(slice(None))
    errors = fixed_scores(quantized(model, data, bits=4), x) - run_float(lower(model), x)
    assert np.abs(errors.mean(axis=0)).max() < 0.1 * errors.std()


def test_compensated_rounding_beats_rounding_to_nearest():
    random = np.random.default_rng(0)
    seen, unseen = random.normal(0, 9, (2, 2000, 1, 600)).cumsum(axis=3)
    weights = random.uniform(-6, 6, (1, 600, 8))
    rounded, _ = round_weights(weights, seen, 4)
    compensated, nearest = (
        np.std(unseen[:, 0] @ (w - weights)[0]) for w in (rounded, weights.round())
    )
    assert np.array_equal(rounded, rounded.round().clip(-8, 7))
    assert compensated < nearest / 3


@pytest.mark.parametrize("bits", [8, 9, 12, 16])
@pytest.mark.parametrize("scaling", [{}, {"scale": 1.0}, {"scale": 1.0, "mean": (100.0,)}])
def test_eight_bit_pixels_are_exact(bits, scaling, tmp_path):
    data = dataset(tmp_path, sizes=(4, 4, 4), **scaling)
    graph = quantized(trained(HEAD), data, bits=bits).graph
    x = data.preprocessing.apply(np.resize(np.arange(256), pixels(2).shape))
    steps = quantize_input(graph, x).astype(int) - graph.input_format.zero_point
    np.testing.assert_allclose(steps * graph.scales[INPUT], x, rtol=1e-6)


def test_inputs_of_unknown_range_are_calibrated(tmp_path):
    data, model = (
        dataset(tmp_path, dtype="float32", scale=7.0, mean=(900.0,)),
        trained(LAYERS["plain"]),
    )
    assert score_error(model, quantized(model, data, bits=16), data) < 0.0005


@pytest.mark.parametrize(
    ("function", "exact"),
    [
        ("sigmoid", lambda x: 1 / (1 + np.exp(-x))),
        ("tanh", np.tanh),
        ("leaky_relu", lambda x: np.where(x < 0, 0.3 * x, x)),
    ],
)
def test_a_table_is_right_at_every_16_bit_code_however_large_its_inputs(function, exact, data):
    model = trained([FLATTEN, dense(8, name="sums"), act(function, slope=0.3, name="curve")])
    model.weights["sums"]["kernel"] *= 50
    fixed = quantized(model, data, bits=16)
    layer, scales = fixed.graph.layers[-1], fixed.graph.scales
    codes = np.arange(-32768, 32768).reshape(-1, 1, 1, 8)
    got = run_layer(layer, fixed.arrays["curve"], [codes])
    ideal = exact(codes * scales["sums"]) / scales["curve"] + layer.output_format.zero_point
    assert np.abs(got - ideal.clip(layer.low, layer.high))[np.abs(ideal) < 32000].max() < 3
    assert score_error(model, fixed, data) < 0.005


def test_the_published_format_is_plain_fixed_point():
    model = trained([conv(4, (1, 1), name="first"), RELU, *HEAD])
    model.weights["first"]["kernel"][..., 0] = 200
    fixed = convert_to_format(lower(model), QuantizeSettings(format="ap_fixed<16,8>"))
    assert_fits(fixed)

    def cast(x):
        return np.clip(np.floor(np.asarray(x, np.float64) * 256 + 0.5), -32768, 32767) / 256

    first, scores = ({k: cast(v) for k, v in model.weights[n].items()} for n in ("first", "scores"))
    x = pixels(20) / 255
    hidden = cast(np.maximum(cast(x) @ first["kernel"][0, 0] + first["bias"], 0))
    expected = cast(hidden.reshape(20, -1) @ scores["kernel"] + scores["bias"])
    np.testing.assert_array_equal(fixed_scores(fixed, x), expected)
