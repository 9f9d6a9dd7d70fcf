"""Several outputs, in the file's own shapes, and cutting a model before what we do not build."""

import json

import numpy as np
import pytest
from onnx.reference import ReferenceEvaluator

from tests.network.compare import assert_close, normalised, pixels, scores_at_16_bits
from tests.network.onnx_graphs import imported, make
from winoforge.errors import WinoforgeError
from winoforge.frontends.load import load_model
from winoforge.network.evaluate import run_float
from winoforge.network.lower import lower
from winoforge.objectives.pixels import Pixels
from winoforge.runtime.outputs import parts_of

RAW = pixels((6, 4, 2))
SIZES = (2, 6, 4)


def heads(g, x):
    """Their values differ in size by a factor of some thousands."""
    trunk = g.Relu(g.Conv(x, g.w(4, 2, 3, 3), pads=[1, 1, 1, 1]))
    boxes = g.Conv(trunk, 1000 * g.w(6, 4, 1, 1))
    by_anchor = g.Transpose(g.Reshape(boxes, [0, 2, 3, 6, 4]), perm=[0, 1, 3, 4, 2])
    logits = g.Conv(trunk, g.w(3, 4, 2, 2), strides=[2, 2])
    return [by_anchor, g.Softmax(logits, axis=1), g.LogSoftmax(logits, axis=1), g.Sigmoid(logits)]


def decoding(g, x):
    trunk = g.Relu(g.Conv(x, g.w(4, 2, 1, 1)))
    boxes, scores = g.Conv(trunk, g.w(4, 4, 1, 1)), g.Sigmoid(g.Conv(trunk, g.w(4, 4, 1, 1)))
    return g.Add(g.CumSum(boxes, 1, name="decode"), g.Hardmax(scores))


def assert_gives(trained, model, names, folder):
    x = normalised(RAW)
    expected = ReferenceEvaluator(model).run(names, {"x": np.moveaxis(x, 3, 1)})
    outputs = trained.network.described_outputs()
    assert [output.name for output in outputs] == names
    streams = {2e-5: run_float(lower(trained), x), 2e-3: scores_at_16_bits(trained, RAW, folder)}
    for share, stream in streams.items():
        for output, part, wanted in zip(outputs, parts_of(outputs, stream), expected, strict=True):
            assert_close(output.arranged(output.finished(part)), wanted, share)


@pytest.mark.parametrize("batch", ["n", 16])
def test_each_output_has_its_own_shape_scale_and_softmax(batch, tmp_path):
    model = make(heads, SIZES, batch=batch)
    names = [output.name for output in model.graph.output]
    assert_gives(imported(model, tmp_path), model, names, tmp_path / "data")
    with pytest.raises(WinoforgeError, match=r"has 4 outputs .* `objective: values`"):
        load_model(tmp_path / "m.onnx", classes=3)


def test_a_refusal_gives_the_key_that_cuts_the_model_and_that_key_works(tmp_path):
    model = make(decoding, SIZES)
    with pytest.raises(WinoforgeError, match="layer 'decode': the operator CumSum") as refusal:
        imported(model, tmp_path)
    names = json.loads(str(refusal.value).rpartition("outputs: ")[2])
    assert names == ["Conv2", "Sigmoid4"]
    assert_gives(load_model(tmp_path / "m.onnx", outputs=names), model, names, tmp_path / "data")
    with pytest.raises(WinoforgeError, match=r"no tensor 'Conv22'\. Did you mean Conv2\?"):
        load_model(tmp_path / "m.onnx", outputs=["Conv22"])


def test_no_cut_is_offered_where_nothing_can_be_built(tmp_path):
    with pytest.raises(WinoforgeError, match="CumSum") as refusal:
        imported(make(lambda g, x: g.Relu(g.CumSum(x, 1))), tmp_path)
    assert "outputs:" not in str(refusal.value)


def test_no_cut_is_offered_at_the_input_once_it_is_scaled(tmp_path):
    def build(g, x):
        return g.Add(g.CumSum(g.Mul(x, 2.0), 1), g.Conv(x, g.w(2, 2, 1, 1)))

    with pytest.raises(WinoforgeError, match=r'outputs: \["Conv2"\]'):
        imported(make(build), tmp_path)


def test_a_mask_is_not_read_from_a_map_whose_pixels_the_host_would_move(tmp_path):
    def described(build):
        return Pixels(imported(make(build), tmp_path).network.described_outputs(), ())

    assert len(described(lambda g, x: g.Conv(x, g.w(3, 2, 1, 1))).class_names()) == 3
    turned = described(lambda g, x: g.Transpose(g.Conv(x, g.w(3, 2, 1, 1)), perm=[0, 1, 3, 2]))
    with pytest.raises(WinoforgeError, match="move its pixels"):
        turned.class_names()
