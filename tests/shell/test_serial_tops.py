"""Each serial board's top has just the ports that its constraints place."""

import re

import pytest

from tests.host.project import declared_steps, run_steps, tiny_network, write_project
from winoforge import Accelerator, WinoforgeError


@pytest.mark.parametrize(
    ("board", "top", "baud_step", "file"),
    [
        ("tangnano20k", "wf_board.sv", round(65536 * 1 / 54), "design.fs"),
        ("arty-a7-100t", "wf_serial_top.v", round(65536 * 3 / 100), "design.bit"),
    ],
)
def test_the_top_the_pins_and_the_host_agree(tmp_path, board, top, baud_step, file):
    write_project(tmp_path, tiny_network())
    steps = declared_steps(tmp_path, tiny_network(), [board], multipliers=2)
    run_steps(tmp_path, steps, "vectors", "plan", "identity", "top", "deploy")
    folder = tmp_path / "build" / board
    text, (pins,) = (folder / "top" / top).read_text(), folder.glob("top/board.*")
    assert f".BAUD_STEP({baud_step})" in text
    leds = int(re.search(r"\[(\d):0\] led", text)[1]) + 1
    assert set(re.findall(r"led\[(\d)\]", pins.read_text())) == set(map(str, range(leds)))
    if top == "wf_board.sv":
        ports = re.findall(r"put +logic +(\w+),", text)
        assert set(ports) == set(re.findall(r'IO_LOC "(\w+)"', pins.read_text()))
    assert f" {file}`" in (folder / "deploy/README.md").read_text()
    with pytest.raises(WinoforgeError, match=f"{board}: name its serial port with --device"):
        Accelerator.open(folder / "deploy")
