"""The scale of tensors that end in a large average."""

from fractions import Fraction
from math import floor

import numpy as np
import pytest

from tests.network.compare import normalised
from tests.network.onnx_graphs import evaluated, imported, make
from tests.network.quantised_files import quantised
from tests.networks import finer_means
from winoforge.quantize import convert, scales
from winoforge.quantize.reference import run_layer


def pooled_block(g, x):
    """One branch is mostly far below zero, where the ReLU hides its clipping."""
    first = g.Conv(x, g.w(8, 2, 3, 3), np.full(8, -1.0), pads=[1, 1, 1, 1])
    return g.dense(g.GlobalAveragePool(g.Relu(g.Add(first, g.Conv(x, g.w(8, 2, 1, 1))))), 8)


def test_a_scale_that_is_judged_on_the_average_gives_closer_scores(tmp_path, monkeypatch):
    model = make(pooled_block, (2, 8, 8))
    trained = imported(model, tmp_path)
    raw = np.random.default_rng(0).integers(0, 256, (96, 8, 8, 2), np.uint8)
    expected = evaluated(model, normalised(raw).transpose(0, 3, 1, 2))
    fixed, refined = quantised(trained, raw)
    assert [layer.output_format.zero_point for layer in fixed.graph.layers[:2]] == [-32, -32]
    monkeypatch.setattr(scales, "refined_scale", lambda *arguments: arguments[-1])
    plain = quantised(trained, raw)[1]
    assert np.std(refined - expected) < 0.8 * np.std(plain - expected)


@pytest.mark.parametrize("layer", finer_means())
def test_a_finer_mean_is_the_true_mean_in_its_own_steps(layer):
    form, random = layer.input_format, np.random.default_rng(0)
    levels = np.arange(form.low, form.high + 1).reshape(-1, 1, 1, 1)
    q = (levels + random.integers(-2, 3, (len(levels), *layer.input_shape))).clip(
        form.low, form.high
    )
    made = run_layer(layer, {}, [q])
    for image, channel in np.ndindex(len(q), q.shape[3]):
        values = q[image, :, :, channel] - form.zero_point
        steps = Fraction(int(values.sum()), values.size) * 2**layer.fraction_bits
        expected = floor(steps + Fraction(1, 2)) + form.zero_point
        assert made[image, 0, 0, channel] == min(max(expected, form.low), form.high)


def sparse_map(g, x):
    return g.dense(g.GlobalAveragePool(g.Relu(g.Conv(x, g.w(8, 2, 3, 3), np.full(8, -0.5)))), 8)


def test_a_finer_mean_gives_closer_scores(tmp_path, monkeypatch):
    model = make(sparse_map, (2, 12, 12))
    trained = imported(model, tmp_path)
    raw = np.random.default_rng(0).integers(0, 256, (96, 12, 12, 2), np.uint8)
    expected = evaluated(model, normalised(raw).transpose(0, 3, 1, 2))
    fixed, finer = quantised(trained, raw)
    assert [layer.fraction_bits for layer in fixed.graph.layers] == [0, 2, 0]
    assert quantised(trained, raw, bits=4)[0].graph.layers[1].fraction_bits == 3
    for settings in ({"bits": 9}, {"format": "ap_fixed<8,4>"}):
        assert not quantised(trained, raw, **settings)[0].graph.layers[1].fraction_bits
    monkeypatch.setattr(convert, "with_finer_means", lambda nodes, layers: layers)
    assert np.std(finer - expected) < 0.6 * np.std(quantised(trained, raw)[1] - expected)
