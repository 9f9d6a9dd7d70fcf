from functools import cache
from pathlib import Path

import pytest

from tests.networks import stack
from winoforge.config.board import load_board
from winoforge.config.hardware import HardwareSettings
from winoforge.config.quantize import QuantizeSettings
from winoforge.errors import WinoforgeError
from winoforge.frontends.load import load_model, model_path
from winoforge.network.lower import lower_structure
from winoforge.pipeline.estimates import available
from winoforge.pipeline.identifiers import layer_ids
from winoforge.pipeline.planner import DoesNotFit, fullest_plan, make_plan
from winoforge.quantize.formats import integer_layers

NOWHERE = Path("no-project")


@cache
def layers_of(model, bits):
    network = load_model(model_path(NOWHERE, model), None)
    return integer_layers(lower_structure(network), QuantizeSettings(bits=bits))


def plan_for(model, bits=8, boards=("kcu116",), **hardware):
    layers = layers_of(model, bits) if isinstance(model, str) else model
    listed = [load_board(NOWHERE, name) for name in boards]
    return make_plan(layers, HardwareSettings(**hardware), listed)


def convolutions(plan):
    return [layer for layer in plan.layers if layer.op == "conv"]


def test_at_16_bits_every_multiplier_of_a_convolution_works_on_every_cycle():
    plan = plan_for("alexnet_s", 16, multipliers=85)
    assert {(c.algorithm, c.multipliers) for c in convolutions(plan)} == {("winograd2", 16)}
    assert plan.cycles_per_image == 13_547_520 / 2.25 / 16
    assert plan.fifo_bits == 0


def test_spare_multipliers_are_spent_on_logic_only_where_routing_needs_it():
    asked = {"images_per_second": 600, "clock_mhz": 80}
    roomy, eased = (plan_for("alexnet_s", boards=[board], **asked) for board in ("kcu116", "ulx3s"))
    assert roomy.multipliers < 85 < eased.multipliers <= 156
    assert eased.resources["ecp5"].lut < 30_000 < 50_000 < roomy.resources["ecp5"].lut
    assert eased.boards["ulx3s"].images_per_second >= 600


def test_only_the_default_budget_gives_up_speed_for_a_quick_route():
    asked, default = (plan_for("alexnet_s", boards=["ulx3s"], multipliers=n) for n in (85, None))
    assert (asked.multipliers, asked.cycles_per_image) == (85, 122_304)
    assert default.resources["ecp5"].lut <= 30_000 < asked.resources["ecp5"].lut
    assert default.multipliers <= 85
    assert default.cycles_per_image < 1.5 * asked.cycles_per_image


def test_at_8_bits_the_larger_tile_is_chosen_and_pools_are_fused():
    plan = plan_for("alexnet_s", multipliers=85)
    assert {layer.algorithm for layer in convolutions(plan)} == {"winograd4_pairs"}
    assert plan.macs / plan.multipliers / plan.cycles_per_image > 6
    assert [layer.algorithm for layer in plan.layers if layer.op == "max_pool"] == ["fused"] * 3


@pytest.mark.parametrize(
    ("algorithm", "saving"), [("direct", 1), ("winograd2", 2.25), ("winograd4", 4)]
)
def test_a_named_algorithm_is_built_without_pairs(algorithm, saving):
    plan = plan_for("alexnet_s", multipliers=85, algorithm=algorithm)
    assert {layer.algorithm for layer in convolutions(plan)} == {algorithm}
    assert 0.9 * saving < plan.macs / plan.multipliers / plan.cycles_per_image <= saving


@pytest.mark.parametrize(
    ("model", "budget", "cycles"),
    [
        ("alexnet_s", 85, 135_000),
        ("alexnet_s", 600, 60_000),
        ("keywords", 220, 8_500),
        ("lenet5", 220, 1_300),
        ("radar", 1_824, 97),
    ],
)
def test_the_published_paces_are_beaten(model, budget, cycles):
    plan = plan_for(model, multipliers=budget)
    assert plan.cycles_per_image <= cycles
    assert plan.multipliers <= budget


@pytest.mark.parametrize(("bits", "ideal"), [(8, 4), (16, 2.25)])
def test_more_multipliers_keep_paying_until_the_kcu116_is_full(bits, ideal):
    # At 8 bits, 1,200 already reach the pace at which its logic runs out.
    budgets = [6, 12, 24, 48, 85, 170, 340, 600, 1200, *[1824] * (bits == 16)]
    plans = [plan_for("alexnet_s", bits, multipliers=budget) for budget in budgets]
    cycles = [plan.cycles_per_image for plan in plans]
    assert cycles == sorted(set(cycles), reverse=True)
    for budget, plan in zip(budgets, plans, strict=True):
        assert plan.multipliers <= budget
        assert plan.macs / plan.multipliers / plan.cycles_per_image > 0.8 * ideal


def test_a_budget_that_buys_no_speed_is_not_spent():
    whole = plan_for("alexnet_s", multipliers=1824)
    one_fewer = plan_for("alexnet_s", multipliers=whole.multipliers - 1)
    assert one_fewer.cycles_per_image > whole.cycles_per_image


def test_a_frame_rate_is_met_with_no_more_multipliers_than_it_needs():
    plan = plan_for("alexnet_s", images_per_second=500, clock_mhz=150)
    assert plan.boards["kcu116"].images_per_second >= 500
    one_fewer = plan_for("alexnet_s", multipliers=plan.multipliers - 1, clock_mhz=150)
    assert one_fewer.boards["kcu116"].images_per_second < 500


@pytest.mark.parametrize("model", ["lenet5", "keywords", "alexnet_s"])
def test_any_budget_is_used(model):
    for budget in range(40, 230, 37):
        assert 0.85 * budget <= plan_for(model, multipliers=budget).multipliers <= budget


def test_max_fills_the_smallest_board_and_needs_one():
    plan = plan_for("keywords", boards=("kcu116", "ulx3s"), multipliers="max")
    assert plan.pipeline == plan_for("keywords", boards=("ulx3s",), multipliers=156).pipeline
    with pytest.raises(WinoforgeError, match="List a board"):
        plan_for("keywords", boards=(), multipliers="max")


def test_what_max_would_give_is_planned_only_if_the_default_leaves_a_board_idle():
    def fullest(board, **hardware):
        boards = [load_board(NOWHERE, board)]
        return fullest_plan(layers_of("lenet5", 8), HardwareSettings(**hardware), boards)

    assert fullest("zedboard") == plan_for("lenet5", boards=("zedboard",), multipliers="max")
    assert fullest("zedboard", multipliers=85) is fullest("ulx3s") is None


@pytest.mark.parametrize("model", ["lenet5", "alexnet_mini"])
def test_planning_for_latency_gives_a_lone_image_sooner_within_the_budget(model):
    usual, soon = (
        plan_for(model, multipliers=100, goal=goal) for goal in ("throughput", "latency")
    )
    assert soon.latency_cycles < 0.95 * usual.latency_cycles
    assert soon.multipliers <= 100
    rate = usual.boards["kcu116"].images_per_second * 0.99
    both = plan_for(model, multipliers=100, goal="latency", images_per_second=rate)
    assert both.boards["kcu116"].images_per_second >= rate


def test_a_large_kernel_is_split_only_where_that_pays_or_is_asked_for():
    def chosen(channels, **hardware):
        large = {"filters": 16, "kernel": (5, 5), "padding": "same"}
        layers = stack((16, 16, channels), ("conv", "conv", large))
        return plan_for(layers, multipliers=16, **hardware).layers[0].algorithm

    assert chosen(8) == "split4_pairs"
    assert not chosen(1).startswith("split")
    assert chosen(1, algorithm="split4") == "split4"


def test_the_narrowest_multiplier_of_the_listed_boards_decides_the_algorithm():
    layers = stack((8, 8, 4), ("conv", "conv", {"filters": 4, "kernel": (3, 3)}), bits=16)
    assert plan_for(layers, multipliers=4).layers[0].algorithm == "winograd2"
    both = ("kcu116", "ulx3s")
    assert plan_for(layers, boards=both, multipliers=4).layers[0].algorithm == "pairs"
    with pytest.raises(
        WinoforgeError, match=r"'conv' multiply 18 by 20 bits.*ulx3s takes 18 by 18"
    ):
        plan_for(layers, boards=both, algorithm="winograd2")


def test_winograd_is_given_up_where_its_weights_outgrow_the_block_ram():
    same = {"kernel": (3, 3), "padding": "same"}
    layers = stack((8, 8, 128), ("conv", "conv", {"filters": 128, **same}))
    assert plan_for(layers, multipliers=16).layers[0].algorithm == "winograd4_pairs"
    small = plan_for(layers, boards=("ulx3s",), multipliers=16)
    assert not small.layers[0].algorithm.startswith("winograd4")
    assert small.resources["ecp5"].bram <= available(load_board(NOWHERE, "ulx3s")).bram


def test_the_suitability_schedule_follows_the_published_bands():
    # S' is 0.62, 0.65, 1, 0.65 and 1.
    plan = plan_for("alexnet_s", 16, multipliers=85, schedule="suitability")
    assert [(c.ii, c.multipliers) for c in convolutions(plan)] == [
        (2, 8), (2, 8), (1, 16), (2, 8), (1, 16),
    ]  # fmt: skip


@pytest.mark.parametrize("ii", [1, 2, 4])
def test_a_fixed_ii_trades_multipliers_for_cycles(ii):
    plan = plan_for("alexnet_s", 16, multipliers=85, schedule=ii)
    assert {layer.multipliers for layer in convolutions(plan)} == {16 // ii}
    assert plan.cycles_per_image == 376_320 * ii


@pytest.mark.parametrize("model", ["alexnet_s", "lenet5", "alexnet_mini"])
@pytest.mark.parametrize("ii", [2, 3])
def test_one_layer_s_ii_changes_no_other_layer(model, ii):
    before = plan_for(model, multipliers=60)
    for layer in convolutions(before):
        after = plan_for(model, multipliers=60, layers={layer.name: {"ii": ii}})
        pairs = zip(before.layers, after.layers, strict=True)
        assert [old.name for old, new in pairs if old.design != new.design] == [layer.name]


def test_a_layer_s_algorithm_and_multipliers_can_be_set():
    settings = {"conv2": {"algorithm": "direct", "multipliers": 30}}
    second = convolutions(plan_for("alexnet_s", multipliers=85, layers=settings))[1]
    assert (second.algorithm, second.multipliers, second.cycles) == ("direct", 30, 13_547_520 / 30)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"conv22": {"ii": 2}}, "Did you mean 'conv2'"),
        ({"pool1": {"ii": 2}}, "only a convolution or a dense layer"),
        ({"conv1": {"algorithm": "winograd2"}}, "needs a 3x3 convolution of stride 1"),
    ],
)
def test_a_setting_that_cannot_apply_is_refused(settings, message):
    with pytest.raises(WinoforgeError, match=message):
        plan_for("lenet5", layers=settings)


def nearest(error, key):
    return float(str(error.value).split(f"fits is {key}: ")[1].split(",")[0].rstrip("."))


def test_too_small_a_budget_names_the_least_that_fits():
    with pytest.raises(DoesNotFit, match="layer 'conv4'") as error:
        plan_for("alexnet_s", multipliers=3)
    assert plan_for("alexnet_s", multipliers=int(nearest(error, "hardware.multipliers")))


def test_a_budget_beyond_the_board_names_the_most_that_fits():
    with pytest.raises(DoesNotFit, match="ulx3s, which has 156 DSPs") as error:
        plan_for("lenet5", boards=("kcu116", "ulx3s"), multipliers=220)
    assert nearest(error, "hardware.multipliers") == 156


def test_an_unreachable_frame_rate_names_one_that_is_reached():
    with pytest.raises(DoesNotFit, match="out of reach") as error:
        plan_for("lenet5", multipliers=20, images_per_second=1e6)
    rate = nearest(error, "hardware.images_per_second")
    assert plan_for("lenet5", multipliers=20, images_per_second=rate)


def test_too_many_weights_name_the_layer_the_resource_and_the_widest_bits_that_fit():
    def network(bits):
        return stack((1, 1, 1000), ("big", "dense", {"filters": 500}), bits=bits)

    with pytest.raises(DoesNotFit, match=r"block RAMs.*Layer 'big'.*weights") as error:
        plan_for(network(16), boards=("kcu116", "ulx3s"))
    assert "boards: [kcu116]" in str(error.value)
    bits = int(nearest(error, "quantize.bits"))
    assert plan_for(network(bits), boards=("ulx3s",))
    with pytest.raises(DoesNotFit):
        plan_for(network(bits + 1), boards=("ulx3s",))


def test_ids_are_identifiers_and_never_clash():
    names = ["Conv/1", "conv_1", "CONV-1", "conv_1_2", "日本", "", "a" * 300]
    ids = list(layer_ids(names).values())
    assert len(set(ids)) == len(names)
    assert all(f"wf_{each}".isidentifier() and each.isascii() and len(each) < 50 for each in ids)
