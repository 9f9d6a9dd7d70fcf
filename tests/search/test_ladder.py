from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.search.networks import FLATTEN, POOL, RELU, conv, dense, network, packaged
from winoforge.config.training import SearchSettings
from winoforge.ir.node import INPUT
from winoforge.network.lower import lower_structure
from winoforge.search.ladder import head_rungs, ladder
from winoforge.search.rules import head_weights


def rungs(net, iterations=200, **options):
    return ladder(net, SearchSettings(iterations=iterations, **options))


def layer(rung, name):
    return next(layer for layer in rung.network.layers if layer.name == name)


def test_vgg16_gives_the_published_iterations():
    found = rungs(packaged("vgg16"), 4)
    assert round(found[0].conv_macs, -6) == 153.47e8
    assert [(rung.rule, rung.filters) for rung in found[1:]] == [
        ("width", (64, 64, 128, 128, *[256] * 9)),
        ("load", (64, 32, 128, 64, 256, 128, 128, *[256] * 6)),
        ("width", (64, 32, 128, 64, *[128] * 9)),
        ("load", (64, 16, 128, 32, *[128] * 9)),
    ]


def test_kernels_shrink_first_and_take_stride_one_at_three():
    found = rungs(packaged("alexnet"), 3)
    assert [rung.kernels for rung in found[:3]] == [(11, 5, 3, 3, 3), (5, 3, 3, 3, 3), (3,) * 5]
    assert [layer(rung, "conv1").stride for rung in found[:3]] == [(4, 4), (4, 4), (1, 1)]
    assert found[3].rule == "width"


def test_a_kernel_is_never_enlarged_and_explicit_padding_follows_it():
    net = network(
        (16, 16, 1),
        conv(4, padding=(0, 0, 3, 3)) | {"kernel": (1, 7)},
        conv(4, 1),
        conv(4, 3, stride=2),
        FLATTEN,
        dense(2),
    )
    last = rungs(net)[-1]
    assert (layer(last, "l0").kernel, layer(last, "l0").padding) == ((1, 3), (0, 0, 1, 1))
    assert (layer(last, "l1").kernel, layer(last, "l2").stride) == ((1, 1), (2, 2))


def test_a_rule_that_changes_nothing_is_passed_over():
    net = network((16, 16, 1), conv(8), conv(8), POOL, conv(8), FLATTEN, dense(2))
    assert [(r.rule, r.filters) for r in rungs(net, 1, min_filters=1)[1:]] == [("load", (8, 2, 8))]


def test_the_floor_and_the_step():
    found = rungs(packaged("alexnet"), min_filters=8, filter_step=4)
    assert found[-1].filters == (8,) * 5
    assert all(count % 4 == 0 and count >= 8 for rung in found for count in rung.filters)


def test_more_iterations_only_add_rungs():
    assert rungs(packaged("alexnet"), 9)[:6] == rungs(packaged("alexnet"), 5)


def test_a_huge_head_is_capped_and_a_small_one_is_left_alone():
    original, *rest = rungs(packaged("alexnet"))
    assert head_weights(original.network) == 9216 * 4096 + 4096 * 4096 + 4096 * 2
    assert all(head_weights(rung.network) <= 500_000 for rung in rest)
    assert layer(rest[-1], "dropout1").rate < 0.25
    units = {
        other.units
        for other in rungs(packaged("lenet5", 10))[-1].network.layers[-4:]
        if other.op == "dense"
    }
    assert units == {84, 10}


def test_head_rungs_shrink_to_an_end_and_still_see_the_whole_map():
    found = list(head_rungs(packaged("alexnet")))
    sizes = [head_weights(rung.network) for rung in found]
    assert all(before > after for before, after in pairwise(sizes))
    assert sizes[-1] == 256 * 8 + 8 * 8 + 8 * 2
    for rung in found:
        pool, side = layer(rung, "pool3"), rung.network.shapes()["pool3"][0]
        assert (side - 1) * pool.stride[0] + pool.kernel[0] == 13


def residual(first, second, kernel=5, stride=2):
    return network(
        (16, 16, 3),
        conv(first, name="stem"),
        conv(second, kernel, stride, name="main"),
        RELU,
        conv(second, name="tail"),
        conv(second, 1, stride, name="shortcut", inputs=("stem",)),
        {"op": "add", "name": "sum", "inputs": ("tail", "shortcut")},
        conv(first, name="side"),
        {"op": "concat", "inputs": ("sum", "side")},
        FLATTEN,
        dense(3),
    )


def test_added_branches_stay_consistent():
    found = rungs(residual(8, 32))
    assert (layer(found[1], "main").kernel, layer(found[1], "main").stride) == ((3, 3), (2, 2))
    assert all(layer(rung, "tail").filters == layer(rung, "shortcut").filters for rung in found)
    assert layer(found[-1], "tail").filters == 4


@pytest.mark.parametrize(
    "tail",
    [
        [{"op": "add", "inputs": (INPUT, "l1")}, FLATTEN, dense(2)],
        [{"op": "global_avg_pool"}],
        [{"op": "reshape", "shape": (16, 4, 16)}, FLATTEN, dense(2)],
        [{"op": "rescale", "scale": [2.0] * 16}, FLATTEN, dense(2)],
    ],
)
def test_a_width_that_something_relies_on_is_kept(tail):
    found = rungs(network((8, 8, 16), conv(32), conv(16), *tail))
    assert found[-1].filters[0] < 32
    assert {rung.filters[1] for rung in found} == {16}


@settings(max_examples=25)
@given(st.integers(1, 40), st.integers(1, 40), st.integers(1, 9), st.integers(1, 3))
def test_every_rung_has_the_same_nodes_and_output(first, second, kernel, stride):
    found = rungs(residual(first, second, kernel, stride))
    assert len(found) < 200
    assert len({tuple(n.name for n in lower_structure(rung.network)) for rung in found}) == 1
    for before, after in pairwise(found):
        assert after.network.shapes()["l9"] == (1, 1, 3)
        assert after.rule == "kernel" or after.macs < before.macs
        assert all(
            min(old, 4) <= new <= old
            for old, new in zip(before.filters, after.filters, strict=True)
        )
