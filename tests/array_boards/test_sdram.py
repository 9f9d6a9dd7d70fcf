"""An array on the ULX3S, from the host's driver to LiteDRAM's model of the SDRAM.

benchmarks/sdram.py has what takes longer: routing, large weights, and words of 64 bits.
"""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from tests.array_boards.small import SHAPE
from tests.host.sdram import Ulx3s, assert_right, connect, example
from tests.networks import stack
from winoforge.errors import WinoforgeError
from winoforge.runtime.array.uart import SerialConnection

TINY = example(SHAPE, stack((1, 1, 4), ("dense", "dense", {"filters": 4})), images=1)


@pytest.fixture(scope="module")
def board(tmp_path_factory):
    if not shutil.which("verilator"):
        pytest.skip("needs Verilator")
    return Ulx3s.of_shape(tmp_path_factory.mktemp("ulx3s"), SHAPE)


def test_a_load_that_is_cut_short_is_made_good_by_the_next_call(board, monkeypatch):
    port = board.plug_in(monkeypatch.setattr)
    monkeypatch.setattr("winoforge.runtime.uart.MAX_PAYLOAD", 200)
    network = connect(TINY)

    def interrupt(frame):
        if len(port.requests[-2]) > 200:
            port.request_faults.clear()
            raise KeyboardInterrupt
        return frame

    port.request_faults = dict.fromkeys(range(1000), interrupt)
    with pytest.raises(KeyboardInterrupt):
        assert_right(network, TINY)
    assert_right(network, TINY)


def test_maps_pass_through_the_sdram_and_a_program_outlasts_the_button(board, monkeypatch):
    given = example(SHAPE)
    assert given.program.scratch_words
    port = board.plug_in(monkeypatch.setattr, given.program.stored)
    connect(given)
    port.board.press_reset()
    assert_right(connect(given), given)
    assert max(map(len, port.requests)) < 2 * given.images[0].size < len(given.program.stored)


def test_every_address_bit_reaches_the_chip(board, monkeypatch):
    held = np.random.default_rng(0).bytes(64)
    board.plug_in(monkeypatch.setattr, held)
    link = SerialConnection(TINY.hardware, Path(), "port", 600.0)
    places = [1 << bit for bit in range(6, 25)]
    for place in [*places, 1 << 25]:
        link.write(place, memoryview(place.to_bytes(4, "little")))
    assert [int.from_bytes(link.read(place, 4), "little") for place in places] == places
    assert link.read(0, 64) == held, "nor does a write beyond the chip wrap around"


def test_other_logic_is_refused_before_any_transfer(board, monkeypatch):
    port = board.plug_in(monkeypatch.setattr)
    other = TINY._replace(hardware=replace(TINY.hardware, identity=bytes(16).hex()))
    with pytest.raises(WinoforgeError, match="ulx3s: the bitstream is of other logic"):
        connect(other)
    assert len(port.requests) == 1
    assert port.settings is None, "the port is closed again"
