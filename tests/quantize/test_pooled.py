"""The scale of tensors that end in a large average."""

import numpy as np

from tests.network.compare import normalised
from tests.network.onnx_graphs import evaluated, imported, make
from tests.network.quantised_files import quantised
from winoforge.quantize import scales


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
