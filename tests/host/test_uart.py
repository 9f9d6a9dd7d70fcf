"""The serial transport against `wf_board`, simulated bit by bit at its pins."""

import shutil
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.host import project
from tests.host.simulated import BOARDS, SerialBoard, compile_serial_board
from tests.host.stand_ins import SerialPort
from winoforge import Accelerator, WinoforgeError
from winoforge.cli.main import main
from winoforge.links import mmcm_clock
from winoforge.links.board_top import write_top
from winoforge.links.ecp5_clock import clock_for
from winoforge.links.identity import write_identity
from winoforge.links.serial import Serial
from winoforge.pipeline.layout import Port
from winoforge.pipeline.model import Plan
from winoforge.runtime import uart
from winoforge.runtime.description import Hardware, load_description
from winoforge.runtime.layout import Record

# It holds both of the bytes that must be escaped.
IDENTITY = bytes([0xC0, 0xDB, 0xDC, 0xDD, 0xDB, 0xDC, 0xC0, 0xC0, *range(8)])
ECHO_CLOCK = clock_for("ulx3s", 48.08)  # the slowest that does 3 Mbaud
FAULTS = {
    "lost": lambda at: lambda frame: frame[:at] + frame[at:][1:],
    "flipped": lambda at: lambda frame: frame[:at] + bytes([frame[at] ^ 4]) + frame[at:][1:],
    "added": lambda at: lambda frame: frame[:at] + b"\xdb" + frame[at:],
    "ended": lambda at: lambda frame: frame[:at] + b"\xc0" + frame[at:][1:],
}


@pytest.fixture
def plug_in(serial_library, workshop, monkeypatch):
    def plug(rate=1.0):
        mhz = Plan.load(workshop / "plan.json").boards["ulx3s"].clock_mhz
        board = SerialBoard(serial_library, workshop / "rtl", mhz / 3 / rate)
        return SerialPort(board, monkeypatch.setattr)

    return plug


@pytest.fixture(scope="module")
def echo_library(workshop):
    ports = (Port(values=lanes, lanes=lanes, field_bits=8) for lanes in (3, 4))
    write_top(workshop / "echo_top", *ports, ECHO_CLOCK)
    write_identity(workshop / "echo.mem", IDENTITY)
    return compile_serial_board(
        workshop / "echo", workshop / "echo_top", workshop / "echo.mem", [BOARDS / "echo_core.sv"]
    )


@pytest.fixture
def port(echo_library, workshop, monkeypatch):
    monkeypatch.setattr(uart, "os", SimpleNamespace(urandom=bytes))  # frames are numbered from 1
    return SerialPort(SerialBoard(echo_library, workshop, ECHO_CLOCK.mhz / 3), monkeypatch.setattr)


def test_the_shell_of_a_block_design_answers_too(workshop, monkeypatch):
    top, ports = workshop / "shell_top", (Port(values=n, lanes=n, field_bits=8) for n in (3, 4))
    write_top(top, *ports, mmcm_clock.clock_for("arty", 100), serial=Serial(leds=4))
    shutil.copy(BOARDS / "block_design.sv", top)
    (top / "top.f").write_text((top / "top.f").read_text() + "block_design.sv\n")
    write_identity(workshop / "echo.mem", IDENTITY)
    core = [BOARDS / "echo_core.sv"]
    library = compile_serial_board(workshop / "serial_shell", top, workshop / "echo.mem", core)
    SerialPort(SerialBoard(library, workshop, 100 / 3), monkeypatch.setattr)
    check_echo(echo_link(beats=2), noise(3, 6))


def echo_link(beats, timeout=60):
    records = Record(3 * beats, 8, 8), Record(4 * beats, 8, 8)
    return uart.Uart(Hardware("ulx3s", "ecp5", IDENTITY.hex(), *records, 0, 3), "port", timeout)


def check_echo(link, images):
    (scores,) = link.run([images])
    triples = images.reshape(len(images), -1, 3)
    expected = np.concatenate([triples, triples.sum(2, np.int8, keepdims=True)], 2)
    np.testing.assert_array_equal(scores, expected.reshape(len(images), -1))


def noise(*shape):
    return np.random.default_rng(0).integers(-128, 128, shape, np.int8)


def test_image_files_give_the_reference_scores(built, plug_in, pictures, tmp_path):
    port = plug_in()
    options = ["--on", "ulx3s", "--device", "port", "--build", str(built.build)]
    assert main(["predict", str(pictures.folder), "--out", str(tmp_path / "s.npy"), *options]) == 0
    np.testing.assert_array_equal(np.load(tmp_path / "s.npy"), pictures.scores)
    assert len(set(port.requests)) == len(port.requests), "nothing had to be sent again"


@pytest.mark.parametrize("rate", [0.975, 1.025])
def test_the_hosts_baud_rate_may_be_off(built, plug_in, pictures, rate):
    port = plug_in(rate)
    with Accelerator.open(built.build, "ulx3s", device="port") as accelerator:
        assert port.settings["baud"] == 3_000_000
        np.testing.assert_array_equal(accelerator.predict(pictures.pixels[:3]), pictures.scores[:3])
    assert len(set(port.requests)) == len(port.requests)


def test_batches_share_frames_and_a_lost_byte_spoils_no_score(
    built, plug_in, pictures, monkeypatch
):
    monkeypatch.setattr(uart, "BATCH_BYTES", 400)
    monkeypatch.setattr(uart, "MAX_PAYLOAD", 250)
    port = plug_in()
    port.request_faults[3], port.reply_faults[5] = FAULTS["lost"](40), FAULTS["lost"](4)
    with Accelerator.open(built.build, "ulx3s", device="port") as accelerator:
        np.testing.assert_array_equal(accelerator.predict_files(pictures.files), pictures.scores)
    assert len(port.requests) - len(set(port.requests)) == 2


def test_another_builds_bitstream_is_refused(copy, plug_in):
    port = plug_in()
    project.tiny_network(seed=2).save(copy / "quantized.npz")
    with pytest.raises(WinoforgeError, match="ulx3s: the bitstream is of another build"):
        Accelerator.open(copy, "ulx3s", device="port")
    assert port.settings is None, "the port is closed again"


def test_a_core_that_gives_no_scores_is_not_waited_for(built, plug_in):
    plug_in()
    _, hardware = load_description(built.build / "ulx3s" / "deploy")
    link = uart.Uart(replace(hardware, image=Record(9, 8, 8)), "port", timeout=0.3)
    with pytest.raises(WinoforgeError, match="the core has been stuck"):
        list(link.run([noise(1, 9)]))


@pytest.mark.parametrize("direction", ["request_faults", "reply_faults"])
@pytest.mark.parametrize("kind", FAULTS)
def test_a_fault_at_any_byte_of_any_frame_is_mended(port, direction, kind):
    link = echo_link(beats=2)
    images = np.array([[-64, -37, -36, 1, -35, -64]], np.int8)
    check_echo(link, images)
    # A run is an OPEN, an exchange with the image, and one that fetches the scores.
    sound = (port.requests if direction == "request_faults" else port.replies)[1:]
    assert len(sound) == 3
    # From both ends, since a checksum's escapes make a frame's length vary.
    places = [(n, at) for n, frame in enumerate(sound) for at in range(-8, len(frame) - 8)]
    before = len(port.requests)
    for frame, at in places:
        getattr(port, direction)[len(port.requests) + frame] = FAULTS[kind](at)
        check_echo(link, images)
    repeated = len(port.requests) - before - 3 * len(places)
    assert repeated > len(places) / 2, "most faults cost a second request"


def test_a_late_reply_is_not_taken_for_the_next(port, monkeypatch):
    monkeypatch.setattr(uart, "MAX_PAYLOAD", 6)
    link = echo_link(beats=8)
    port.reply_faults = {2: lambda frame: b"", 3: lambda frame: port.replies[2]}
    port.reply_faults[4] = lambda frame: port.replies[3] + frame
    check_echo(link, noise(1, 24))
    assert port.requests[2] == port.requests[3] != port.requests[4] != port.requests[5]


def test_a_150_kb_image_passes_through_4_kb_of_buffer(port):
    """The core makes more bytes than a reply carries, so it also holds the host back."""
    port.request_faults[20], port.reply_faults[40] = FAULTS["lost"](999), FAULTS["flipped"](-5)
    check_echo(echo_link(beats=224 * 224), noise(1, 224 * 224 * 3))
    assert any(len(request) < 12 for request in port.requests[2:-5]), "the host had to wait"


def test_a_frame_too_large_for_the_board_is_dropped(port):
    link = uart.Link("port", 3, timeout=0.01)
    link.ask(uart.OPEN)
    with pytest.raises(WinoforgeError, match="no sound reply"):
        link.ask(uart.EXCHANGE, bytes(4200))
    check_echo(echo_link(beats=2), noise(1, 6))


def test_a_reset_in_mid_run_is_an_error_and_shows_on_the_leds(port):
    link = echo_link(beats=2, timeout=0.3)
    assert port.board.leds & 0b1110 == 0b0010
    port.request_faults[2] = FAULTS["flipped"](4)
    check_echo(link, noise(1, 6))
    assert port.board.leds & 0b1110 == 0b1010

    def batches():
        port.board.press_reset()
        yield noise(1, 6)

    with pytest.raises(WinoforgeError, match=r"port: no sound reply in 0\.3 s"):
        list(link.run(batches()))
    assert port.board.leds == 0
    check_echo(link, noise(2, 6))


@given(st.lists(st.sampled_from([0xC0, 0xDB, 0xDC, 0xDD, 7]), min_size=2).map(bytes))
def test_a_frame_holds_any_bytes_and_no_end_byte(content):
    before, frame, after = uart.encode_frame(content).split(b"\xc0")
    assert (before, uart.decode_frame(frame), after) == (b"", content, b"")


def test_only_a_ulx3s_is_picked_by_itself(built, monkeypatch, tmp_path):
    def adapter(name, product):
        return SimpleNamespace(device=str(tmp_path / name), vid=0x403, pid=0x6015, product=product)

    ports = [adapter("other", "FT231X USB UART"), adapter("unnamed", None)]
    monkeypatch.setattr("serial.tools.list_ports.comports", lambda: ports)
    for message in ("No ULX3S is found", "gone: cannot be opened", "Several ULX3S"):
        with pytest.raises(WinoforgeError, match=message):
            Accelerator.open(built.build, "ulx3s")
        ports.append(adapter("gone", "ULX3S FPGA 85K v3.0.8"))
