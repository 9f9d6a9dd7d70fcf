"""Each layer and option of Keras gives Keras's scores, or is refused by name."""

import keras
import numpy as np
import pytest
from keras import layers as L
from keras.src.ops.numpy import GetItem

from tests.network.compare import (
    assert_close,
    assert_float_matches,
    normalised,
    pixels,
    scores_at_16_bits,
)
from tests.network.keras_cases import CASES, MAP, chain, keras_scores, make_model
from winoforge.errors import WinoforgeError
from winoforge.frontends.load import load_model
from winoforge.network.evaluate import run_float
from winoforge.network.lower import lower, lower_structure
from winoforge.runtime.outputs import places


def imported(model, path):
    model.save(path)
    return load_model(path)


@pytest.mark.parametrize("case", CASES)
def test_scores_match_keras_in_float_and_at_16_bits(case, tmp_path):
    shape, make = CASES[case]
    model = make_model(shape, make())
    raw = pixels(shape)
    expected = keras_scores(model, normalised(raw))
    for name in ("model.h5", "model.keras"):
        trained = imported(model, tmp_path / name)
        raw = raw.reshape(-1, *trained.network.input_shape)
        assert_float_matches(trained, normalised(raw), expected)
    assert_close(scores_at_16_bits(trained, raw, tmp_path / "data"), expected, 2e-3)


@pytest.mark.parametrize("sign", [1, -1])
def test_a_kernel_of_ones_on_saturated_input_does_not_overflow(sign, tmp_path):
    ones = keras.initializers.Constant(sign)
    model = make_model((8, 8, 64), L.Conv2D(2, 7, kernel_initializer=ones, use_bias=False))
    scores = scores_at_16_bits(
        imported(model, tmp_path / "m.h5"), pixels((8, 8, 64)), tmp_path / "d"
    )
    np.testing.assert_allclose(scores[-1], sign * 7 * 7 * 64, rtol=1e-3)


def test_operators_between_tensors_and_numbers(tmp_path):
    def apply(x):
        y = L.Conv2D(2, 1)((x - 0.5) / 0.25)
        return 1 - 2 * (y + x) + L.Subtract()([-y, x]) + 1

    model, x = make_model(MAP, apply), normalised(pixels(MAP))
    assert_float_matches(imported(model, tmp_path / "m.keras"), x, keras_scores(model, x))


def test_slices_splits_and_functions_of_keras_ops(tmp_path):
    def apply(x):
        ops = keras.ops
        a, b, c = ops.split(L.Conv2D(6, 1)(x), 3, axis=-1)
        top, bottom = ops.split(ops.gelu(a) + ops.elu(b, 0.5) * ops.hard_swish(c), [3], axis=1)
        parts = [top[:, 1:, ::2], bottom[..., -1], ops.gelu(c, approximate=False)[:, 2, :-1, :1]]
        return L.Concatenate()([L.Flatten()(part) for part in parts])

    model, x = make_model(MAP, apply), normalised(pixels(MAP))
    assert_float_matches(imported(model, tmp_path / "m.keras"), x, keras_scores(model, x))


def test_keras_ops_that_pool_pad_resize_and_move_values(tmp_path):
    def apply(x):
        ops = keras.ops
        y = L.Conv2D(4, 1)(x)
        parts = [
            y * ops.mean(y, axis=(1, 2), keepdims=True),
            ops.squeeze(ops.expand_dims(ops.max(y, axis=(1, 2)), 1), 1),
            ops.reshape(ops.clip(y, -0.2, 0.3), (-1, 8, 12)) / np.arange(1.0, 13, dtype="float32"),
            ops.pad(ops.maximum(y, 0.1), [[0, 0], [1, 0], [0, 0], [2, 4]]),
            L.Resizing(9, 7)(y),
            ops.image.resize(y, (12, 4), "nearest"),
            ops.depth_to_space(y, 2),
            ops.space_to_depth(y, 2),
        ]
        return L.Concatenate()([L.Flatten()(part) for part in parts])

    model, x = make_model((6, 4, 2), apply), normalised(pixels((6, 4, 2)))
    assert_float_matches(imported(model, tmp_path / "m.keras"), x, keras_scores(model, x))


def test_a_spelled_out_activation_becomes_one_table(tmp_path):
    def apply(x):
        x = L.Conv2D(2, 1)(x)
        x = x * (L.ReLU(6)(x + 3) * (1 / 6))
        return L.Multiply()([x, L.Activation("sigmoid")(x)]) * L.ReLU(6)(x + 2)

    model, x = make_model(MAP, apply), normalised(pixels(MAP)) * 16 - 8
    trained = imported(model, tmp_path / "m.keras")
    assert_float_matches(trained, x, keras_scores(model, x))
    nodes = lower_structure(trained.network)
    assert [node.activation for node in nodes if node.op == "lookup"] == ["hard_swish", "silu"]
    assert [node.op for node in nodes].count("multiply") == 1


def test_a_channels_first_model_takes_channels_last_and_gives_its_own_order(tmp_path):
    model = make_model((2, 5, 4), L.Conv2D(3, 2, data_format="channels_first"))
    trained, x = imported(model, tmp_path / "m.keras"), normalised(pixels((5, 4, 2)))
    (output,) = trained.network.outputs
    assert (trained.network.input_shape, output.shape) == ((5, 4, 2), (3, 4, 3))
    scores = run_float(lower(trained), x)[:, places(output.order)]
    assert_close(scores, keras_scores(model, x.transpose(0, 3, 1, 2)), 2e-5)


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_narrow_weights_are_read_exactly(dtype, tmp_path):
    dense = L.Dense(3, dtype=dtype, name="narrow")
    stored = imported(make_model((4,), dense), tmp_path / "m.keras").weights["narrow"]
    for key, variable in zip(("kernel", "bias"), dense.weights, strict=True):
        assert variable.dtype == dtype
        np.testing.assert_array_equal(stored[key], variable.numpy().astype(np.float32))


def test_a_sequential_model_keeps_its_names_and_loses_its_softmax(tmp_path):
    hidden = [L.Rescaling(2, -1), L.Conv2D(2, 3, name="edges"), L.BatchNormalization(), L.ReLU()]
    head = L.Dense(3, name="head")
    model = keras.Sequential([keras.Input(MAP), *hidden, L.Flatten(), head, L.Softmax()])
    x = normalised(pixels(MAP))
    for name in ("model.h5", "model.keras"):
        trained = imported(model, tmp_path / name)
        assert_float_matches(trained, x, keras_scores(keras.Model(model.inputs[0], head.output), x))
        assert [node.name for node in lower_structure(trained.network)] == ["edges", "head"]
        assert sum(trained.network.parameters().values()) == model.count_params()


@pytest.mark.parametrize(
    ("shape", "first", "sample"),
    [
        ((6, 4), L.Flatten, (6, 4, 1)),
        ((24,), lambda: chain(L.Rescaling(2), L.Reshape((6, 4, 1))), (6, 4, 1)),
        ((6, 4), lambda: L.Conv1D(2, 3), (6, 1, 4)),
        ((24,), L.Flatten, (1, 1, 24)),
    ],
)
def test_the_sample_shape_is_the_one_that_the_layers_see(shape, first, sample, tmp_path):
    model = make_model(shape, chain(first(), L.Dense(2)))
    assert imported(model, tmp_path / "m.h5").network.input_shape == sample


class Dense(L.Dense):
    """A custom layer behind a familiar name."""


class Sequential(keras.Sequential):
    """And a custom model."""


def quantised(x):
    y = (dense := L.Dense(2, name="culprit"))(x)
    dense.quantize("int8")
    return y


REFUSED = {
    "Sequential is a custom class": lambda: Sequential([L.Dense(2)], name="culprit"),
    "dtype 'int32'": lambda: chain(L.Dense(2), L.Identity(dtype="int32", name="culprit")),
    "dtype 'int8'": lambda: quantised,
    "Lambda layer holds code": lambda: L.Lambda(lambda x: x * 2, name="culprit"),
    "Dense is a custom layer": lambda: Dense(2, name="culprit"),
    "UnitNormalization layers are not": lambda: L.UnitNormalization(name="culprit"),
    "activation 'glu' is not": lambda: L.Dense(2, activation="glu", name="culprit"),
    "one data_format": lambda: chain(L.Conv2D(2, 1), L.Flatten("channels_first", name="culprit")),
    "reorders the map": lambda: L.Permute((2, 1, 3), name="culprit"),
    "negative step": lambda: lambda x: GetItem(name="culprit")(x, (slice(None), slice(5, 1, -1))),
    "axis=1 is not": lambda: L.BatchNormalization(axis=1, name="culprit"),
    "axis=2 is not": lambda: L.Softmax(axis=2, name="culprit"),
    "threshold=0.5": lambda: L.ReLU(threshold=0.5, name="culprit"),
    "only as the last": lambda: chain(L.Softmax(name="culprit"), L.Dense(2)),
    "more than three axes": lambda: L.Reshape((7, 3, 2, 2), name="culprit"),
    "training=True": lambda: lambda x: L.Dropout(0.5, name="culprit")(x, training=True),
    "a dilation": lambda: L.Conv2DTranspose(2, 2, dilation_rate=2, name="culprit"),
    "NaN": lambda: L.Dense(
        2, kernel_initializer=keras.initializers.Constant(np.nan), name="culprit"
    ),
}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("reason", REFUSED)
def test_what_is_not_supported_is_refused_with_its_name(reason, tmp_path):
    with pytest.raises(WinoforgeError, match=f"m.keras: layer 'culprit': .*{reason}"):
        imported(make_model(MAP, REFUSED[reason]()), tmp_path / "m.keras")


def test_the_input_must_be_single_and_fixed(tmp_path):
    a, b = keras.Input((2,), name="a"), keras.Input((2,), name="b")
    with pytest.raises(WinoforgeError, match=r"has 2 inputs \('a', 'b'\)"):
        imported(keras.Model([a, b], L.Add()([a, b])), tmp_path / "m.keras")
    with pytest.raises(WinoforgeError, match=r"input shape \[\?, 4, 1\] is not fixed"):
        imported(make_model((None, 4, 1), L.Conv2D(1, 1)), tmp_path / "m.h5")
    assert load_model(tmp_path / "m.h5", input_size=[9]).network.input_shape == (9, 4, 1)
