"""Packed multipliers: what they save, where they fit, and that Yosys counts as the plan does."""

import pytest

from tests.hls.layers import design_with
from tests.networks import int_layer, stack
from tests.pipeline.test_planner import plan_for
from winoforge.config.quantize import QuantizeSettings
from winoforge.flows.open.synthesis import count_resources
from winoforge.frontends.load import load_model
from winoforge.network.lower import lower_structure
from winoforge.quantize.formats import integer_layers
from winoforge.resources import RTL_SRC
from winoforge.runner.job import local_job

SAME_3X3 = {"kernel": (3, 3), "padding": "same"}


def test_wake_words_at_4_bits_reaches_its_target(shared):
    nodes = lower_structure(load_model(shared / "trained/mlperf_vww96.h5").network)
    plan = plan_for(integer_layers(nodes, QuantizeSettings(bits=4)), multipliers=100)
    assert plan.macs / plan.multipliers / plan.cycles_per_image >= 2.4


@pytest.mark.parametrize(
    ("bits", "weight_bits", "boards", "algorithm"),
    [
        (4, 4, ("ulx3s",), "depthwise_packed"),
        (8, 4, ("kcu116",), "depthwise_packed"),
        (8, 4, ("kcu116", "ulx3s"), "depthwise"),
        (8, 8, ("kcu116",), "depthwise"),
    ],
)
def test_the_planner_packs_where_every_board_has_the_ports(bits, weight_bits, boards, algorithm):
    layers = stack((8, 8, 4), ("dut", "depthwise", SAME_3X3), bits=bits, weight_bits=weight_bits)
    assert plan_for(layers, boards=boards, multipliers=20).layers[0].algorithm == algorithm


@pytest.mark.parametrize(
    ("algorithm", "family"), [("pairs_packed", "xcup"), ("pairs_packed", "xc7"), ("direct", "xcup")]
)
def test_yosys_counts_the_planned_dsps_at_4_bits(algorithm, family, tmp_path):
    layer = int_layer("dense", (1, 1, 5), filters=2, bits=4)
    paired = int(algorithm != "direct")
    design = design_with(layer, algorithm, channels=5, filters=2, own_middle=bool(paired))
    (tmp_path / "top.sv").write_text(
        f"""module top (input clk, en, input [19:0] in_data, output [23:0] out_data);
          wf_mac #(.INPUT_BITS(4), .WEIGHT_BITS(4), .SUM_BITS(12), .FILTERS(2), .TERMS(5),
            .STEPS(1), .PAIRS({paired}), .OWN_MIDDLE({paired}), .PACKED({paired}), .FILE("w.mem"))
            mac (.clk, .rst_n(en), .en, .in_data, .in_valid(en), .out_data, .out_valid());
        endmodule"""
    )
    (tmp_path / "w.mem").write_text("123456789a\nedcba98765\n")
    sources = ["top.sv", *RTL_SRC.glob("*.sv")]
    used = count_resources(local_job(tmp_path), tmp_path, sources, "top", family)
    assert used.dsp == design.kernel.multipliers == (5 if paired else 10)
