"""The array in its shell: under cocotb, and under the host's drivers. One build serves both."""

import shutil
import sys
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

from tests.array_boards import project
from tests.array_boards.small import IDENTITY, SHAPE, example
from tests.host.project import SHAPE as PICTURE
from tests.host.project import run_steps
from tests.host.simulated import Card
from tests.host.stand_ins import Pynq, XdmaDriver
from tests.host.test_deploy import ON_THE_BOARD, run
from tests.networks import int_network, stack
from winoforge import Accelerator
from winoforge.errors import WinoforgeError
from winoforge.host.deploy_array import write_array_folder
from winoforge.runner.job import local_job
from winoforge.runtime.array.board import open_board
from winoforge.runtime.array.device import Work
from winoforge.runtime.array.network import Network, pack_program
from winoforge.runtime.array.program import picked
from winoforge.runtime.description import Hardware, load_hardware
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
        assert np.array_equal(picked(results, example(*each).picks)[0], example(*each).scores[n])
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


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """A project's build folder, pictures, and the scores that the reference gives them."""
    root = tmp_path_factory.mktemp("project")
    layers = stack(PICTURE, ("dense", "dense", {"filters": 3, "output_bits": 16}))
    steps = project.build(root, int_network(layers, 3), ("kcu116", "pynq-z2"), smallest=True)
    (root / "build/pynq-z2").mkdir()
    for name in ("design.bit", "design.hwh"):
        (root / "build/pynq-z2" / name).write_text("Only the stand-in for PYNQ opens this.")
    run_steps(root, steps, "vectors", "deploy")
    shutil.copy(root / "build/identity.mem", root)
    (root / "pictures").mkdir()
    pixels = np.random.default_rng(1).integers(0, 256, (2, *PICTURE), np.uint8)
    for number, picture in enumerate(pixels):
        Image.fromarray(picture).save(root / f"pictures/{number}.png")
    scores = Accelerator.open(root / "build").predict(pixels)
    assert len(np.unique(scores)) > 3
    return SimpleNamespace(root=root, steps=steps, pixels=pixels, scores=scores)


def test_a_build_folder_predicts_on_its_board(built, compiled, tmp_path, monkeypatch):
    card = Card(compiled.library, built.root, 20)
    device = XdmaDriver(card, tmp_path, monkeypatch.setattr).device
    with Accelerator.open(built.root / "build", "kcu116", device=device) as accelerator:
        assert np.array_equal(accelerator.predict(built.pixels), built.scores)


def test_a_build_folder_refuses_another_array_s_bitstream(built, pcie):
    with pytest.raises(WinoforgeError, match=r"other logic .* `doit program:kcu116`"):
        Accelerator.open(built.root / "build", "kcu116", device=pcie.device)


@pytest.mark.parametrize("board", ["kcu116", "pynq-z2"])
def test_a_deployment_folder_runs_by_itself(built, compiled, tmp_path, board):
    folder = shutil.copytree(built.root / "build" / board / "deploy", tmp_path / "moved")
    (tmp_path / "rtl").mkdir()
    shutil.copy(built.root / "identity.mem", tmp_path / "rtl")
    given = (folder, compiled.library, tmp_path, built.root / "pictures")
    assert "0 mismatches" in run(sys.executable, ON_THE_BOARD, *given, cwd=tmp_path)
    assert np.array_equal(np.load(tmp_path / "scores.npy"), built.scores)
    run("gcc", "-fsyntax-only", "-Wall", "-Werror", "wf_registers.h", "wf_identity.h", cwd=folder)


def test_a_folder_can_have_the_array_alone(built, compiled, tmp_path, monkeypatch):
    step = built.steps["deploy:kcu116"]
    inputs = {role: built.root / step.inputs[role] for role in ("logic", "identity")}
    folder = write_array_folder(local_job(tmp_path, step.params, inputs))
    assert not {"weights.bin", "run.py", "vectors.npz"} & {file.name for file in folder.iterdir()}
    with pytest.raises(WinoforgeError, match="has an array and no network"):
        Accelerator.open(folder)
    device = XdmaDriver(Card(compiled.library, built.root), tmp_path, monkeypatch.setattr).device
    board = open_board(load_hardware(folder), folder, device, 10.0)
    assert_right(Network(board, example().program, example().picks), sizes=(1,))
