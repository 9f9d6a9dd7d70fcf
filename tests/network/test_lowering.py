"""Lowering keeps any graph's result, and folds what it should."""

from math import prod

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.network.compare import (
    assert_close,
    assert_float_matches,
    normalised,
    pixels,
    scores_at_16_bits,
)
from tests.quantize.cases import FLATTEN, NORM, RELU, act, conv, dense, network, pool, trained
from winoforge.errors import WinoforgeError
from winoforge.ir.node import INPUT
from winoforge.network.lower import lower_structure
from winoforge.train.keras_model import to_keras, weights_of

SHAPE = (6, 5, 2)
PAD = {"op": "zero_pad", "padding": (1, 0, 2, 1)}
SCALE = {"op": "rescale", "scale": (2.0,)}
SHIFT = SCALE | {"offset": (-1.0,)}
VALID = conv(2, padding="valid")


@st.composite
def windows(draw, shape):
    kernel = draw(st.tuples(st.integers(1, 4), st.integers(1, 4)))
    rows, columns = (st.integers(0, taps - 1) for taps in kernel)
    paddings = st.sampled_from(["valid", "same"]) | st.tuples(rows, rows, columns, columns)
    fits = kernel[0] <= shape[0] and kernel[1] <= shape[1]
    stride = draw(st.sampled_from([(1, 1), (1, 1), (2, 2), (1, 2), (3, 1)]))
    return {"kernel": kernel, "stride": stride, "padding": draw(paddings) if fits else "same"}


@st.composite
def steps(draw, shapes, source):
    shape, flag = shapes[source], st.booleans()
    op = draw(
        st.sampled_from(
            [
                *["conv", "batch_norm", "rescale", "activation", "zero_pad", "max_pool"] * 2,
                *["depthwise", "avg_pool", "dense", "add", "concat", "reshape", "global_avg_pool"],
            ]
        )
    )
    spec = {"op": op, "inputs": (source,)}
    if op in ("conv", "depthwise", "max_pool", "avg_pool"):
        spec |= draw(windows(shape))
        spec["pad_with_zeros" if "pool" in op else "bias"] = draw(flag)
    if size := {"conv": "filters", "depthwise": "multiplier", "dense": "units"}.get(op):
        spec[size] = draw(st.integers(1, 3))
    elif op == "batch_norm":
        spec |= {"center": draw(flag), "scale": draw(flag)}
    elif op == "rescale":
        each = tuple(np.linspace(-1.5, 2, shape[2]) + 0.1)
        spec["scale"] = draw(st.sampled_from([(3.0,), (-0.5,), each]))
        spec["offset"] = draw(st.sampled_from([(0.0,), (-1.0,), each]))
    elif op == "activation":
        spec["function"] = draw(st.sampled_from(["relu", "relu6", "relu", "tanh", "sigmoid"]))
    elif op == "zero_pad":
        spec["padding"] = draw(st.tuples(*[st.integers(0, 2)] * 4))
    elif op == "reshape":
        spec["shape"] = draw(st.sampled_from([None, shape[::-1], (prod(shape), 1, 1)]))
    elif op in ("add", "concat"):
        axes = 3 if op == "add" else 2
        alike = [name for name, other in shapes.items() if other[:axes] == shape[:axes]]
        spec["inputs"] += tuple(draw(st.lists(st.sampled_from(alike), min_size=1, max_size=2)))
    return spec


@st.composite
def graphs(draw):
    """Mostly chains, with branches. Loose ends are flattened and joined."""
    specs = [{"name": "start", "inputs": (INPUT,)} | draw(st.sampled_from([VALID, SHIFT, PAD]))]
    for number in range(draw(st.integers(2, 7))):
        shapes = network(specs, SHAPE).shapes()
        source = draw(st.sampled_from([specs[-1]["name"]] * 3 * len(shapes) + list(shapes)))
        specs.append({"name": f"step{number}"} | draw(steps(shapes, source)))
    read = {name for spec in specs for name in spec["inputs"]}
    ends = [spec["name"] for spec in specs if spec["name"] not in read]
    if len(ends) > 1:
        specs += [FLATTEN | {"name": f"{end}/flat", "inputs": (end,)} for end in ends]
        specs.append({"op": "concat", "inputs": tuple(f"{end}/flat" for end in ends)})
    return specs


@settings(max_examples=150)
@given(specs=graphs())
def test_any_graph_gives_the_scores_of_keras(specs, tmp_path_factory):
    model, raw = trained(specs, SHAPE), pixels(SHAPE)
    expected = np.asarray(to_keras(model.network, model.weights)(normalised(raw)))
    assert_float_matches(model, normalised(raw), expected)
    assert_close(
        scores_at_16_bits(model, raw, tmp_path_factory.mktemp("graph") / "d"), expected, 1e-2
    )


@pytest.mark.parametrize(
    ("specs", "nodes"),
    [
        ([SHIFT, VALID, NORM, SCALE, RELU], "conv+relu"),
        ([SCALE, PAD, conv(2)], "conv"),
        ([SHIFT, conv(2)], "depthwise conv"),
        ([SHIFT, PAD, VALID], "depthwise conv"),
        ([SHIFT, FLATTEN, dense(2), NORM], "dense"),
        ([VALID, pool("max"), RELU, act("relu6")], "conv+relu6 max_pool"),
        ([VALID, pool("avg"), RELU], "conv avg_pool lookup+relu"),
        ([VALID, RELU, NORM, RELU], "conv+relu depthwise+relu"),
        ([VALID, pool("max"), NORM], "conv max_pool depthwise"),
        ([VALID, FLATTEN, NORM], "conv depthwise"),
        ([PAD, PAD, pool("avg")], "avg_pool"),
        ([PAD, pool("avg", padding="same")], "max_pool avg_pool"),
        ([dense(2), pool("avg", SHAPE[:2])], "conv global_avg_pool"),
        (
            [VALID, RELU, {"op": "add", "inputs": ("layer0", "layer1", "layer1")}, RELU],
            "conv lookup+relu add add+relu",
        ),
    ],
)
def test_what_folds(specs, nodes):
    model, x = trained(specs, SHAPE), normalised(pixels(SHAPE))
    found = [f"{n.op}+{n.activation}".removesuffix("+none") for n in lower_structure(model.network)]
    assert " ".join(found) == nodes
    assert_float_matches(model, x, np.asarray(to_keras(model.network, model.weights)(x)))


def test_the_nodes_do_not_depend_on_sizes():
    def names(kernel, filters):
        specs = [SHIFT, conv(2, kernel), conv(filters, kernel, padding="valid"), FLATTEN, NORM]
        return [node.name for node in lower_structure(network(specs, SHAPE))]

    assert names((1, 1), 1) == names(SHAPE[:2], 4) == ["layer0", "layer1", "layer2", "layer4"]


def test_a_network_that_only_reshapes_is_refused():
    with pytest.raises(WinoforgeError, match="computes nothing"):
        lower_structure(network([FLATTEN]))


def test_fresh_weights_follow_the_seed_and_survive_a_round_trip():
    graph = network([VALID, NORM, FLATTEN, dense(2, bias=False)], SHAPE)
    first, again, other = (weights_of(graph, to_keras(graph, seed=seed)) for seed in (1, 1, 2))
    np.testing.assert_equal(first, again)
    assert not np.array_equal(first["layer0"]["kernel"], other["layer0"]["kernel"])
    np.testing.assert_equal(weights_of(graph, to_keras(graph, other, seed=3)), other)
