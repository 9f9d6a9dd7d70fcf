"""The integer reference, the emulator and the RTL, on networks of every op that the array has."""

from functools import cache

import numpy as np
import pytest

from tests.array.graphs import random_network
from tests.networks import int_network, samples, stack
from winoforge.array.accounts import layer_work
from winoforge.array.compiler import compile_network
from winoforge.array.core import build_simulator
from winoforge.array.emulator import emulate
from winoforge.array.rules import RULES
from winoforge.array.simulator import simulate
from winoforge.array.timing import time_program
from winoforge.config.memory import Memory
from winoforge.quantize.reference import run_network
from winoforge.runner.job import local_job
from winoforge.runtime.array.instructions import Space
from winoforge.runtime.array.program import picked
from winoforge.runtime.array.shape import ArrayShape

# Their memories are so small that most maps are cut into chunks and go through DRAM.
SHAPES = {
    "bytes": ArrayShape(4, 2, 8, True, 512, 64, 128),
    "halves": ArrayShape(8, 1, 16, False, 256, 32, 64),
}
MEMORIES = [
    Memory(),
    Memory(bytes_per_cycle=1.5, latency=12),
    Memory(bytes_per_cycle=8, latency=40, duplex=True),
]
SEEDS = {"bytes": range(16, 60), "halves": range(100, 116)}
CASES = [(kind, seed) for kind, seeds in SEEDS.items() for seed in seeds]


@pytest.fixture(scope="module")
def simulator(tmp_path_factory):
    """Any of Verilator's warnings fails the build."""

    @cache
    def built(kind):
        program = tmp_path_factory.mktemp(kind) / "wf_sim"
        build_simulator(local_job(program.parent), SHAPES[kind], program)
        return program

    return built


@cache
def case(kind, seed):
    bits = SHAPES[kind].field_bits - 3 * (seed % 5 == 0)
    network = random_network(seed, bits, 1 + seed % 5)
    return network, compile_network(network, SHAPES[kind], MEMORIES[seed % 3])


def images_for(network):
    """One of noise, and one of the two extremes at random."""
    graph = network.graph
    return samples(graph.input_shape, graph.input_format, np.random.default_rng(0), 1)[[0, -1]]


def assert_all_agree(program_file, network, compiled):
    program, images = compiled.program, images_for(network)
    expected = run_network(network, images)
    np.testing.assert_array_equal(picked(emulate(program, images), compiled.picks), expected)
    run = simulate(program_file, program, images, compiled.memory)
    np.testing.assert_array_equal(picked(run.results, compiled.picks), expected)
    stalled = simulate(program_file, program, images[1:], compiled.memory, stalls=True)
    np.testing.assert_array_equal(picked(stalled.results, compiled.picks), expected[1:])
    assert stalled.cycles[0] > run.cycles[1]
    assert time_program(program, compiled.memory).cycles == pytest.approx(run.cycles[1], rel=0.03)

    work = layer_work(compiled, run.cycles[1], run.stored, run.multiplied)
    assert sum(layer.cycles for layer in work) == run.cycles[1]
    moved = sum(layer.bytes_read + layer.bytes_written for layer in work)
    assert moved == run.moved[-1] * program.shape.word_bytes
    return {layer.name: layer for layer in work}


@pytest.mark.parametrize(("kind", "seed"), CASES)
def test_the_three_agree_on_a_random_network(kind, seed, simulator):
    assert_all_agree(simulator(kind), *case(kind, seed))


def test_the_random_networks_have_every_op_method_and_place():
    cases = [case("bytes", seed) for seed in SEEDS["bytes"]]
    assert {layer.op for network, _ in cases for layer in network.graph.layers} == set(RULES)
    sections = [section for _, compiled in cases for section in compiled.sections]
    assert {section.method for section in sections} == {"tiles", "pairs", "diagonal"}
    assert {section.space for section in sections} == {Space.CHIP, Space.DATA, Space.RESULT}


def test_the_largest_sums_of_tiles_are_exact(simulator):
    window = {"kernel": (3, 3), "padding": "same", "output_bits": 16}
    network = int_network(stack((8, 8, 12), ("conv", "conv", {"filters": 8, **window})))
    signs = np.random.default_rng(0).choice([-128, 127], (3, 3, 12, 8))
    signs[..., 0], signs[..., 1] = -128, 127
    network.arrays["conv"] |= {"weights": signs, "bias": np.zeros(8, int), "shift": np.full(8, 6)}
    compiled = compile_network(network, SHAPES["bytes"], Memory())
    assert [section.method for section in compiled.sections] == ["tiles"]
    images = samples((8, 8, 12), network.graph.input_format, np.random.default_rng(0), 0)
    run = simulate(simulator("bytes"), compiled.program, images, Memory())
    np.testing.assert_array_equal(picked(run.results, compiled.picks), run_network(network, images))


def test_a_residual_block_is_fused_and_each_layer_names_its_limit(simulator):
    same = {"kernel": (3, 3), "padding": "same", "filters": 8}
    layers = stack(
        (8, 8, 3),
        ("first", "conv", same),
        ("second", "conv", same),
        ("add", "add", {"inputs": ("second", "first")}),
        ("tanh", "lookup", {}),
        ("pool", "max_pool", {"kernel": (2, 2), "stride": (2, 2)}),
        ("dense", "dense", {"filters": 24}),
    )
    network = int_network(layers)
    compiled = compile_network(network, SHAPES["bytes"], Memory(bytes_per_cycle=3, latency=20))
    work = assert_all_agree(simulator("bytes"), network, compiled)
    assert [work[name].fused_into for name in ("add", "tanh", "pool")] == ["second"] * 3
    assert work["first"].bytes_written == work["second"].bytes_written == 0
    assert work["dense"].bytes_read > 4 * 4 * 8 * 24
    assert work["dense"].limit == "memory"
