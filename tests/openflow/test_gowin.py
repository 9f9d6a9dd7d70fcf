"""The GW2A up to its netlists. `python -m benchmarks.gowin` routes, packs and reads back."""

import json
import re

import pytest

from tests.networks import int_network, stack
from tests.openflow.test_flow import ROMS, lay_out, synthesise
from winoforge.config.hardware import HardwareSettings
from winoforge.engines.rtl import write_layer
from winoforge.errors import WinoforgeError
from winoforge.families.apicula import APICULA
from winoforge.families.resources import Resources
from winoforge.families.roms import Rom, listed_roms
from winoforge.families.trellis import TRELLIS
from winoforge.flows.open.model import CriticalPath, Route
from winoforge.flows.open.nextpnr import read_report
from winoforge.flows.open.route import timing_fault
from winoforge.flows.open.synthesis import make_netlist, verilog_in
from winoforge.links.gowin_clock import clock_for
from winoforge.pipeline.planner import make_plan
from winoforge.runner.job import local_job

SAME = {"kernel": (3, 3), "padding": "same"}


def cells_of(folder, sources, top, roms=()):
    used = make_netlist(local_job(folder), "gw2a", sources, top, roms, folder / "netlist.json")
    return used, json.loads((folder / "netlist.json").read_text())["modules"][top]["cells"]


@pytest.mark.parametrize(
    ("op", "options", "hardware"),
    [
        ("conv", {"filters": 1, **SAME}, {"multipliers": 1, "algorithm": "direct"}),
        ("conv", {"filters": 4, "kernel": (1, 2), "padding": "same"}, {"multipliers": 5}),
        ("depthwise", {"filters": 2, "kernel": (2, 1), "padding": "same"}, {"multipliers": 2}),
        ("lookup", {"bits": 12}, {"multipliers": 1}),
    ],
)
def test_a_layer_has_its_planned_multipliers_between_registers(tmp_path, op, options, hardware):
    network = int_network(stack((3, 3, 2), ("dut", op, options)))
    (layer,) = make_plan(network.graph.layers, HardwareSettings(**hardware), []).layers
    rtl = tmp_path / "rtl"
    write_layer(layer.design, network.arrays["dut"], rtl, tmp_path / "rom")
    used, cells = cells_of(tmp_path, verilog_in(rtl), "wf_layer_dut", listed_roms(rtl))
    assert (used.dsp, used.bram) == (layer.multipliers, layer.resources["gw2a"].bram)
    assert used.dsp > 0
    APICULA.check_netlist(cells)


@pytest.mark.parametrize(("product", "side"), [("(a ^ b) * b", "before"), ("a * b ^ b", "after")])
def test_logic_beside_a_multiplier_is_refused(tmp_path, product, side):
    (tmp_path / "top.sv").write_text(
        "module top(input clk, input [15:0] in, output logic [15:0] out); logic [7:0] a, b;\n"
        f"always @(posedge clk) begin {{a, b}} <= in; out <= {product}; end endmodule"
    )
    _, cells = cells_of(tmp_path, [tmp_path / "top.sv"], "top")
    with pytest.raises(WinoforgeError, match=f"no register directly {side}"):
        APICULA.check_netlist(cells)


def test_patched_block_rams_equal_those_made_from_the_real_contents(tmp_path, monkeypatch):
    def netlist():
        synthesise(tmp_path, "gw2a")
        file = tmp_path / "build/layers/mix/netlist/netlist.json"
        return {"modules": {"top": json.loads(file.read_text())["modules"]["wf_layer_mix"]}}

    def blocks(design):
        cells = design["modules"]["top"]["cells"].items()
        return {name: cell["parameters"] for name, cell in cells if cell["type"][:2] == "SP"}

    lay_out(tmp_path)
    placeholders = netlist()
    contents = {rom: rom.read(tmp_path / "rom" / rom.file) for rom in ROMS}
    patched = APICULA.find_roms(json.dumps(placeholders), ROMS).patched(contents)
    monkeypatch.setattr(Rom, "placeholder", lambda rom: contents[rom])
    real = blocks(netlist())
    assert {int(each["BIT_WIDTH"], 2) for each in real.values()} == {1, 2, 4, 9, 18, 36}
    assert blocks(json.loads(patched)) == real != blocks(placeholders)


def route(fmax):
    path = CriticalPath(start="a", end="b", logic_ns=1, routing_ns=1, signals=())
    sizes = {"used": Resources(), "available": Resources()}
    return Route(clock_mhz=54, fmax_mhz=fmax, setup_slack_ns=1, critical_path=path, **sizes)


def test_a_clock_needs_a_fifth_to_spare():
    assert timing_fault(route(65), "", APICULA) is None
    assert re.search(r"too close.*hardware\.clock_mhz to 50", timing_fault(route(64), "", APICULA))


def test_a_violation_that_only_the_log_tells_of_is_a_fault():
    across = "Warning: Max frequency for  posedge a -> posedge b: 40.00 MHz (FAIL at 54.00 MHz)"
    hold = "Warning: Hold/min time violation for clock 'posedge clk':"
    for tools in (APICULA, TRELLIS):
        assert "40.00 MHz (FAIL" in timing_fault(route(99), f"Info: x\n{across}\n", tools)
    assert "hold time" in timing_fault(route(99), hold, TRELLIS)


def test_a_design_that_was_timed_at_a_slower_clock_is_refused():
    with pytest.raises(WinoforgeError, match="at 27 MHz, but the core runs at 54"):
        read_report({"fmax": {"clk": {"constraint": 27, "achieved": 40}}}, 54, {})


@pytest.mark.parametrize("mhz", [13.5, 27, 54, 72, 99, 135])
def test_the_pll_keeps_within_gowin_s_limits(mhz):
    divider, feedback, output = clock_for("board", mhz).parameters.values()
    assert 27 * feedback / divider == mhz
    assert 27 / divider >= 3
    assert 500 < mhz * output < 1250


def test_a_clock_that_the_pll_cannot_make_names_the_nearest():
    with pytest.raises(WinoforgeError, match=r"cannot make 50 MHz .* Use 49\.5 or 50\.14"):
        clock_for("board", 50)
