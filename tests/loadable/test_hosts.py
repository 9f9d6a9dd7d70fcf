"""The drivers against the simulated shells around a loadable core."""

import shutil
import subprocess
import sys

import numpy as np
import pytest

from tests.host import project, simulated
from tests.host.stand_ins import Pynq, SerialPort, XdmaDriver
from tests.loadable.trainings import build, dense_network
from winoforge import Accelerator, WinoforgeError
from winoforge.links.shell import Shell
from winoforge.pipeline.model import Plan
from winoforge.runtime import registers as reg
from winoforge.runtime import uart
from winoforge.runtime.weights import Weights

pytestmark = pytest.mark.skipif(
    not (shutil.which("verilator") and shutil.which("yosys")), reason="needs Verilator and Yosys"
)

PIXELS = np.random.default_rng(1).integers(0, 256, (3, 2, 4, 3), np.uint8)


@pytest.fixture(scope="module")
def builds(tmp_path_factory):
    """Two trainings for one logic, and then a build with other logic."""
    found = []
    for seed, multipliers in ((1, 1), (2, 1), (1, 6)):
        root, trained = tmp_path_factory.mktemp("hosts"), dense_network(seed)
        boards = ("kcu116", "pynq-z2", "ulx3s")
        each = build(root, trained, "top", "deploy", boards=boards, multipliers=multipliers)
        with Accelerator.open(each.build, "reference") as reference:
            each.scores = reference.predict(PIXELS)
        each.weights = Weights.read(each.build / "weights/weights.bin", "")
        found.append(each)
    assert not np.array_equal(found[0].scores, found[1].scores)
    return found


def spoilt(builds):
    """Files that must leave the weights missing."""
    own, other = builds[0].weights, builds[2].weights
    flipped = own.data[:50] + bytes([own.data[50] ^ 8]) + own.data[51:]
    return [own.data[:60], own.data[:-4], flipped, Weights(other.logic, own.payload).data]


@pytest.fixture(scope="module")
def card_library(builds, tmp_path_factory):
    shell = Shell.of(Plan.load(builds[0].build / "plan.json").pipeline)
    return simulated.compile_card(tmp_path_factory.mktemp("card"), builds[0].build, shell)


@pytest.fixture
def driver(builds, card_library, tmp_path, monkeypatch):
    return XdmaDriver(simulated.Card(card_library, builds[0].build), tmp_path, monkeypatch.setattr)


def on_the_card(built, driver):
    with Accelerator.open(built.build / "kcu116/deploy", device=driver.device) as accelerator:
        np.testing.assert_array_equal(accelerator.predict(PIXELS), built.scores)


def send(card, data):
    for word in np.frombuffer(data, "<u4").tolist():
        card.write(reg.WEIGHTS_DATA.offset, word)


def test_the_card_is_sent_weights_only_when_it_lacks_them(builds, driver):
    sent = []
    for built in (builds[0], builds[0], builds[1]):
        driver.card.writes.clear()
        on_the_card(built, driver)
        sent.append(4 * sum(at == reg.WEIGHTS_DATA.offset for at, _ in driver.card.writes))
    assert sent == [len(builds[0].weights.data), 0, len(builds[1].weights.data)]


def test_weights_for_other_logic_are_refused_before_any_write(builds, driver):
    with pytest.raises(WinoforgeError, match="is of other logic than the weights are for"):
        Accelerator.open(builds[2].build, "kcu116", device=driver.device)
    assert driver.card.writes == []


def test_the_card_gives_no_scores_at_power_on_or_after_a_bad_load(builds, driver):
    card = driver.card
    for data in (b"", *spoilt(builds)):
        send(card, data)
        card.write(reg.CONTROL.offset, 1)
        card.run(400)
        assert card.read(reg.CONTROL.offset) & reg.CONTROL.mask("ap_done")
        seen = (reg.WEIGHTS, reg.ERRORS, reg.IMAGES_DONE, *reg.WEIGHTS_IDENTITY)
        assert [card.read(each.offset) for each in seen] == [1, 1 << 4, 0, 0, 0, 0, 0]
        on_the_card(builds[1], driver)


def test_weights_that_come_during_a_batch_are_ignored(builds, driver):
    on_the_card(builds[0], driver)
    card = driver.card
    card.knobs.frozen = True
    card.write(reg.CONTROL.offset, 1)
    send(card, builds[1].weights.data)
    card.knobs.frozen = False
    held = [card.read(word.offset) for word in reg.WEIGHTS_IDENTITY]
    assert np.array(held, "<u4").tobytes() == builds[0].weights.identity
    on_the_card(builds[0], driver)


def test_the_cpp_example_loads_the_weights(builds, card_library, tmp_path):
    deploy, program = builds[1].build / "kcu116/deploy", tmp_path / "example"
    sources = [deploy / "xdma_example.cpp", simulated.BOARDS / "xdma_calls.cpp", card_library]
    flags = ["-std=c++14", "-Wall", "-Wextra", "-Werror", "-Wl,--wrap=pread,--wrap=pwrite"]
    subprocess.run(["g++", *flags, *sources, "-Wl,--allow-shlib-undefined", "-o", program])
    for suffix in ("user", "h2c_0", "c2h_0"):
        (tmp_path / f"xdma0_{suffix}").touch()
    for file in (deploy / "weights.bin", builds[0].build / "identity.mem"):
        shutil.copy(file, tmp_path)
    with np.load(deploy / "vectors.npz") as vectors:
        vectors["inputs"][1].astype(np.int8).tofile(tmp_path / "image.bin")
        scores = vectors["expected"][1]
    output = subprocess.check_output([program, "image.bin", "xdma0"], cwd=tmp_path, text=True)
    assert output == f"class {scores.argmax()}, scores {' '.join(map(str, scores))}\n"


def test_a_zynq_is_sent_the_weights_each_time_that_its_overlay_is_loaded(
    builds, tmp_path, monkeypatch
):
    first = builds[0].build
    shell = Shell.of(Plan.load(first / "plan.json").pipeline)
    library = simulated.compile_card(tmp_path, first, shell, stream=True)
    pynq = Pynq(lambda: simulated.Card(library, first), max_size=511)
    monkeypatch.setitem(sys.modules, "pynq", pynq)
    for built in builds[:2]:
        deploy = built.build / "pynq-z2/deploy"
        for name in ("design.bit", "design.hwh"):
            (deploy / name).write_text("Only the stand-in for PYNQ opens this.")
        with Accelerator.open(deploy, timeout=0.5) as accelerator:
            pynq.card.knobs.frozen = True
            with pytest.raises(WinoforgeError, match="only 0 of 3 images were done"):
                accelerator.predict(PIXELS)
            np.testing.assert_array_equal(accelerator.predict(PIXELS), built.scores)
    assert len(pynq.loaded) == 4


def test_the_serial_board_loads_through_faults_and_never_scores_with_half(
    builds, tmp_path, monkeypatch
):
    first = builds[0].build
    core = simulated.listed(first / "rtl/core.f")
    library = simulated.compile_serial_board(
        tmp_path / "board", first / "ulx3s/top", first / "identity.mem", core, "-O0"
    )
    mhz = Plan.load(first / "plan.json").boards["ulx3s"].clock_mhz
    port = SerialPort(simulated.SerialBoard(library, first, mhz / 3), monkeypatch.setattr)
    monkeypatch.setattr(uart, "MAX_PAYLOAD", 48)

    def predict(built):
        """Returns how many loads it started."""
        before = len(port.requests)
        with Accelerator.open(built.build, "ulx3s", device="port") as accelerator:
            np.testing.assert_array_equal(accelerator.predict(PIXELS), built.scores)
        frames = (uart.decode_frame(frame[1:-1]) for frame in port.requests[before:])
        return sum(frame[1] == uart.LOAD for frame in frames)

    port.request_faults[2] = port.reply_faults[4] = lambda frame: frame[:3] + frame[4:]
    assert [predict(built) for built in (builds[0], builds[0], builds[1])] == [1, 0, 1]

    for data in spoilt(builds):
        link = uart.Link("port", 3_000_000, 10)
        link.ask(uart.LOAD)
        link.ask(uart.EXCHANGE, data)
        assert link.ask(uart.OPEN).payload == builds[0].weights.logic + bytes(16)
        replies = [link.ask(uart.EXCHANGE, bytes(24)) for _ in range(3)]
        assert not any(reply.payload or reply.loaded for reply in replies)
        assert predict(builds[0]) == 1
    with pytest.raises(WinoforgeError, match="is of other logic than the weights are for"):
        predict(builds[2])


def test_a_board_is_not_opened_with_the_weights_of_another_training(builds, tmp_path):
    mixed = shutil.copytree(builds[0].build, tmp_path / "build")
    shutil.copytree(builds[1].build / "weights", mixed / "weights", dirs_exist_ok=True)
    with pytest.raises(WinoforgeError, match=r"weights: was made for another quantized\.npz"):
        Accelerator.open(mixed, "kcu116")


def test_the_ip_keeps_its_sources(builds):
    for built in builds[:2]:
        project.run_steps(built.root, built.steps, "ip")
    first, second = (built.build / "ip" for built in builds[:2])
    differing = {
        f.name for f in first.iterdir() if f.read_bytes() != (second / f.name).read_bytes()
    }
    assert differing - {"wf.json", "wf_datasheet.html"} == {"wf_tb.sv", "wf_weights.bin"}
