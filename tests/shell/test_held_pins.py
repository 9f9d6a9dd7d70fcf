import re

import pytest

from winoforge.links.board_top import write_top
from winoforge.links.ecp5_clock import clock_for
from winoforge.pipeline.layout import Port
from winoforge.resources import CONSTRAINTS

PINS = (CONSTRAINTS / "ulx3s.lpf").read_text()


@pytest.mark.parametrize(
    ("constraints", "ports"),
    [
        (PINS, {"held_esp32_l2": "input", "held_esp32_f1": "input"}),
        (
            PINS.replace("held_esp32_l2", "high_esp32_l2"),
            {"high_esp32_l2": "output", "held_esp32_f1": "input"},
        ),
        (re.sub(".*held_", r"# \g<0>", PINS), {}),
    ],
    ids=["packaged", "driven", "without"],
)
def test_the_top_has_just_the_held_pins_that_the_constraints_place(tmp_path, constraints, ports):
    port = Port(values=1, lanes=1, field_bits=8)
    write_top(tmp_path, port, port, clock_for("ulx3s", 50), constraints)
    top = (tmp_path / "wf_board.sv").read_text()
    assert {name: way for way, name in re.findall(r"(\w+put) +logic +(h\w+),", top)} == ports
    assert ("assign high_esp32_l2 = 1'b1;" in top) == ("high_esp32_l2" in ports)
