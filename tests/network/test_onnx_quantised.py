"""Quantised ONNX files: QDQ against ONNX Runtime, and QONNX against its own executor."""

import json
import subprocess
import sys

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import TensorProto, helper
from onnxruntime import quantization
from qonnx.core.modelwrapper import ModelWrapper
from qonnx.core.onnx_exec import execute_onnx
from qonnx.transformation.infer_shapes import InferShapes

from tests.network.compare import assert_close, assert_float_matches, normalised, pixels
from tests.network.onnx_graphs import imported, make
from tests.network.quantised_files import quantised, widths
from winoforge.errors import WinoforgeError
from winoforge.frontends.load import load_model
from winoforge.ir.integer import IntNetwork
from winoforge.network.evaluate import run_float
from winoforge.network.graph import TrainedNetwork
from winoforge.network.lower import lower

QONNX = "qonnx.custom_op.general"
RAW = pixels((6, 5, 2), 12)
X = normalised(RAW).transpose(0, 3, 1, 2)
PADS = {"pads": [1, 1, 1, 1]}


def model_of(build, opset=13):
    model = make(build, opset=opset, batch=1)
    model.ir_version = 10
    model.graph.output[0].CopyFrom(
        helper.make_tensor_value_info(model.graph.output[0].name, TensorProto.FLOAT, (1, 3))
    )
    model.opset_import.append(helper.make_opsetid(QONNX, 1))
    return model


def in_onnx_runtime(model):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    return np.concatenate([session.run(None, {"x": x[None]})[0] for x in X])


def in_qonnx(model, samples=X):
    wrapped = ModelWrapper(model).transform(InferShapes())
    given, made = wrapped.graph.input[0].name, wrapped.graph.output[0].name
    return np.stack([execute_onnx(wrapped, {given: x[None]})[made].ravel() for x in samples])


def quant(g, x, scale, bits, signed=1, narrow=0, zero=0.0, rounding="ROUND"):
    options = {"signed": signed, "narrow": narrow, "rounding_mode": rounding}
    return g.Quant(x, scale, zero, float(bits), domain=QONNX, **options)


def residual(g, x):
    x = g.Relu(g.Conv(x, g.w(4, 2, 3, 3), g.w(4), **PADS))
    x = g.Clip(g.Add(x, g.Conv(x, g.w(4, 4, 3, 3), **PADS)), 0.0, 6.0)
    return g.dense(g.MaxPool(x, kernel_shape=[2, 2]), 80)


def finn(weight_bits, bits, **options):
    """As Brevitas exports FINN's networks: no biases, and a batch norm before each quantiser."""

    def narrowed(g, x, width, scale, **options):
        if width == 1:
            return g.BipolarQuant(x, scale, domain=QONNX)
        return quant(g, x, scale, width, **{"narrow": 1} | options)

    def build(g, x):
        x = narrowed(g, g.Sub(g.Mul(x, 2.0), 1.0), bits, 0.37)
        steps = np.array([0.21, 0.3, 0.17, 0.26]).reshape(4, 1, 1, 1)
        x = g.Conv(x, narrowed(g, g.w(4, 2, 3, 3), weight_bits, steps), **PADS)
        x = g.MaxPool(narrowed(g, g.norm(x, 4), bits, 0.13, **options), kernel_shape=[2, 2])
        weights = g.Transpose(narrowed(g, g.w(3, 80), weight_bits, 0.3))
        return g.Add(g.MatMul(g.Flatten(x), weights), g.w(3))

    return build


def by_shifts(g, x):
    """Powers of two throughout. Nothing lies halfway between two values, where we round up."""
    x = quant(g, x, 1 / 16, 4, signed=0)
    x = g.Conv(x, quant(g, g.w(4, 2, 3, 3), 1 / 8, 4), np.full(4, 1 / 512), **PADS)
    x = quant(g, g.Relu(x), 1 / 4, 3, signed=0)
    y = g.Add(g.Conv(x, quant(g, g.w(4, 4, 3, 3), 1 / 8, 4), **PADS), x)
    x = quant(g, y, 1 / 2, 4, rounding="FLOOR")
    return g.MatMul(g.Flatten(x), quant(g, g.w(120, 3), 1 / 8, 4))


def averaged(g, x):
    x = g.Conv(quant(g, x, 0.07, 4, signed=0), quant(g, g.w(4, 2, 1, 1), 0.03, 4, 0, zero=3.0))
    x = g.GlobalAveragePool(quant(g, x, 0.113, 3, zero=-1.0))
    return g.MatMul(g.Flatten(quant(g, x, 0.0313, 6)), quant(g, g.w(4, 3), 0.1, 4))


NARROW = {
    "w1a1": (finn(1, 1), [(16, 2), (2, 16), (16, 2), (2, 16), (16, 16)]),
    "w1a2": (finn(1, 2), [(16, 2), (2, 16), (16, 2), (2, 16), (16, 16)]),
    "w2a2": (finn(2, 2, signed=0, narrow=0), [(16, 2), (2, 16), (16, 2), (2, 16), (16, 16)]),
    "w3a5": (finn(3, 5), [(16, 5), (3, 16), (16, 5), (3, 16), (16, 16)]),
    "shifts": (by_shifts, [(4, 3), (4, 16), (16, 16), (16, 4), (4, 16)]),
    "averaged": (averaged, [(5, 16), (16, 3), (16, 16), (16, 6), (4, 16)]),
}


@pytest.mark.parametrize("case", NARROW)
def test_a_narrow_file_keeps_its_widths_and_every_rounding(case, tmp_path):
    build, expected_widths = NARROW[case]
    model = model_of(build)
    imported(model, tmp_path).save(tmp_path / "trained.npz")
    trained, expected = TrainedNetwork.load(tmp_path / "trained.npz"), in_qonnx(model)
    assert len(np.unique(expected)) > 6
    assert_float_matches(trained, normalised(RAW), expected)
    fixed, scores = quantised(trained, RAW)
    assert widths(fixed) == expected_widths
    assert_close(scores, expected, 5e-4)


def test_naming_the_default_width_widens_a_narrow_file_and_changes_no_score(tmp_path):
    trained = imported(model_of(by_shifts), tmp_path)
    fixed, scores = quantised(trained, RAW, bits=8)
    assert widths(fixed)[0] == (8, 8)
    np.testing.assert_allclose(scores, quantised(trained, RAW)[1], rtol=1e-6)


@pytest.mark.parametrize(
    ("kind", "per_channel", "bits"),
    [("QUInt8", False, 8), ("QInt8", True, 8), ("QInt16", True, 16)],
)
def test_what_onnx_runtime_quantises_keeps_its_widths(kind, per_channel, bits, tmp_path):
    class Samples(quantization.CalibrationDataReader):
        left = iter([{"x": x[None]} for x in X])

        def get_next(self):
            return next(self.left, None)

    onnx.save(model_of(residual), tmp_path / "float.onnx")
    path, kind = tmp_path / "m.onnx", quantization.QuantType[kind]
    types = {"activation_type": kind, "weight_type": kind, "per_channel": per_channel}
    quantization.quantize_static(tmp_path / "float.onnx", path, Samples(), **types)
    fixed, scores = quantised(load_model(path), RAW)
    assert widths(fixed) == [(bits, bits), (bits, bits), (bits, 16)]
    assert_close(scores, in_onnx_runtime(onnx.load(path)), 0.04 if bits == 8 else 3e-4)


def test_a_clip_between_the_two_quantisers_gives_a_narrower_width(tmp_path):
    def clipped(g, x, scale, low, high):
        codes = g.Clip(g.QuantizeLinear(x, scale, np.int8(0)), np.int8(low), np.int8(high))
        return g.DequantizeLinear(codes, scale, np.int8(0))

    def build(g, x):
        x = g.Conv(clipped(g, x, 0.13, 0, 7), clipped(g, g.w(4, 2, 3, 3), 0.11, -7, 7), g.w(4))
        return g.MatMul(g.Flatten(clipped(g, x, 0.3, -2, 1)), clipped(g, g.w(48, 3), 0.2, -3, 3))

    model = model_of(build)
    fixed, scores = quantised(imported(model, tmp_path), RAW)
    assert (fixed.graph.input_format.bits, widths(fixed)) == (3, [(4, 16), (16, 2), (3, 16)])
    assert_close(scores, in_onnx_runtime(model), 5e-4)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda g, x: quant(g, x, 0.1, 4, rounding="CEIL"), "'CEIL' is supported only for weights"),
        (lambda g, x: quant(g, x, 0.0, 4), "a scale of zero"),
        (lambda g, x: quant(g, x, 0.1, 2.5), "one whole number of bits"),
        (lambda g, x: g.Relu(g.QuantizeLinear(x, 0.1)), "Relu works on the integers"),
        (lambda g, x: g.QuantizeLinear(x, 0.1), "this output holds integers"),
        (
            lambda g, x: g.MultiThreshold(x, g.w(2, 3), domain=QONNX),
            "MultiThreshold is not supported: FINN makes it",
        ),
    ],
)
def test_what_cannot_be_kept_is_refused(build, message, tmp_path):
    with pytest.raises(WinoforgeError, match=message):
        imported(model_of(build), tmp_path)


def test_a_four_bit_resnet_gives_the_scores_of_qonnx_in_float(shared):
    path = shared / "trained/nn2fpga_resnet8_4bit.onnx"
    x = (normalised(np.load(shared / "data/cifar10/train.npz")["x"][::5000]) - 0.48) * 4
    expected = in_qonnx(onnx.load(path), x.transpose(0, 3, 1, 2))
    scores = run_float(lower(load_model(path)), x)
    np.testing.assert_allclose(scores, expected, atol=0.125 / 2 + 1e-6)  # we do not round scores


def test_a_binary_network_goes_through_both_engines(tmp_path, monkeypatch):
    model = model_of(finn(1, 1))
    onnx.save(model, tmp_path / "m.onnx")
    np.savez(tmp_path / "data.npz", x=pixels((6, 5, 2), 60), y=np.arange(60) % 3)
    (tmp_path / "dodo.py").write_text("from winoforge.tasks.dodo import *\n")
    project = {"dataset": {"source": "data.npz"}, "model": "m.onnx", "boards": ["kcu116"]}
    project["hardware"] = {"multipliers": 12}

    def doit(task, **more):
        (tmp_path / "project.yaml").write_text(json.dumps(project | more))
        command = [sys.executable, "-m", "doit", task]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    run = doit("verify")
    assert run.returncode == 0, run.stdout + run.stderr
    for engine in ("csim", "sim"):
        assert json.loads((tmp_path / f"build/{engine}.json").read_text())["mismatches"] == 0
    assert widths(IntNetwork.load(tmp_path / "build/quantized.npz")) == NARROW["w1a1"][1]
    run = doit("quantize", train={"epochs": 1})
    assert run.returncode and "is quantised below 8 bits" in run.stdout + run.stderr


def test_qonnx_operators_with_their_channels_last(tmp_path):
    def build(g, x):
        last = {"domain": "qonnx.custom_op.channels_last"}
        window = {"kernel_shape": [2, 3], "pads": [0, 1, 0, 1], "strides": [1, 1]}
        x = quant(g, g.Transpose(x, perm=[0, 2, 3, 1]), 0.11, 4)
        weights = quant(g, g.w(4, 2, 3, 2), 0.13, 4)
        x = g.Conv(x, weights, dilations=[1, 1], group=1, **window, **last)
        x = g.BatchNormalization(x, *g.w(3, 4), g.w(4) ** 2 + 1, epsilon=0.1, momentum=0.9, **last)
        return g.dense(g.MaxPool(x, **window, **last), 80)

    model, shapes = model_of(build), [(1, 6, 5, 2), (4, 2, 3, 2), (1, 5, 5, 4), (1, 5, 5, 4)]
    model.opset_import.append(helper.make_opsetid("qonnx.custom_op.channels_last", 13))
    for node, sizes in zip(model.graph.node[1:], shapes, strict=False):  # its executor needs them
        described = helper.make_tensor_value_info(node.output[0], TensorProto.FLOAT, sizes)
        model.graph.value_info.append(described)
    found = run_float(lower(imported(model, tmp_path)), normalised(RAW[:2]))
    assert_close(found, in_qonnx(model, X[:2]), 2e-5)
