"""Weights that are stored as integers or narrow floats, against ONNX's own evaluator."""

import numpy as np
import pytest
from onnx import TensorProto, helper

from tests.network.compare import assert_close, assert_float_matches, normalised, pixels
from tests.network.onnx_graphs import evaluated, imported, make
from winoforge.network.evaluate import run_float
from winoforge.network.lower import lower

X = normalised(pixels((6, 5, 2)))
SHAPE = (60, 3)
INT4, UINT4, BFLOAT16 = map(
    helper.tensor_dtype_to_np_dtype, (TensorProto.INT4, TensorProto.UINT4, TensorProto.BFLOAT16)
)


def codes(g, kind, low, high, shape=SHAPE):
    return g.random.integers(low, high + 1, shape).astype(kind)


def steps(g, *shape):
    return g.random.uniform(0.002, 0.02, shape)


def stored(kind, low, high, *scales, **options):
    def weights(g):
        zero = codes(g, kind, low, high, scales)
        return g.DequantizeLinear(codes(g, kind, low, high), steps(g, *scales), zero, **options)

    return weights


def rounded(kind, *scales, **options):
    """The steps are small enough for some weights to saturate."""

    def weights(g):
        given = [steps(g, *scales) / 2, *([codes(g, kind, 0, 7, scales)] if kind else [])]
        whole = g.QuantizeLinear(g.w(*SHAPE), *given, **options)
        return g.DequantizeLinear(whole, *given, **options)

    return weights


WEIGHTS = {
    "int8": stored(np.int8, -128, 127),
    "uint8": stored(np.uint8, 0, 255),
    "int16": stored(np.int16, -30000, 30000),
    "by column": stored(np.int8, -128, 127, 3),
    "by row": stored(np.uint8, 0, 255, 60, axis=0),
    "by the last axis": stored(np.uint8, 0, 255, 3, axis=-1),
    "int4 in blocks": stored(INT4, -8, 7, 4, 3, axis=0, block_size=15),
    "uint4 with a short last block": stored(UINT4, 0, 15, 4, 3, axis=0, block_size=16),
    "no zero point": lambda g: g.DequantizeLinear(codes(g, np.int8, -128, 127), 0.01),
    "transposed as codes": lambda g: g.DequantizeLinear(
        g.Transpose(codes(g, np.int8, -128, 127, (3, 60))), steps(g, 3)
    ),
    "rounded to uint8": rounded(None),
    "rounded to int8 by row": rounded(np.int8, 60, axis=0),
    "rounded to int4 in blocks": rounded(INT4, 4, 3, axis=0, block_size=15),
    "by hand": lambda g: g.Mul(g.Sub(g.Cast(codes(g, np.uint8, 0, 255), to=1), 99.0), steps(g, 3)),
    "rounded by hand": lambda g: g.Div(g.Clip(g.Round(g.Mul(g.w(*SHAPE), 9.0)), -4.0, 3.0), 9.0),
    "float16": lambda g: g.Cast(g.w(*SHAPE).astype(np.float16), to=1),
    "bfloat16": lambda g: g.Cast(g.w(*SHAPE).astype(BFLOAT16), to=1),
    "weight norm": lambda g: g.Div(w := g.value(g.w(*SHAPE)), g.ReduceL2(w, [0])),
}


@pytest.mark.parametrize("case", WEIGHTS)
def test_stored_weights_give_the_evaluator_s_scores(case, tmp_path):
    model = make(lambda g, x: g.MatMul(g.Flatten(x), WEIGHTS[case](g)), opset=21)
    assert_float_matches(imported(model, tmp_path), X, evaluated(model, np.moveaxis(X, 3, 1)))


@pytest.mark.parametrize(("opset", "domain"), [(13, ""), (17, "com.microsoft"), (21, "")])
def test_a_convolution_by_filter_with_an_int32_bias(opset, domain, tmp_path):
    def build(g, x, domain=""):
        options = {"axis": 0, "domain": domain}
        kernel = codes(g, np.int8, -127, 127, (3, 2, 3, 2))
        kernel = g.DequantizeLinear(kernel, steps(g, 3), np.zeros(3, np.int8), **options)
        bias = codes(g, np.int32, -99999, 99999, 3)
        return g.dense(
            g.Conv(x, kernel, g.DequantizeLinear(bias, steps(g, 1) / 999, **options)), 48
        )

    trained = imported(make(lambda g, x: build(g, x, domain), opset=opset), tmp_path)
    assert_float_matches(trained, X, evaluated(make(build, opset=21), np.moveaxis(X, 3, 1)))


def test_a_model_that_computes_in_float16(tmp_path):
    def build(g, x):
        def half(*shape):
            return g.w(*shape).astype(np.float16)

        x = g.Conv(g.Cast(x, to=TensorProto.FLOAT16), half(3, 2, 3, 2), half(3))
        return g.Cast(g.Gemm(g.Flatten(g.Relu(x)), half(48, 3), half(3), alpha=0.3), to=1)

    model = make(build)
    scores = run_float(lower(imported(model, tmp_path)), X)
    assert_close(scores, evaluated(model, np.moveaxis(X, 3, 1)), 3e-3)
