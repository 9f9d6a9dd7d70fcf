"""ONNX's functions, broadcasting, parts and upsampling give what ONNX's own evaluator gives."""

import numpy as np
import pytest
from onnx import helper

from tests.network.compare import assert_float_matches
from tests.network.onnx_graphs import evaluated, imported, make
from winoforge.network.lower import lower_structure
from winoforge.runtime.outputs import places

X = np.random.default_rng(0).normal(0, 2, (3, 4, 6, 5)).astype(np.float32)
PLAIN = [
    "HardSwish",
    "HardSigmoid",
    "Softplus",
    "Softsign",
    "Mish",
    "Selu",
    "Gelu",
    "Erf",
    "Abs",
    "Exp",
]


def halves(g, x, *sizes, **options):
    g.nodes.append(helper.make_node("Split", [x, *map(g.value, sizes)], ["a", "b"], **options))
    return "a", "b"


def linear(g, x, mode, *by):
    return g.Resize(x, "", *by, mode="linear", coordinate_transformation_mode=mode)


def transposed(kernel, **options):
    return lambda g, x: g.ConvTranspose(x, g.w(4, 3, *kernel), g.w(3), **options)


def mixed(g, x):
    """Behind a convolution, the order of the stream is settled."""
    return g.Conv(x, g.w(8, 4, 1, 1))


def shuffled(g, x, groups):
    by_group = g.Reshape(mixed(g, x), [0, groups, -1, 6, 5])
    return g.Reshape(g.Transpose(by_group, perm=[0, 2, 1, 3, 4]), [0, -1, 6, 5])


def pixel_shuffle(g, x):
    blocks = g.Transpose(g.Reshape(mixed(g, x), [0, 2, 2, 2, 6, 5]), perm=[0, 1, 4, 2, 5, 3])
    return g.MaxPool(g.Reshape(blocks, [0, 2, 12, 10]), kernel_shape=[3, 3])


def by_anchor(g, x):
    return g.Transpose(g.Reshape(mixed(g, x), [0, 2, 4, 6, 5]), perm=[0, 1, 3, 4, 2])


CASES = {
    **{
        op: lambda g, x, op=op: getattr(g, op)(x)
        for op in [
            "HardSwish",
            "HardSigmoid",
            "Softplus",
            "Softsign",
            "Mish",
            "Selu",
            "Gelu",
            "Erf",
            "Exp",
            "Abs",
        ]
    },
    "Elu": lambda g, x: g.Elu(x, alpha=0.3),
    "Celu": lambda g, x: g.Celu(x, alpha=2.0),
    "another Selu": lambda g, x: g.Selu(x, alpha=2.0, gamma=0.5),
    "another HardSigmoid": lambda g, x: g.HardSigmoid(x, alpha=-0.3, beta=0.2),
    "Gelu by tanh": lambda g, x: g.Gelu(x, approximate="tanh"),
    "cube": lambda g, x: g.Pow(x, 3.0),
    "gate for each channel": lambda g, x: g.Mul(g.Sigmoid(g.GlobalAveragePool(x)), x),
    "gate from a vector": lambda g, x: g.Mul(
        x, g.Unsqueeze(g.MatMul(g.Flatten(x), g.w(120, 4)), [2, 3])
    ),
    "gate for each pixel": lambda g, x: g.Mul(x, g.Conv(x, g.w(1, 4, 1, 1))),
    "rows plus columns": lambda g, x: g.Sub(g.ReduceMean(x, [2]), g.ReduceMax(x, [3])),
    "slice": lambda g, x: g.Slice(x, [1, -5, 0], [3, 1 << 62, -1], [1, 2, 3], [1, 2, 3]),
    "index": lambda g, x: g.Gather(x, -2, axis=1),
    "cropping pad": lambda g, x: g.Pad(x, [0, -1, -1, 2, 0, 0, 1, -2]),
    "even split": lambda g, x: g.Mul(*halves(g, x, axis=1, num_outputs=2)),
    "uneven split": lambda g, x: g.Concat(*halves(g, x, [2, 4], axis=2)[::-1], axis=2),
    "half_pixel": lambda g, x: linear(g, x, "half_pixel", [1.0, 1, 2, 3]),
    "align_corners": lambda g, x: linear(g, x, "align_corners", [1.0, 1, 2, 2]),
    "asymmetric": lambda g, x: linear(g, x, "asymmetric", [1.0, 1, 1, 4]),
    "to a size": lambda g, x: linear(g, x, "pytorch_half_pixel", "", [3, 4, 9, 13]),
    "transposed": transposed((2, 2), strides=[2, 2]),
    "transposed, as in PyTorch": transposed(
        (3, 3), strides=[2, 2], pads=[1] * 4, output_padding=[1, 1]
    ),
    "transposed, cut unevenly": transposed((4, 1), strides=[3, 2], pads=[5, 0, 1, 0]),
    "transposed, SAME_UPPER": transposed((3, 4), strides=[2, 2], auto_pad="SAME_UPPER"),
    "transposed, SAME_LOWER": transposed((3, 4), strides=[2, 2], auto_pad="SAME_LOWER"),
    "more channels": lambda g, x: g.Pad(mixed(g, x), [0, 2, 1, 0, 0, 4, 0, 0]),
    "shuffle": lambda g, x: g.Conv(shuffled(g, x, 4), g.w(2, 4, 2, 2), group=2),
    "shuffle and split": lambda g, x: g.Sub(*halves(g, shuffled(g, x, 2), axis=1, num_outputs=2)),
    "every other channel": lambda g, x: g.Gather(
        g.Reshape(mixed(g, x), [0, 4, 2, 6, 5]), 1, axis=2
    ),
    "part of each anchor": lambda g, x: g.Slice(by_anchor(g, x), [1, 1], [3, 6], [4, 2], [1, 2]),
    "pixel shuffle": pixel_shuffle,
    "depth to space": lambda g, x: g.DepthToSpace(mixed(g, x), blocksize=2),
    "depth to space, by plane": lambda g, x: g.DepthToSpace(mixed(g, x), blocksize=2, mode="CRD"),
    "space to depth": lambda g, x: g.SpaceToDepth(g.Pad(x, [0] * 7 + [1]), blocksize=3),
    "expanded gate": lambda g, x: g.Mul(x, g.Expand(g.GlobalMaxPool(x), [1, 6, 5])),
    "repeated": lambda g, x: g.Tile(g.Unsqueeze(mixed(g, x), [3, 5]), [1, 1, 1, 2, 1, 3]),
    "halved": lambda g, x: linear(g, x, "half_pixel", [1.0, 1, 0.5, 1]),
    "every third row": lambda g, x: g.Resize(x, "", "", [3, 4, 2, 10], mode="nearest"),
    "by a rounded scale": lambda g, x: linear(g, x, "asymmetric", [1.0, 1, 1, 7.0000005 / 5]),
    "groups and dilation": lambda g, x: g.Conv(x, g.w(6, 2, 2, 2), group=2, dilations=[3, 2]),
}


def checked(build, folder):
    """The output is a map with its channels first, which the host would put back in order."""
    model = make(build, X.shape[1:], opset=20, batch=len(X))
    trained, expected = imported(model, folder), evaluated(model, X)
    (output,) = trained.network.outputs
    stream = np.empty_like(expected)
    stream[:, places(output.order) if output.order else slice(None)] = expected
    first = trained.network.input_shape != X.shape[1:]
    assert_float_matches(trained, X.transpose(0, 2, 3, 1) if first else X, stream)
    return lower_structure(trained.network)


@pytest.mark.parametrize("case", CASES)
def test_scores_match_onnx(case, tmp_path):
    checked(CASES[case], tmp_path)


def cubic(g, x):
    return g.Mul(g.Add(x, g.Mul(g.Pow(x, 3.0), 0.044715)), (2 / np.pi) ** 0.5)


SPELLED = [
    ("silu", lambda g, x: g.Mul(x, g.Sigmoid(x))),
    ("hard_swish", lambda g, x: g.Mul(x, g.HardSigmoid(x, alpha=1 / 6))),
    ("hard_swish", lambda g, x: g.Div(g.Mul(x, g.Clip(g.Add(x, 3.0), 0.0, 6.0)), 6.0)),
    ("gelu", lambda g, x: g.Mul(g.Mul(x, g.Add(g.Erf(g.Div(x, 2**0.5)), 1.0)), 0.5)),
    ("gelu_tanh", lambda g, x: g.Mul(g.Mul(x, 0.5), g.Add(g.Tanh(cubic(g, x)), 1.0))),
    ("softplus", lambda g, x: g.Log(g.Add(g.Exp(x), 1.0))),
    ("softsign", lambda g, x: g.Div(x, g.Add(g.Abs(x), 1.0))),
    ("elu", lambda g, x: g.Where(g.Greater(x, 0.0), x, g.Mul(g.Elu(x), 0.3))),
    ("mish", lambda g, x: g.Mul(x, g.Tanh(g.Softplus(x)))),
]


@pytest.mark.parametrize(("function", "build"), SPELLED)
def test_a_spelled_out_activation_becomes_one_table(function, build, tmp_path):
    assert [(node.op, node.activation) for node in checked(build, tmp_path)] == [
        ("lookup", function)
    ]


def test_one_that_only_looks_like_it_stays_a_product(tmp_path):
    nodes = checked(lambda g, x: g.Mul(x, g.Sigmoid(g.Mul(x, 1.001))), tmp_path)
    assert nodes[-1].op == "multiply"
