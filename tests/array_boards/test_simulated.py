"""The array in its shell: under cocotb, and under the host's drivers. One build serves both."""

import sys
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from xml.etree import ElementTree

import numpy as np
import pytest

from tests.array_boards.small import IDENTITY, SHAPE, example
from tests.host.simulated import Card
from tests.host.stand_ins import Pynq, XdmaDriver
from winoforge.errors import WinoforgeError
from winoforge.runtime.array.board import open_board
from winoforge.runtime.array.device import Work
from winoforge.runtime.array.network import pack_program
from winoforge.runtime.description import Hardware
from winoforge.runtime.drivers import driver_for
from winoforge.runtime.layout import Record

FIRST, RETRAINED, WIDER = (0, 4), (1, 4), (2, 40)  # examples


def test_the_memory_port_under_cocotb(compiled, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2])
    results = compiled.cocotb.test("tests.array_boards.cocotb_memory_port", compiled.top, seed=0)
    cases = list(ElementTree.parse(results).iter("testcase"))
    assert len(cases) == 7
    assert [case.get("name") for case in cases if case.find("failure") is not None] == []


def hardware(kind="pcie", which=FIRST, **changes):
    weights = pack_program(IDENTITY, example(*which).program, example(*which).picks)
    unused = Record(0, 8, 4)
    made = Hardware("board", kind, IDENTITY.hex(), unused, unused, 1.0, weights=weights)
    return replace(made, **{"array": SHAPE, "memory_bytes": 1 << 20} | changes)


@pytest.fixture
def pcie(compiled, tmp_path, monkeypatch):
    driver = XdmaDriver(Card(compiled.library, compiled.folder, 20), tmp_path, monkeypatch.setattr)
    driver.sent = []  # the address and size of each upload
    dma = driver._dma

    def recorded(node, direction, view, offset):
        if direction == "h2c_0":
            driver.sent.append((offset, len(view)))
        return dma(node, direction, view, offset)

    driver._dma = recorded
    return driver


@pytest.fixture
def pynq(compiled, tmp_path, monkeypatch):
    package = Pynq(lambda: Card(compiled.library, compiled.folder, 20))
    monkeypatch.setitem(sys.modules, "pynq", package)
    for name in ("design.bit", "design.hwh"):
        (tmp_path / name).write_text("Only the stand-in for PYNQ opens this.")
    return package


@pytest.fixture(params=["pcie", "zynq"])
def link(request, tmp_path):
    stand_in = request.getfixturevalue("pcie" if request.param == "pcie" else "pynq")
    place = (tmp_path, getattr(stand_in, "device", None), 10.0)
    return SimpleNamespace(kind=request.param, stand_in=stand_in, place=place)


def network(pcie, timeout=10.0, **options):
    described = hardware(**options)
    return driver_for(described).connect(described, Path(), pcie.device, timeout)


def assert_right(transport, which=FIRST, sizes=(2,)):
    given = example(*which)
    batches = np.split(given.images[: sum(sizes)], np.cumsum(sizes)[:-1])
    scores = np.concatenate(list(transport.run(batches)))
    assert np.array_equal(scores, given.scores[: sum(sizes)])


def programs_sent(pcie, which=FIRST):
    return sum(size == len(example(*which).program.stored) for _, size in pcie.sent)


def test_a_network_gives_the_reference_s_scores(link):
    described = hardware(link.kind)
    transport = driver_for(described).connect(described, *link.place)
    assert_right(transport, sizes=(1, 2, 1))
    transport.close()
    assert getattr(link.stand_in, "allocated", 0) == 0


@pytest.mark.parametrize("memory_bytes", [1 << 20, 32 << 10], ids=["ample", "scarce"])
def test_programs_take_turns(link, memory_bytes):
    order = [FIRST, RETRAINED, FIRST, FIRST, WIDER, RETRAINED]
    board = open_board(hardware(link.kind, memory_bytes=memory_bytes), *link.place)
    work = [
        Work(example(*each).program, example(*each).images[[n]]) for n, each in enumerate(order)
    ]
    for n, (each, results) in enumerate(zip(order, board.run(work), strict=True)):
        assert np.array_equal(results[0, example(*each).picks], example(*each).scores[n])
    board.close()


def test_transfers_overlap_the_work_and_two_programs_stay(pcie):
    board = open_board(hardware(), Path(), pcie.device, 10.0)
    work = [Work(example(*each).program, example(*each).images[:1]) for each in (FIRST, RETRAINED)]
    list(board.run(work * 2))
    pcie.sent.clear(), pcie.overlapped.clear()
    list(board.run(work * 2))
    assert programs_sent(pcie) == 0
    assert pcie.overlapped == ["h2c_0", "c2h_0"] * 3


def test_a_program_is_sent_only_when_the_card_lacks_it(pcie):
    for which, sent in ((FIRST, 1), (FIRST, 1), (RETRAINED, 2)):
        transport = network(pcie, which=which)
        assert_right(transport, which, (1,))
        assert_right(transport, which, (1,))
        transport.close()
        assert programs_sent(pcie) == sent


def test_a_program_that_arrives_damaged_gives_no_scores(pcie, monkeypatch):
    transport, write = network(pcie), pcie.write

    def lossy(node, data, offset):
        moved = write(node, data, offset)
        if len(data) == len(example().program.stored):
            pcie.card.at(offset, moved)[-1] ^= 1
        return moved

    with monkeypatch.context() as patch:
        patch.setattr("winoforge.runtime.xdma.Node.write", lossy)
        with pytest.raises(WinoforgeError, match="the program did not arrive whole"):
            assert_right(transport)
    assert_right(transport)


def test_a_load_that_is_cut_short_is_made_again(pcie):
    transport = network(pcie)
    assert_right(transport)
    transport.close()
    stored = example(*RETRAINED).program.stored
    pcie.card.at(pcie.sent[0][0], len(stored))[:-40] = np.frombuffer(stored[:-40], np.uint8)
    assert_right(network(pcie))
    assert programs_sent(pcie) == 2


def test_other_logic_is_refused_before_any_write(pcie):
    with pytest.raises(WinoforgeError, match="the bitstream is of other logic"):
        network(pcie, identity="00" * 16)
    assert not pcie.card.writes and not pcie.sent
    board = open_board(hardware(), Path(), pcie.device, 10.0)
    other = replace(example().program, shape=replace(SHAPE, map_words=128))
    with pytest.raises(WinoforgeError, match="the program was made for other logic"):
        list(board.run([Work(other, example().images)]))
    assert not pcie.sent


def test_work_beyond_the_memory_is_refused(pcie):
    with pytest.raises(WinoforgeError, match=r"need [\d,]+ bytes, and the array has 4,096"):
        assert_right(network(pcie, which=WIDER, memory_bytes=16 << 10), WIDER)


def test_an_array_that_stands_still_is_reported_and_then_reset(pcie):
    transport = network(pcie, timeout=0.05)
    pcie.card.knobs.frozen = 1
    with pytest.raises(WinoforgeError, match=r"has stood still for 0\.05 s"):
        assert_right(transport)
    transport._device._shell._timeout = 10.0
    pcie.card.knobs.frozen = 0
    assert_right(transport)


def test_an_abandoned_run_neither_spoils_the_next_nor_takes_its_scores(pcie):
    transport = network(pcie)
    abandoned = transport.run(np.split(example().images[4:8], 4))
    next(abandoned)
    assert_right(transport)
    with pytest.raises(WinoforgeError, match="a later run has taken the array"):
        next(abandoned)


def test_a_buffer_is_not_freed_under_an_array_that_cannot_be_stopped(pynq, tmp_path):
    board = open_board(hardware("zynq"), tmp_path, None, 10.0)
    next(board.run([Work(example().program, example().images[:1])] * 3))
    pynq.card.knobs.frozen, board._shell._timeout = 1, 0.02
    pynq.card.run(200)
    board.close()
    assert (len(pynq.loaded), pynq.allocated) == (2, 0)


def test_a_buffer_beyond_the_array_s_reach_is_refused(pynq, tmp_path):
    pynq._next_address = 0x8_0000_0000
    board = open_board(hardware("zynq"), tmp_path, None, 10.0)
    with pytest.raises(WinoforgeError, match="reaches only the first 4 GB"):
        list(board.run([Work(example().program, example().images)]))
    board.close()
    assert pynq.allocated == 0
