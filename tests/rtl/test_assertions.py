"""The RTL's assertions: each module has them, synthesis sees none, and they stop what is wrong."""

import re
import shutil
import subprocess
import zlib

import numpy as np
import pytest

from tests.makefiles import QUICK_MAKE
from winoforge.engines.rtl_files import kernel_files
from winoforge.engines.sim import Simulator
from winoforge.engines.verilate import build_bench
from winoforge.errors import WinoforgeError
from winoforge.pipeline.layout import Port
from winoforge.resources import RTL_SRC
from winoforge.runner.job import local_job

needs_verilator = pytest.mark.skipif(not shutil.which("verilator"), reason="needs Verilator")

MODULES = sorted({*RTL_SRC.rglob("*.sv"), *RTL_SRC.rglob("*.v")} - {*RTL_SRC.rglob("*_pkg.sv")})
ASSERTION = re.compile(r'\w+:\s+assert (\([^;]*\))\s+else \$(?:fatal\(1,|error\()\s*"[^"]+\."\);')
PLAIN_VERILOG = re.compile(r'if (\(.*\)) begin : \w+\s+\$display\("Assertion failed in %m: .+\."\)')

# Module, parameters, and the label and sentence of the assertion that refuses them.
BAD_PARAMETERS = [
    ("wf_clip", ".LOW(5), .HIGH(4)", "limits_are_in_order: LOW must not exceed HIGH."),
    ("wf_global_pool", ".DEPTH(3), .LANES(2)", "lanes_divide_depth: LANES must divide DEPTH."),
    ("wf_window", ".BUFFER_ROWS(2)", "credit.buffer_holds_a_window: BUFFER_ROWS must be at least"),
    ("wf_transpose", ".IN_LINES(2)", "tile_leaves_in_time: A tile must leave in no more beats"),
    ("wf_winograd_divide", ".TILE(3)", "tile_is_2_or_4: TILE must be 2 or 4."),
    ("wf_repack", ".IN_BYTES(6)", "one_width_is_a_power_of_two: IN_BYTES or OUT_BYTES must be"),
    ("wf_uart_tx", ".BAUD_STEP(5000)", "bit_lasts_16_cycles: BAUD_STEP must be 1 to 4096"),
]
# Module, its inputs (the others are 0), and the assertion that they trip. `now` counts cycles.
BAD_INPUTS = [
    ("wf_skid", ".in_valid(now < 20)", "input_is_held: in_valid must stay high until in_ready."),
    ("wf_adapt", ".in_valid(1), .in_data(now)", "input_is_held: in_valid and in_data must be held"),
    ("wf_add", ".in_valid(now < 20)", "inputs_are_held: Each bit of in_valid must stay high"),
    ("wf_axi_reader", ".rvalid(now == 20)", "data_was_asked_for: Read data must answer a burst"),
    ("wf_axi_writer", ".bvalid(now == 20)", "response_follows_a_write: A write response must"),
    ("wf_frame_rx", ".in_valid(now == 20 || now == 31)", "bytes_are_spaced: in_valid may be"),
]

# The serial shell's other tests simulate Yosys's reading of it, which has no assertions. Here a
# host sends it two requests, a line of hex a byte, and its core gives back what it is given.
SERIAL_LINK = """
  logic [7:0] requests[64], sent = 0, beat, answer;
  logic ready, down, up, beat_valid, beat_ready, answered;
  initial $readmemh("requests.mem", requests);
  wire sending = now > 50 && sent < (now < 9000 ? 8 : 19) || now > 15000 && sent < 27;
  always @(posedge clk) begin
    if (sending && ready) sent <= sent + 1;
    if (answered) $display("reply %h", answer);
  end
  wf_uart_tx host (.clk, .rst_n, .data(requests[sent]), .valid(sending), .ready, .line(down));
  wf_uart_rx listener (.clk, .rst_n, .line(up), .data(answer), .valid(answered));
  wf_uart_shell link (
      .clk, .locked(1), .uart_rx(down), .uart_tx(up),
      .to_core_tdata(beat), .to_core_tvalid(beat_valid), .to_core_tready(beat_ready),
      .from_core_tdata(beat), .from_core_tvalid(beat_valid), .from_core_tready(beat_ready)
  );
"""
# A failed assertion does not stop this bench, so that one build shows them all.
MAIN = """
#include "Vbench.h"
void vl_stop(const char*, int, const char*) {}
int main() {
  Vbench bench;
  for (int edge = 0; edge < 50000; ++edge) bench.clk = edge % 2, bench.eval();
}
"""
# A source that offers a beat to a FIFO that nobody reads, and takes it back in its 20th cycle.
IMPATIENT = """
module wf_probe (
    input  logic ap_clk, ap_rst_n, in0_tvalid, out0_tready,
    input  logic [7:0] in0_tdata,
    output logic in0_tready, out0_tvalid,
    output logic [7:0] out0_tdata, activity
);
  int now;
  always_ff @(posedge ap_clk) now <= ap_rst_n ? now + 1 : 1;
  assign {in0_tready, out0_tvalid, out0_tdata, activity} = '0;
  wf_fifo queue (.ap_clk, .ap_rst_n, .in0_tdata, .in0_tvalid(now < 20), .out0_tready(1'b0));
endmodule
"""


def conditions(module):
    pattern = ASSERTION if module.suffix == ".sv" else PLAIN_VERILOG
    return pattern.findall(module.read_text())


@pytest.mark.parametrize("module", MODULES, ids=lambda module: module.stem)
def test_a_module_ends_in_labelled_assertions_that_synthesis_does_not_see(module):
    logic, checks = module.read_text().split("`ifndef SYNTHESIS\n")
    assert checks.endswith("`endif\nendmodule\n")
    assert not re.search(r"\bassert\b", logic)
    assert conditions(module)
    assert len(conditions(module)) >= checks.count("assert ("), "one lacks a label or a sentence"


def test_a_module_with_a_ready_port_asserts_its_handshake():
    port = re.compile(r"^\s+(?:input|output)\s+logic[^/\n]*ready\b", re.MULTILINE)
    streaming = [module for module in MODULES if port.search(module.read_text())]
    assert len(streaming) > 20
    for module in streaming:
        checks = module.read_text().split("`ifndef SYNTHESIS\n")[1]
        assert re.search(r"(if|assert) \(.*valid && !?\w*ready|valid & ~\w*ready", checks), module


def frame(number, command, payload=b""):
    body = bytes([number, command]) + payload
    body += zlib.crc32(body).to_bytes(4, "little")
    return b"\xc0" + body.replace(b"\xdb", b"\xdb\xdd").replace(b"\xc0", b"\xdb\xdc") + b"\xc0"


@pytest.fixture(scope="module")
def printed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("assertions")
    lines = [
        "module bench (input logic clk);",
        "  int now = 0;",
        "  always @(posedge clk) now <= now + 1;",
        "  wire rst_n = now > 4;",
        *(f"  {name} #({given}) bad_{name} ();" for name, given, _ in BAD_PARAMETERS),
        *(f"  {name} misused_{name} (.clk, .rst_n, {given});" for name, given, _ in BAD_INPUTS),
        SERIAL_LINK,
        "endmodule\n",
    ]
    (folder / "bench.sv").write_text("\n".join(lines))
    (folder / "main.cpp").write_text(MAIN)
    (folder / "identity.mem").write_text("0\n" * 4)
    (folder / "requests.mem").write_text(
        (frame(1, 1) + frame(2, 2, b"abc") + frame(3, 2)).hex("\n") + "\n"
    )
    command = ["verilator", "--cc", "--exe", "--build", "--assert", "-Wno-fatal", "-Wno-lint"]
    command += [part for name in (".", "shell", "ulx3s") for part in ("-y", RTL_SRC / name)]
    command += ["-CFLAGS", "-DVL_USER_STOP -DVL_TIME_CONTEXT", "bench.sv", folder / "main.cpp"]
    command += ["-MAKEFLAGS", f"{QUICK_MAKE} CXX=g++ LINK=g++"]
    built = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert built.returncode == 0, built.stdout + built.stderr
    return subprocess.check_output([folder / "obj_dir/Vbench"], cwd=folder, text=True)


@needs_verilator
@pytest.mark.parametrize(("module", "parameters", "message"), BAD_PARAMETERS)
def test_bad_parameters_are_refused_with_a_sentence(printed, module, parameters, message):
    assert f"bad_{module}.{message}" in printed


@needs_verilator
@pytest.mark.parametrize(("module", "inputs", "message"), BAD_INPUTS)
def test_a_broken_handshake_trips_its_assertion(printed, module, inputs, message):
    assert f"misused_{module}.{message}" in printed


@needs_verilator
def test_a_sound_exchange_with_the_serial_shell_trips_none(printed):
    replies = bytes.fromhex("".join(re.findall(r"^reply (\w\w)$", printed, re.MULTILINE)))
    assert replies.count(b"\xc0") == 6
    assert b"abc" in replies
    assert not re.search(r"Assertion failed in \S*bench\.(?!bad_|misused_)", printed)


@needs_verilator
def test_the_simulator_fails_with_the_assertion_s_cycle_name_and_sentence(tmp_path):
    job = local_job(tmp_path)
    sources = [shutil.copy(file, job.work) for file in kernel_files(["wf_fifo"])]
    (job.work / "wf_probe.sv").write_text(IMPATIENT)
    build_bench(job, [*sources, "wf_probe.sv"], tmp_path / "wf_sim", level=0, lint=False)
    port = Port(values=1, lanes=1, field_bits=8)
    with pytest.raises(WinoforgeError, match="failed with exit status 1") as failure:
        Simulator(tmp_path / "wf_sim", tmp_path, port, port, 1).run(np.zeros((1, 1)))
    last_line = str(failure.value).splitlines()[-1]
    assert "[20]" in last_line
    assert last_line.endswith(
        "queue.input_is_held: in0_tvalid and in0_tdata must be held until in0_tready."
    )
