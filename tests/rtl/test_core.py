"""Whole cores: right to the bit, at the planned pace, with buffers no larger than that needs."""

import subprocess

import numpy as np
import pytest

from tests.networks import int_network, samples, stack
from tests.rtl.rack import core_simulator, write_rtl
from winoforge.config.hardware import HardwareSettings
from winoforge.engines.sim import check
from winoforge.errors import WinoforgeError
from winoforge.flows.open.synthesis import count_resources
from winoforge.ir.node import INPUT
from winoforge.pipeline.planner import make_plan
from winoforge.quantize.reference import run_network
from winoforge.resources import RTL_SRC
from winoforge.runner.job import local_job

SAME = {"kernel": (3, 3), "padding": "same"}
HALVE = {"kernel": (2, 2), "stride": (2, 2)}

CHAIN = stack(
    (15, 14, 2),
    ("wide", "conv", {"filters": 4, "kernel": (5, 5)}),
    ("tiled", "conv", {"filters": 6, **SAME}),
    ("fused", "max_pool", HALVE),
    ("separate", "depthwise", {"filters": 6, **SAME}),
    ("mean", "avg_pool", {"kernel": (3, 2), "stride": (2, 1), "padding": "same"}),
    ("hidden", "dense", {"filters": 8}),
    ("scores", "dense", {"filters": 3, "output_bits": 16}),
)
BRANCHES = stack(
    (12, 8, 3),
    ("first", "conv", {"filters": 3, **SAME}),
    ("squash", "lookup", {}),
    ("second", "conv", {"filters": 3, "kernel": (5, 1), "padding": "same"}),
    ("skip", "add", {"inputs": ("second", INPUT)}),
    ("side", "conv", {"filters": 6, "inputs": ("first",)}),
    ("both", "concat", {"inputs": ("side", "skip")}),
    ("mean", "global_avg_pool", {}),
    ("scores", "dense", {"filters": 4}),
    bits=12,
)


def planned(layers, /, **hardware):
    return int_network(layers), make_plan(layers, HardwareSettings(**hardware), [])


def simulate(folder, network, plan):
    graph = network.graph
    inputs = samples(graph.input_shape, graph.input_format, np.random.default_rng(0), count=13)
    simulator = core_simulator(folder, network, plan)
    return check(local_job(folder), plan.pipeline, simulator, inputs, run_network(network, inputs))


@pytest.mark.parametrize(
    ("layers", "hardware"),
    [
        (CHAIN, {"multipliers": 12}),
        (CHAIN, {"multipliers": 140}),
        (BRANCHES, {"multipliers": 8}),
        (BRANCHES, {"multipliers": 100}),
        (CHAIN, {"multipliers": 30, "goal": "latency"}),
        (BRANCHES, {"multipliers": 40, "layers": {"first": {"ii": 3}}}),
    ],
    ids=["chain", "wide chain", "branches", "wide branches", "soonest", "one slow layer"],
)
def test_core_equals_the_reference_and_keeps_the_planned_pace(layers, hardware, tmp_path):
    network, plan = planned(layers, **hardware)
    result = simulate(tmp_path, network, plan)
    assert result.cycles_per_image == plan.cycles_per_image
    assert plan.latency_cycles == pytest.approx(result.latency_cycles, rel=0.05)

    steps = {layer.name: layer.steps for layer in plan.layers}
    assert steps[result.bottleneck] == pytest.approx(plan.cycles_per_image, rel=0.1)
    for layer in result.layers:
        # Layers before the slowest run ahead while their buffers fill.
        assert layer.busy == pytest.approx(steps[layer.name], rel=0.2)
        assert layer.busy + layer.starved + layer.blocked == pytest.approx(
            plan.cycles_per_image, rel=0.02
        )


@pytest.mark.parametrize(("share", "stops"), [(0.7, False), (0.1, True)])
def test_a_smaller_fifo_on_the_skip_path_loses_the_pace_and_then_deadlocks(share, stops, tmp_path):
    network, plan = planned(BRANCHES, multipliers=8, algorithm="direct")
    links = [
        link.model_copy(update={"depth": int(link.depth * share)})
        if (link.source, link.sink) == (None, "skip")
        else link
        for link in plan.links
    ]
    smaller = plan.model_copy(update={"links": tuple(links)})
    if stops:
        with pytest.raises(WinoforgeError, match="deadlock"):
            simulate(tmp_path, network, smaller)
    else:
        assert simulate(tmp_path, network, smaller).cycles_per_image > plan.cycles_per_image


def test_one_wrong_weight_fails_the_check(tmp_path):
    network, plan = planned(stack((1, 1, 8), ("scores", "dense", {"filters": 3})), multipliers=1)
    simulator = core_simulator(tmp_path, network, plan)
    inputs = samples((1, 1, 8), network.graph.input_format, np.random.default_rng(0))
    expected = run_network(network, inputs)
    assert check(local_job(tmp_path), plan.pipeline, simulator, inputs, expected).mismatches == 0

    rom = simulator.roms / "weights_scores.mem"
    first, *rest = rom.read_text().split()
    rom.write_text("\n".join([f"{int(first, 16) ^ 0x40:02x}", *rest]))
    with pytest.raises(WinoforgeError, match="disagrees with the integer reference"):
        check(local_job(tmp_path), plan.pipeline, simulator, inputs, expected)


def synthesised(folder, network, plan):
    rtl = write_rtl(folder, network, plan)
    sources = (rtl / "core.f").read_text().split()
    return count_resources(local_job(folder), rtl, sources, "wf_core", "xcup")


def test_yosys_finds_the_planned_multipliers_and_block_rams(tmp_path):
    layers = stack((6, 40, 8), ("tiled", "conv", {"filters": 6, **SAME}), bits=16)
    network, plan = planned(layers, multipliers=4, algorithm="winograd2")
    used = synthesised(tmp_path, network, plan)
    assert used.dsp == plan.multipliers == 4
    assert used.bram == plan.resources["xcup"].bram > 0
    assert plan.resources["xcup"].lut == pytest.approx(used.lut, rel=0.15)


def test_yosys_finds_the_planned_luts_of_a_layer_that_is_mostly_control(tmp_path):
    layers = stack((6, 6, 128), ("separate", "depthwise", {"filters": 128, **SAME}), bits=4)
    network, plan = planned(layers, multipliers=2, algorithm="direct")
    used = synthesised(tmp_path, network, plan)
    assert plan.resources["xcup"].lut == pytest.approx(used.lut, rel=0.15)


def test_every_kernel_passes_verilator_s_lint_on_its_own():
    kernels = sorted(RTL_SRC.glob("*.sv"))
    assert kernels
    for kernel in kernels:
        lint = ["verilator", "--lint-only", "-Wall", "-y", RTL_SRC, kernel]
        result = subprocess.run(lint, capture_output=True, text=True)
        assert result.returncode == 0, result.stderr
