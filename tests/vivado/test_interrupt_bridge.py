"""The rules that XDMA's product guide (PG195) sets for a user interrupt, proved by Yosys."""

from pathlib import Path

import pytest

from winoforge.errors import WinoforgeError
from winoforge.resources import RTL_SRC
from winoforge.runner.tools import find_tool

RULES = Path(__file__).with_name("interrupt_rules.sv")
pytestmark = pytest.mark.skipif(not find_tool("yosys"), reason="needs Yosys")


def prove(folder, old="", new=""):
    bridge = (RTL_SRC / "vivado/wf_interrupt_bridge.v").read_text()
    assert old in bridge
    (folder / "all.sv").write_text(bridge.replace(old, new) + RULES.read_text())
    script = (
        "read_verilog -sv -formal all.sv; prep -flatten -top interrupt_rules; async2sync; "
        "sat -seq 16 -set-init-zero -prove-asserts -verify"
    )
    return find_tool("yosys").run(["-p", script], folder)


def test_the_rules_hold_for_any_inputs_over_16_cycles(tmp_path):
    assert "no model found: SUCCESS" in prove(tmp_path)


@pytest.mark.parametrize(
    ("old", "new"), [("<= !acknowledge", "<= 1'b0"), ("settled && !request", "settled")]
)
def test_a_broken_bridge_breaks_them(tmp_path, old, new):
    with pytest.raises(WinoforgeError, match="model found: FAIL"):
        prove(tmp_path, old, new)
