import json

import numpy as np
import pytest

from tests.hls.builds import make_headers, make_object, prepare, run_csim_task
from tests.hls.layers import design_with, replay, replay_simulator, simulator, stimuli, written
from tests.networks import int_layer, int_network, samples, stack
from winoforge.engines import csim
from winoforge.engines.csim import run_csim, simulate_layer
from winoforge.errors import WinoforgeError
from winoforge.quantize.reference import run_network
from winoforge.resources import HLS_SRC
from winoforge.runner.job import local_job

SAME_3X3 = {"kernel": (3, 3), "padding": "same"}
ONE_VALUE_A_CYCLE = {"images_per_second": 1}
POOL = {"kernel": (2, 2), "stride": (2, 2)}


def test_a_branching_network_matches_the_reference_and_keeps_the_planned_pace(job, monkeypatch):
    network = int_network(
        stack(
            (16, 12, 3),
            ("int", "conv", {"filters": 4, **SAME_3X3}),
            ("pool", "max_pool", POOL),
            ('*/ "main" \\', "depthwise", SAME_3X3),
            ("wf", "add", {"inputs": ("pool", '*/ "main" \\')}),
            ("3", "concat", {"inputs": ("wf", "pool")}),
            ("Config", "dense", {"filters": 3}),
        )
    )
    plan = prepare(job, network, multipliers=24)
    assert "fused" in [layer.algorithm for layer in plan.layers]
    run_csim_task(job, plan)

    result = json.loads((job.root / "build/csim.json").read_text())
    assert (result["images"], result["mismatches"]) == (6, 0)
    counted = [layer["counted"]["compute"] for layer in result["layers"]]
    assert counted == [layer.steps for layer in plan.layers]

    monkeypatch.setattr(csim, "BATCH_VALUES", 3000)  # seven images then take several batches
    q = samples((16, 12, 3), network.graph.input_format, np.random.default_rng(5), 4)
    np.testing.assert_array_equal(run_csim(job.root / "build", q), run_network(network, q))

    program = replay_simulator(job, sorted(job.root.glob("build/layers/*/csim.o")))
    windowed = [layer.design for layer in plan.layers if layer.design.buffer_rows]
    for design in windowed:
        counts = replay(program, design, stimuli(design), stalls=False)
        steady = [trips for stage, trips in counts.items() if stage.startswith("steady_")]
        assert max(steady) <= plan.cycles_per_image * 1.02, (design.id, counts)


@pytest.mark.parametrize(
    ("file", "right", "wrong", "message"),
    [
        (
            "wf_accumulator.h",
            "a > b ? a : b",
            "a < b ? a : b",
            "differs from the integer reference",
        ),
        (
            "wf_pool.h",
            "step < W::Reads::kSteps",
            "step <= W::Reads::kSteps",
            "read an empty stream",
        ),
        ("wf_layer_dut.cpp", "1, 16>(in0", "1, 15>(in0", "window waits on an empty stream"),
        ("wf_layer_dut.cpp", "1, 4>(results", "1, 3>(results", "left with data in it"),
        (
            "wf_pool.h",
            'WF_TRIP("compute");',
            'for (int twice = 0; twice < 2; ++twice) WF_TRIP("compute");',
            "Layer 'dut': compute takes 32 trips an image, but 16 are planned",
        ),
    ],
)
def test_a_seeded_fault_fails_the_task(job, file, right, wrong, message):
    plan = prepare(
        job, int_network([int_layer("max_pool", (4, 4, 1), **POOL)]), **ONE_VALUE_A_CYCLE
    )
    source = job.root / "build/layers/dut/hls" / file
    assert right in source.read_text()
    source.write_text(source.read_text().replace(right, wrong))
    make_object(job, "dut")
    with pytest.raises(WinoforgeError, match=message):
        run_csim_task(job, plan)
    assert not (job.root / "build/csim.json").exists()


def test_too_little_or_too_much_on_a_port_is_noticed(job):
    [(design, _)] = written(job, [design_with(int_layer("global_max_pool", (2, 2, 1)))])
    program = simulator(job)
    with pytest.raises(WinoforgeError, match="read an empty stream"):
        simulate_layer(program, design, [np.zeros((2, 3))])
    with pytest.raises(WinoforgeError, match="left with data in it"):
        simulate_layer(program, design, [np.zeros((2, 5))])


def test_a_config_that_breaks_a_rule_is_told_which(job):
    design = design_with(int_layer("max_pool", (4, 4, 1), **POOL))
    make_headers(job, design.model_copy(update={"buffer_rows": 1}), {})
    with pytest.raises(WinoforgeError):
        make_object(job, "dut")
    assert "the line buffer must hold a window" in job.log.read_text()


def test_objects_are_the_same_in_any_folder(job):
    design = design_with(int_layer("global_max_pool", (2, 2, 1)))
    make_headers(job, design, {})
    first = make_object(job, "dut").read_bytes()

    other = local_job(job.root / "other [place] $x")
    make_headers(other, design, {})
    assert make_object(other, "dut").read_bytes() == first
    assert str(HLS_SRC).encode() not in first


def test_predicting_before_the_build_names_the_task(tmp_path):
    with pytest.raises(WinoforgeError, match="Run `doit csim`"):
        run_csim(tmp_path, np.zeros((1, 1, 1, 1)))
