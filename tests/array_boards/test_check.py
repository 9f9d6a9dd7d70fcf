"""The program's check at the widths that the smallest array lacks, in Yosys's own simulator."""

import re
import shutil
import subprocess
import zlib
from pathlib import Path

import numpy as np
import pytest

from winoforge.resources import RTL_SRC

pytestmark = pytest.mark.skipif(not shutil.which("yosys"), reason="needs Yosys")

SOURCES = (
    "array/wf_array_pkg",
    "array/wf_array_bursts",
    "wf_counter",
    "array_shell/wf_array_check",
)
FIRST, WORDS = 14, 5  # two bursts
# A memory that takes one burst at a time. The check runs twice, the second time with a wrong CRC.
BENCH = """
module bench #(parameter int BITS = {bits}, HALF = {half}) (input logic clk);
  logic [BITS-1:0] memory[32];
  initial $readmemh("memory.mem", memory);
  logic [31:0] araddr, now = 0;
  logic [7:0] arlen, left = 0;
  logic [4:0] word;
  logic arvalid, rready, busy, sound, error;
  always @(posedge clk) begin
    now <= now + 1;
    if (arvalid && left == 0) {{word, left}} <= {{5'(araddr / (BITS / 8)), arlen + 8'd1}};
    if (rready && left != 0) {{word, left}} <= {{word + 5'd1, left - 8'd1}};
    if (now % HALF == HALF - 1) $display("verdict %b%b%b", busy, error, sound);
  end
  wf_array_check #(.WORD_BITS(BITS)) check (
      .clk, .rst_n(now > 1), .start(now % HALF == 3), .cancel(1'b0), .address({address}),
      .words({words}), .crc(32'd{crc} ^ 32'(now > HALF)), .busy, .sound, .error, .araddr, .arlen,
      .arvalid, .arready(left == 0), .rdata(memory[word]), .rresp(2'd0), .rlast(left == 1),
      .rvalid(now > 1 && left != 0), .rready
  );
endmodule
"""


@pytest.mark.parametrize("size", [8, 32])
def test_a_wide_word_is_checked_in_the_order_of_its_bytes(tmp_path, size):
    memory = np.random.default_rng(size).integers(0, 256, (32, size), np.uint8)
    (tmp_path / "memory.mem").write_text("\n".join(word[::-1].tobytes().hex() for word in memory))
    crc, half = zlib.crc32(memory[FIRST : FIRST + WORDS]), WORDS * size // 4 + 16
    facts = {"bits": 8 * size, "half": half, "address": FIRST * size, "words": WORDS, "crc": crc}
    (tmp_path / "bench.sv").write_text(BENCH.format(**facts))
    files = " ".join(Path(shutil.copy(RTL_SRC / f"{name}.sv", tmp_path)).name for name in SOURCES)
    script = f"read_verilog -sv -defer {files} bench.sv; hierarchy -top bench; proc; memory_collect"
    command = ["yosys", "-p", f"{script}; sim -clock clk -zinit -n {2 * half + 1}"]
    printed = subprocess.check_output(command, cwd=tmp_path, text=True)
    assert re.findall(r"^verdict (\w+)", printed, re.MULTILINE) == ["001", "000"]
