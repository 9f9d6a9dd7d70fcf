"""Which architecture and which array a project gets, and what is refused before training."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.networks import int_network, stack
from tests.search.projects import SMALL, context
from winoforge.array import rules
from winoforge.array.compiled import Compiled
from winoforge.array.compiler import compile_network
from winoforge.array.errors import NotOnArray
from winoforge.array.estimates import resources
from winoforge.array.fields import field_bits
from winoforge.array.sizing import choose_shape
from winoforge.array.staging import Box, Layout
from winoforge.array.timing import time_program
from winoforge.array.views import Buffer, packed
from winoforge.config.board import load_board
from winoforge.config.hardware import HardwareSettings
from winoforge.config.memory import Memory
from winoforge.errors import WinoforgeError
from winoforge.families.table import FAMILIES
from winoforge.ops.op import Computed
from winoforge.ops.table import OPS, op_of
from winoforge.runtime.array.instructions import decode, encode

# Its dense layer has 2 million weights, and the ULX3S's block RAM holds under half a million.
LARGE = """
input: [16, 16, 8]
layers:
  - {op: flatten}
  - {op: dense, name: wide, units: 1024, activation: relu}
  - {op: dense, units: classes}
"""
ARRAY = {"architecture": "array"}


def shape_for(multipliers, bits, *names):
    boards = [load_board(Path(), name) for name in names]
    return choose_shape(HardwareSettings(multipliers=multipliers), bits, boards)


def test_a_network_that_fits_is_a_pipeline_and_a_larger_one_an_array(tmp_path):
    small, large = (context(tmp_path, each, boards=["ulx3s"]).outline for each in (SMALL, LARGE))
    assert (small.architecture, small.why_array) == ("pipeline", None)
    assert large.architecture == "array"
    assert large.why_array.startswith("The network does not fit ulx3s")


def test_a_pipeline_that_is_asked_for_does_not_become_an_array(tmp_path):
    with pytest.raises(WinoforgeError, match="does not fit ulx3s"):
        context(tmp_path, LARGE, boards=["ulx3s"], hardware={"architecture": "pipeline"})


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"hardware": {"engine": "hls"}}, "Nor can it be an array. hardware.engine: the array is"),
        (
            {"boards": ["tangnano20k"]},
            "Nor can it be an array. boards: the array keeps its weights",
        ),
        ({"hardware": ARRAY | {"engine": "hls"}}, "the C\\+\\+ engine does not build it"),
        ({"hardware": ARRAY | {"weights": "fixed"}}, "hardware.weights: the array reads its"),
        ({"hardware": ARRAY | {"algorithm": "direct"}}, "hardware.algorithm: only a pipeline"),
        ({"hardware": ARRAY | {"layers": {"wide": {"ii": 2}}}}, "hardware.layers: only a pipeline"),
        ({"hardware": ARRAY | {"multipliers": 11}}, "that fits is hardware.multipliers: 12"),
        ({"hardware": ARRAY | {"multipliers": 500}}, "500 does not fit ulx3s, which has 156 DSPs"),
    ],
)
def test_what_the_array_lacks_is_refused(settings, message, tmp_path):
    with pytest.raises(WinoforgeError, match=message):
        context(tmp_path, LARGE, **{"boards": ["ulx3s"]} | settings)


def test_a_network_larger_than_the_memory_is_refused(tmp_path):
    with pytest.raises(WinoforgeError, match=r"take 64\.\d MB, and the board's memory has 32 MB"):
        context(
            tmp_path,
            LARGE.replace("1024", "16384"),
            boards=["ulx3s"],
            hardware=ARRAY,
            quantize={"bits": 16},
        )


def test_an_op_without_a_rule_is_refused_by_name(tmp_path, monkeypatch):
    monkeypatch.delitem(rules.RULES, "dense")
    with pytest.raises(WinoforgeError, match="layer 'wide': the array has no dense"):
        context(tmp_path, LARGE, hardware=ARRAY)


def test_every_rule_is_for_a_listed_op():
    assert all(issubclass(OPS[name], Computed) for name in rules.RULES)


def test_a_pool_that_no_bank_holds_is_refused_by_name():
    layers = stack((80, 80, 1), ("vast", "max_pool", {"kernel": (40, 40), "stride": (40, 40)}))
    with pytest.raises(NotOnArray, match="layer 'vast': its window has 1,600 cells"):
        compile_network(int_network(layers), shape_for(20, 8), Memory())


def test_wide_scores_do_not_widen_the_fields():
    def network(**last):
        return stack(
            (1, 1, 8), ("a", "dense", {"filters": 4}), ("b", "dense", {"filters": 2, **last})
        )

    assert field_bits(network(output_bits=16)) == 8
    assert field_bits(network(weight_bits=9)) == field_bits(network(bits=12)) == 16


@pytest.mark.parametrize("board", ["kcu116", "kv260", "pynq-z1", "zedboard", "ulx3s"])
@pytest.mark.parametrize("bits", [8, 16])
def test_the_largest_array_fits_its_board(board, bits):
    facts, shape = load_board(Path(), board), shape_for("max", bits, board)
    used = resources(shape, FAMILIES[facts.family])
    for name, count in used:
        assert 0 < count <= getattr(facts.capacity, name) - getattr(facts.reserved, name)


def test_a_stage_of_vgg_reaches_its_target_and_is_stored_whole(tmp_path):
    same = {"kernel": (3, 3), "padding": "same", "filters": 128}
    pool = {"kernel": (2, 2), "stride": (2, 2)}
    layers = stack((56, 56, 128), ("a", "conv", same), ("b", "conv", same), ("p", "max_pool", pool))
    shape = shape_for(690, 8, "kcu116")
    assert shape == shape_for(690, 8)
    compiled = compile_network(int_network(layers), shape, Memory())
    macs = sum(op_of(layer).node_macs(layer) for layer in layers)
    assert macs / shape.multipliers / time_program(compiled.program, Memory()).cycles > 4.5

    compiled.save(tmp_path / "program.npz")
    loaded = Compiled.load(tmp_path / "program.npz")
    assert (loaded.program, loaded.sections) == (compiled.program, compiled.sections)
    assert all(decode(encode(each)) == each for each in loaded.program.instructions())


@given(st.data())
def test_a_smaller_box_never_needs_much_more_room(data):
    lanes, channels, width = (data.draw(st.sampled_from(n)) for n in ((4, 32), (1, 3, 32), (3, 50)))
    plane = packed(Buffer(1 << 20), (40, width, channels), lanes).planes[0]
    columns = data.draw(st.integers(1, width))
    fewer, start = data.draw(st.integers(1, columns)), data.draw(st.integers(0, width - columns))

    def words(first, count):
        return Layout.of(Box.of([plane], range(40), range(first, first + count)), lanes).words

    assert words(start, fewer) <= 2 * max(words(0, columns), words(1, columns))
