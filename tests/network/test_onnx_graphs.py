"""Nodes in any order, and a batch axis that moves, against ONNX's own evaluator."""

from math import prod

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from onnx import helper
from onnx.reference import ReferenceEvaluator

from tests.network.compare import assert_float_matches
from tests.network.onnx_graphs import evaluated, imported, make
from winoforge.errors import WinoforgeError

X = np.random.default_rng(2).normal(size=(3, 2, 6)).astype(np.float32)  # three samples of (C, L)
STREAMS = np.moveaxis(X, 1, 2)[:, :, None]


def conv(g, x):
    """Gives (batch, 3, 4)."""
    return g.Conv(x, g.w(3, 2, 3), g.w(3))


def model_of(rest, batch):
    return make(lambda g, x: rest(g, conv(g, x)), X.shape[1:], batch=batch)


def one_by_one(model):
    return np.concatenate([evaluated(model, sample[None]) for sample in X])


def residual(g, x):
    return g.dense(g.Add(g.Relu(x), g.Conv(x, g.Neg(g.w(3, 3, 1)))), 12)


@pytest.mark.parametrize("seed", range(4))
def test_nodes_may_come_in_any_order_and_unneeded_ones_are_ignored(seed, tmp_path):
    model = model_of(residual, "n")
    expected, nodes = evaluated(model, X), list(model.graph.node)
    nodes += [
        helper.make_node("Erf", [nodes[0].output[0]], ["unread"]),
        helper.make_node("Mine", ["nowhere", "loop"], ["loop"], domain="mine"),
    ]
    del model.graph.node[:]
    model.graph.node.extend(nodes[i] for i in np.random.default_rng(seed).permutation(len(nodes)))
    model.graph.input.append(helper.make_empty_tensor_value_info("unused"))
    assert_float_matches(imported(model, tmp_path), STREAMS, expected)


def test_a_cycle_and_a_name_defined_twice_are_refused(tmp_path):
    model = model_of(residual, "n")
    model.graph.node[0].input[0] = model.graph.node[1].output[0]
    with pytest.raises(WinoforgeError, match="may hold no cycle"):
        imported(model, tmp_path)
    model = model_of(residual, "n")
    model.graph.node.append(helper.make_node("Tanh", ["Conv0"], ["Relu1"]))
    with pytest.raises(WinoforgeError, match="'Relu1' is defined twice"):
        imported(model, tmp_path)


def time_major(g, x):
    return g.Transpose(x, perm=[2, 0, 1])


def work_while_time_major(g, x):
    x = g.PRelu(g.Add(g.MatMul(time_major(g, x), g.w(3, 5)), g.w(5)), g.w(4, 1, 1))
    x = g.Concat(g.Add(x, g.Tanh(x)), x, axis=2)
    return g.dense(g.Transpose(x, perm=[1, 0, 2]), 40)


def rows_merged_with_the_batch(g, x):
    rows = g.Reshape(g.Transpose(x, perm=[0, 2, 1]), [-1, 3])
    rows = g.norm(g.Gemm(rows, g.w(3, 2), g.w(2)), 2)
    return g.dense(g.Reshape(rows, [-1, 8]), 8)


def batch_merged_behind_time(g, x):
    rows = g.Relu(g.MatMul(g.Flatten(time_major(g, x), axis=2), g.w(3, 2)))
    return g.dense(g.Transpose(g.Reshape(rows, [4, -1, 2]), perm=[1, 2, 0]), 8)


def samples_as_columns(g, x):
    x = g.Gemm(g.w(5, 12), g.Flatten(x), g.w(5, 1), transB=1)
    return g.Gemm(g.MatMul(g.w(4, 5), g.Relu(x)), g.w(4, 2), transA=1)


def shape_read_on_the_way(g, x):
    turned = time_major(g, x)
    flat = g.Mul(g.Reshape(turned, [-1]), 0.5)
    return g.dense(g.Transpose(g.Reshape(flat, g.Shape(turned)), perm=[1, 2, 0]), 12)


ANY_BATCH = {
    "reversed twice": lambda g, x: g.dense(g.Transpose(g.Relu(g.Transpose(x))), 12),
    "an axis in front": lambda g, x: g.dense(g.Squeeze(g.Relu(g.Unsqueeze(x, [0])), [0]), 12),
    "mean over time": lambda g, x: g.ReduceMean(time_major(g, x), [0], keepdims=0),
    "flat output": lambda g, x: g.Reshape(g.dense(x, 12), [-1]),
    "one score": lambda g, x: g.MatMul(g.Flatten(x), g.w(12)),
    "squeeze all": lambda g, x: g.MatMul(g.Squeeze(g.GlobalAveragePool(x)), g.w(3, 2)),
    "a constant of more axes": lambda g, x: g.Add(g.dense(x, 12), g.w(1, 1, 3)),
    **{
        case.__name__: case
        for case in (
            work_while_time_major,
            rows_merged_with_the_batch,
            batch_merged_behind_time,
            samples_as_columns,
            shape_read_on_the_way,
        )
    },
}


@pytest.mark.parametrize("batch", [1, 3, "n"])
@pytest.mark.parametrize("case", ANY_BATCH)
def test_the_batch_axis_may_move_and_merge(case, batch, tmp_path):
    model = model_of(ANY_BATCH[case], batch)
    expected = one_by_one(model) if batch == 1 else evaluated(model, X)
    assert_float_matches(imported(model, tmp_path), STREAMS, expected)


def flat(g, x):
    return g.Reshape(x, [-1])


ONE_SAMPLE = {
    "vector times matrix": lambda g, x: g.Add(g.MatMul(flat(g, x), g.w(12, 3)), g.w(3)),
    "matrix times vector": lambda g, x: g.Relu(g.MatMul(g.w(3, 12), flat(g, x))),
    "a scalar": lambda g, x: g.MatMul(flat(g, x), g.w(12)),
    "a column": lambda g, x: g.Gemm(g.w(3, 12), g.Reshape(x, [12, 1])),
    "one row": lambda g, x: g.Gemm(g.Reshape(x, [1, -1]), g.w(12, 3)),
    "gone and back": lambda g, x: g.dense(
        g.Conv(g.Unsqueeze(g.Mul(g.Squeeze(x, [0]), g.w(3, 1)), [0]), g.w(2, 3, 2)), 6
    ),
    "divided by the batch size": lambda g, x: g.Div(
        g.dense(x, 12), g.Cast(g.Shape(x, end=1), to=1)
    ),
}


@pytest.mark.parametrize("batch", [1, "n"])
@pytest.mark.parametrize("case", ONE_SAMPLE)
def test_a_batch_of_one_may_lose_its_axis(case, batch, tmp_path):
    model = model_of(ONE_SAMPLE[case], batch)
    assert_float_matches(imported(model, tmp_path), STREAMS, one_by_one(model))


def test_vectors_without_a_batch_join_and_end_in_a_softmax(tmp_path):
    def scores(g, x):
        return g.MatMul(g.Concat(x, g.Relu(g.MatMul(x, g.w(6, 2))), axis=0), g.w(8, 3))

    model = make(lambda g, x: g.Softmax(scores(g, x), axis=0), (), batch=6)
    run = ReferenceEvaluator(make(scores, (), batch=6)).run
    expected = np.stack([run(None, {"x": x})[0] for x in X[:, 0]])
    assert_float_matches(imported(model, tmp_path), X[:, 0, None, None], expected)


MIXING = {
    "reshaped, not transposed back": lambda g, x: g.dense(
        g.Reshape(time_major(g, x), [-1, 3, 4]), 12
    ),
    "the same as the output": lambda g, x: g.Reshape(
        g.Transpose(g.MatMul(g.Flatten(x), g.w(12, 4))), [-1, 4]
    ),
    "convolved": lambda g, x: g.Conv(g.Transpose(x), g.w(1, 3, 3), pads=[1, 1]),
    "pooled": lambda g, x: g.GlobalMaxPool(g.Transpose(x)),
    "mean": lambda g, x: g.ReduceMean(time_major(g, x), [1]),
    "mean of all": lambda g, x: g.ReduceMean(x),
    "softmax": lambda g, x: g.Softmax(flat(g, g.dense(x, 12))),
    "added crosswise": lambda g, x: g.Add(y := g.MatMul(g.Flatten(x), g.w(12, 1)), g.Transpose(y)),
}


@pytest.mark.parametrize("batch", [3, "n"])
@pytest.mark.parametrize("case", MIXING)
def test_what_mixes_samples_is_refused(case, batch, tmp_path):
    with pytest.raises(WinoforgeError, match="mixes the samples"):
        imported(model_of(MIXING[case], batch), tmp_path)


@settings(max_examples=150)
@given(data=st.data(), batch=st.sampled_from([1, 2, 3]))
def test_any_rearranging_is_right_or_else_mixes_samples(data, batch, tmp_path_factory):
    """NumPy follows each value's sample, to tell whether a row of the dense layer has just one."""
    owners = np.arange(batch).repeat(12).reshape(batch, 3, 4)

    def rest(g, x):
        nonlocal owners
        for _ in range(data.draw(st.integers(1, 3))):
            factors = data.draw(st.permutations([batch, 3, 2, 2, 1]))
            cuts = sorted(data.draw(st.sets(st.integers(1, 4), max_size=3)))
            shape = [prod(part.tolist()) for part in np.split(np.array(factors), cuts)]
            order = data.draw(st.permutations(range(len(shape))))
            x = g.Transpose(g.Relu(g.Reshape(x, shape)), perm=order)
            owners = owners.reshape(shape).transpose(order)
        return g.Gemm(g.Reshape(x, [batch, 12]), g.w(12, 3))

    model = model_of(rest, batch)
    apart = (owners.reshape(batch, 12) == np.arange(batch)[:, None]).all()
    try:
        trained = imported(model, tmp_path_factory.mktemp("graph"))
    except WinoforgeError as error:
        assert batch > 1 and "mixes the samples" in str(error)
        return
    assert apart
    assert_float_matches(trained, STREAMS[:batch], evaluated(model, X[:batch]))


@pytest.mark.parametrize("sizes", [(12,), (1, 12)])
def test_a_flat_input_is_the_channels_first_map_that_it_is_reshaped_to(sizes, tmp_path):
    def build(g, x):
        return g.dense(conv(g, g.Reshape(g.Mul(x, 0.5), [-1, 2, 6])), 12)

    model = make(build, sizes)
    trained = imported(model, tmp_path)
    assert trained.network.input_shape == (6, 1, 2)
    assert_float_matches(trained, STREAMS, evaluated(model, X.reshape(3, *sizes)))
