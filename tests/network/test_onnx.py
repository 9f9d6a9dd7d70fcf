"""PyTorch's exports against its scores, and graphs built here against ONNX's own evaluator."""

from pathlib import Path

import numpy as np
import onnx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from onnx import numpy_helper

from tests.network.compare import (
    assert_close,
    assert_float_matches,
    normalised,
    pixels,
    scores_at_16_bits,
)
from tests.network.onnx_graphs import evaluated, imported, make
from winoforge.errors import WinoforgeError
from winoforge.frontends.load import load_model, model_files
from winoforge.network.evaluate import run_float
from winoforge.network.lower import lower


@pytest.mark.parametrize("exporter", ["dynamo", "script"])
@pytest.mark.parametrize("name", ["residual", "branches", "plain", "sequence"])
def test_files_exported_by_pytorch_give_its_scores(name, exporter, tmp_path):
    folder = Path(__file__).with_name("pytorch")
    trained, stored = (
        load_model(folder / f"{name}.{exporter}.onnx"),
        np.load(folder / f"{name}.npz"),
    )
    raw = np.moveaxis(stored["pixels"], 1, -1)
    raw = raw if raw.ndim == 4 else raw[:, :, None]
    assert trained.network.input_shape == raw.shape[1:]
    assert_float_matches(trained, normalised(raw), stored["scores"])
    assert_close(scores_at_16_bits(trained, raw, tmp_path / "data"), stored["scores"], 2e-3)


def view_by_batch(g, x):
    """x.view(x.size(0), -1)"""
    first = g.Gather(g.Shape(x), g.Constant(value=numpy_helper.from_array(np.array(0))))
    return g.Reshape(x, g.Concat(g.Unsqueeze(first, [0]), [-1], axis=0))


def branches(g, x):
    trunk = g.Conv(x, g.w(4, 2, 3, 3), g.w(4), pads=[1, 1, 1, 1])
    depthwise = g.Conv(g.Relu(trunk), g.w(4, 1, 2, 2), group=4, auto_pad="SAME_LOWER")
    grouped = g.Conv(trunk, g.w(6, 2, 2, 2), group=2, dilations=[2, 2], pads=[2, 1, 0, 1])
    joined = g.Concat(g.Sum(trunk, depthwise, trunk), g.Tanh(grouped), axis=1)
    return g.dense(g.Concat(joined, g.Identity(joined), axis=2), 600)


def vectors(g, x):
    mean = g.ReduceMean(x, [-1, -2], keepdims=0)
    largest = g.Squeeze(g.ReduceMax(x, [2, 3]), [2, 3])
    parts = g.norm(g.Flatten(x), 60), mean, largest, g.Flatten(g.GlobalAveragePool(x))
    return g.Sigmoid(g.dense(g.Concat(*parts, axis=1), 66, alpha=0.5, beta=2.0))


def preprocessing(g, x):
    x = g.Div(g.Sub(g.Cast(x, to=1), g.w(2, 1, 1)), g.w(1, 2, 1, 1) + 2)
    x = g.Conv(
        g.Pad(g.Mul(g.w(6, 5), x), [0, 0, 0, 1, 0, 0, 2, 0]), g.w(3, 2, 2, 2), strides=[2, 1]
    )
    return g.dense(g.norm(g.LeakyRelu(x), 3), 60)


def clips(g, x):
    x = g.Clip(g.Clip(g.Conv(x, g.w(2, 2, 1, 1) * 30), 0.0, 6.0), 1.0, 2.5)
    return g.dense(g.Dropout(g.PRelu(g.Clip(g.Sub(2.0, x), -0.25), [0.2])), 60)


def pools(g, x):
    window = {"kernel_shape": [3, 2], "strides": [2, 2], "pads": [1, 0, 1, 0]}
    pooled = [g.AveragePool(x, count_include_pad=flag, **window) for flag in (0, 1)]
    return g.dense(g.Concat(g.MaxPool(g.Sub(x, 2.0), **window), *pooled, axis=1), 36)


def slopes(g, x):
    """By channel, by position, and on a vector; some are negative and some above one."""
    x = g.PRelu(g.Conv(x, g.w(3, 2, 3, 2)), np.reshape([-0.5, 0.1, 1.5], (3, 1, 1)))
    return g.PRelu(g.dense(g.PRelu(x, g.w(4, 1)), 48), g.w(3))


def slopes_by_hand(g, x):
    """As Keras exports a PReLU."""
    x = g.Conv(x, g.w(2, 2, 1, 1))
    return g.dense(g.Sub(g.Relu(x), g.Mul(g.w(2, 1, 1), g.Relu(g.Neg(x)))), 60)


def far_bounds(g, x):
    x = g.Clip(g.Conv(x, g.w(2, 2, 1, 1)), -1e9, 0.25)
    return g.dense(g.Max(-0.5, g.Min(x, 65504.0)), 60)


CHANNELS_FIRST = {
    **{case.__name__: case for case in (slopes, slopes_by_hand, far_bounds)},
    "flatten": lambda g, x: g.dense(g.Conv(x, g.w(3, 2, 3, 2)), 48),
    "view": lambda g, x: g.Add(g.w(3), g.MatMul(view_by_batch(g, x), g.Transpose(g.w(3, 60)))),
    "reshape": lambda g, x: g.Gemm(g.Reshape(x, [0, 60]), g.w(60, 3)),
    "permute": lambda g, x: g.dense(g.Transpose(x, perm=[0, 3, 1, 2]), 60),
    **{case.__name__: case for case in (branches, vectors, preprocessing, clips, pools)},
}


@pytest.mark.parametrize("case", CHANNELS_FIRST)
def test_channels_first_scores_in_float_and_at_16_bits(case, tmp_path):
    model, raw = make(CHANNELS_FIRST[case]), pixels((6, 5, 2))
    trained, expected = (
        imported(model, tmp_path),
        evaluated(model, np.moveaxis(normalised(raw), 3, 1)),
    )
    assert trained.network.input_shape == (6, 5, 2)
    assert_float_matches(trained, normalised(raw), expected)
    assert_close(scores_at_16_bits(trained, raw, tmp_path / "data"), expected, 2e-3)


@pytest.mark.parametrize("channels", [1, 3])
def test_channels_last_as_tf2onnx_exports_it(channels, tmp_path):
    def build(g, x):
        x = g.Transpose(x, perm=[0, 3, 1, 2]) if channels > 1 else g.Reshape(x, [-1, 1, 4, 5])
        x = g.Transpose(g.Conv(x, g.w(2, channels, 2, 2)), perm=[0, 2, 3, 1])
        return g.MatMul(g.Reshape(g.Add(x, g.w(2)), [-1, 24]), g.w(24, 3))

    model, x = make(build, (4, 5, channels)), normalised(pixels((4, 5, channels)))
    trained = imported(model, tmp_path)
    assert trained.network.input_shape == (4, 5, channels)
    assert_float_matches(trained, x, evaluated(model, x))


def test_one_dimension_an_old_opset_and_a_fixed_batch(tmp_path):
    def build(g, x):
        x = g.Clip(g.Conv(x, g.w(3, 2, 4), pads=[1, 2], strides=[2]), min=0.0, max=6.0)
        x = g.MaxPool(g.Pad(x, pads=[0, 0, 1, 0, 0, 0]), kernel_shape=[2], strides=[2])
        return g.Gemm(
            g.Reshape(x, g.Concat([16], g.Unsqueeze(9, axes=[0]), axis=0)), g.w(9, 2), 0.0
        )

    model, x = make(build, (2, 10), opset=10, batch=16), normalised(pixels((10, 1, 2)))
    assert_float_matches(
        imported(model, tmp_path), x, evaluated(model, np.moveaxis(x[:, :, 0], 2, 1))
    )


@settings(max_examples=60)
@given(
    size=st.integers(4, 9),
    kernel=st.integers(1, 4),
    stride=st.integers(1, 4),
    pad=st.integers(0, 2),
    kind=st.sampled_from(["max", "mean", "mean with padding"]),
)
def test_ceil_mode_as_pytorch_defines_it(size, kernel, stride, pad, kind, tmp_path_factory):
    pad, x = min(pad, kernel // 2), normalised(pixels((size, 1, 1))) - 0.5
    options = {"kernel_shape": [kernel], "strides": [stride], "pads": [pad, pad], "ceil_mode": 1}
    options |= {"count_include_pad": 1} if kind == "mean with padding" else {}
    op = "MaxPool" if kind == "max" else "AveragePool"
    model = make(lambda g, x: getattr(g, op)(x, **options), (1, size))
    expected = []
    for start in range(-pad, min(size + pad - kernel + stride, size), stride):
        cells = x[:, max(start, 0) : start + kernel, 0, 0]
        count = min(kernel, size + pad - start) if "padding" in kind else cells.shape[1]
        expected.append(cells.max(axis=1) if kind == "max" else cells.sum(axis=1) / count)
    assert_float_matches(imported(model, tmp_path_factory.mktemp("pool")), x, np.stack(expected, 1))


@pytest.mark.parametrize("op", ["Softmax", "LogSoftmax"])
def test_scores_are_taken_before_a_final_softmax(op, tmp_path):
    bare = CHANNELS_FIRST["flatten"]
    trained = imported(make(lambda g, x: getattr(g, op)(bare(g, x), axis=1)), tmp_path)
    x = normalised(pixels((6, 5, 2)))
    assert_close(run_float(lower(trained), x), evaluated(make(bare), np.moveaxis(x, 3, 1)), 1e-5)


def test_padding_and_biases_come_in_the_form_that_a_search_can_change(tmp_path):
    def build(g, x):
        x = g.Conv(x, g.w(2, 2, 5, 5), pads=[2] * 4)
        return g.Add(g.MatMul(g.Flatten(x), g.w(60, 3)), g.w(3))

    conv, flatten, dense = imported(make(build), tmp_path).network.layers
    assert (conv.padding, flatten.shape, dense.bias) == ("same", None, True)


NAMED = {"name": "culprit"}
REFUSED = {
    "operator Sin is not": lambda g, x: g.Sin(x, **NAMED),
    "mine.Relu is a custom": lambda g, x: g.Relu(x, domain="mine", **NAMED),
    "attribute novelty=1": lambda g, x: g.Relu(x, novelty=1, **NAMED),
    "dilations": lambda g, x: g.MaxPool(x, kernel_shape=[2, 2], dilations=[2, 2], **NAMED),
    "mode='reflect'": lambda g, x: g.Pad(x, [0, 0, 1, 1] * 2, mode="reflect", **NAMED),
    "only an axis of size 1": lambda g, x: g.Tile(x, [1, 1, 2, 1], **NAMED),
    "must fit its input": lambda g, x: g.SpaceToDepth(x, blocksize=2, **NAMED),
    "only as a step of an activation": lambda g, x: g.Log(g.Add(g.Exp(x), 2.0), **NAMED),
    "left to the host": lambda g, x: g.ArgMax(x, axis=1, **NAMED),
    "by a computed value": lambda g, x: g.Div(x, x, **NAMED),
    "one constant number": lambda g, x: g.Max(x, g.w(2, 1, 1), **NAMED),
    "lower bound below the upper": lambda g, x: g.Clip(x, 2.0, 1.0, **NAMED),
    "negative step": lambda g, x: g.Slice(x, [4], [0], [2], [-1], **NAMED),
    "axes=.1.": lambda g, x: g.ReduceMean(x, [1], **NAMED),
    "batch axis": lambda g, x: g.Concat(x, x, axis=0, **NAMED),
    "does not hold": lambda g, x: g.Reshape(x, [0, 31], **NAMED),
    "only as the last": lambda g, x: g.Relu(g.Softmax(g.dense(x, 60), **NAMED)),
    "all of a sample's scores": lambda g, x: g.Softmax(g.Conv(x, g.w(2, 2, 1, 1)), axis=2, **NAMED),
    "training mode": lambda g, x: g.Dropout(x, 0.5, True, **NAMED),
    "must be a constant": lambda g, x: g.MatMul(x, x, **NAMED),
    "must not be larger": lambda g, x: g.PRelu(x, g.w(3, 1, 1), **NAMED),
    "rounds or wraps": lambda g, x: g.Div(x, 2, **NAMED),
    "on integers itself": lambda g, x: g.DynamicQuantizeLinear(x, **NAMED),
    "mixes channels": lambda g, x: g.Conv(
        g.Reshape(g.Conv(x, g.w(2, 2, 1, 1)), [0, 3, 4, 5]), g.w(1, 3, 1, 1), **NAMED
    ),
}


@pytest.mark.parametrize("reason", REFUSED)
def test_what_is_not_supported_is_refused_with_its_name(reason, tmp_path):
    with pytest.raises(WinoforgeError, match=f"m.onnx: layer 'culprit': .*{reason}"):
        imported(make(REFUSED[reason]), tmp_path)


def test_a_huge_constant_is_refused_before_it_is_made(tmp_path):
    with pytest.raises(WinoforgeError, match="the limit is 268,435,456"):
        imported(make(lambda g, x: g.ConstantOfShape([1 << 20, 1 << 20])), tmp_path)


def test_the_input_must_be_fixed_and_a_classifiers_output_in_stream_order(tmp_path):
    with pytest.raises(WinoforgeError, match=r"\[2, \?, 5\] is not fixed.*`input_size: \[96\]`"):
        imported(make(lambda g, x: g.Relu(x), (2, "height", 5)), tmp_path)
    assert load_model(tmp_path / "m.onnx", input_size=[7]).network.input_shape == (7, 5, 2)
    imported(make(lambda g, x: g.Conv(x, g.w(2, 2, 1, 1))), tmp_path)
    with pytest.raises(WinoforgeError, match=r"input_size: .* fixed at \[2, 6, 5\] already"):
        load_model(tmp_path / "m.onnx", input_size=[7])
    with pytest.raises(WinoforgeError, match="a map, not a row of scores"):
        load_model(tmp_path / "m.onnx", classes=60)


def test_weights_are_read_from_beside_the_file_and_from_nowhere_else(tmp_path):
    (folder := tmp_path / "project").mkdir()
    path, data, build = folder / "m.onnx", folder / "m.onnx.data", CHANNELS_FIRST["flatten"]
    onnx.save(make(build), path, save_as_external_data=True, location=data.name, size_threshold=0)
    np.testing.assert_equal(load_model(path).weights, imported(make(build), tmp_path).weights)
    assert model_files(path) == [path, data]

    data.rename(tmp_path / data.name)
    with pytest.raises(WinoforgeError, match=r"'m\.onnx\.data', which is missing"):
        load_model(path)
    model = onnx.load(path, load_external_data=False)
    for tensor in model.graph.initializer:
        tensor.external_data[0].value = f"../{data.name}"
    path.write_bytes(model.SerializeToString())
    with pytest.raises(WinoforgeError, match="outside its own folder"):
        load_model(path)


@pytest.mark.parametrize("content", [b"", b"<html>Not found</html>"])
def test_another_kind_of_file_is_named(content, tmp_path):
    (tmp_path / "m.onnx").write_bytes(content)
    with pytest.raises(WinoforgeError, match=r"m\.onnx: .* no ONNX"):
        load_model(tmp_path / "m.onnx")
