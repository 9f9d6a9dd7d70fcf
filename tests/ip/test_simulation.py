"""The exported cores in Verilator, run from a folder that holds nothing of theirs."""

import json
import re
import shutil
import subprocess
import sys

import pytest

from tests.makefiles import QUICK_MAKE

pytestmark = pytest.mark.skipif(not shutil.which("verilator"), reason="needs Verilator")

# Each fault is a plusarg, so that one build shows them all.
BOTH = """
module both;
  camera_tb #(.FINISH(0)) camera ();
  Radar_2_tb #(.FINISH(0)) radar ();
  sonar_tb #(.FINISH(0)) sonar ();
  initial begin
    #1;
    if ($test$plusargs("weight")) camera.dut.core.layer_dense.WEIGHTS.words[0] ^= 64;
    if ($test$plusargs("vector")) radar.expected[0] ^= 1;
    if ($test$plusargs("damaged")) sonar.weights[0][200] ^= 1;
    if ($test$plusargs("tlast")) force camera.out_last = 0;
    if ($test$plusargs("stuck")) force camera.out_valid = 0;
    wait (camera.passed && radar.passed && sonar.passed && packets.done) $finish;
  end
  packets packets ();
endmodule

// Packets of 3 beats are due. It gives some of 3, 1, 5 and 3, and prints what a core would get.
module packets;
  localparam logic [11:0] LAST = 12'b100_10000_1_100;
  logic clk = 0, in_ready, core_valid, filling, out_last, framing_error;
  int now = 0, sent = 0;
  wire done = sent == 12, in_valid = now > 3 && !done, core_ready = now % 3 != 0;
  wire moves = core_valid && core_ready;
  initial forever #5 clk = !clk;
  camera_packets #(.IN_BEATS(3), .OUT_BEATS(6)) dut (
      .rst_n(now > 1), .in_last(LAST[sent % 12]), .out_moves(moves), .*
  );
  always @(posedge clk) begin
    now <= now + 1;
    if (in_valid && in_ready) sent <= sent + 1;
    if (now > 1 && moves)
      $display("beat %0d %b %b", filling ? 0 : sent + 1, out_last, framing_error);
  end
endmodule
"""


@pytest.fixture(scope="module")
def simulate(cores, tmp_path_factory):
    folder = tmp_path_factory.mktemp("both")
    rom = (cores["camera"] / "camera_rom.sv").read_text()
    number = re.search(r"(g_\d+)\s+camera_rom_of_weights_dense ", rom)[1]
    (folder / "both.sv").write_text(
        BOTH.replace("WEIGHTS", f"kernel.mac.rom.rom.g_fixed.rom.{number}.rom")
    )
    command = ["verilator", "--binary", "--assert", "--top-module", "both", "both.sv"]
    for name, core in cores.items():
        command += [
            "-F",
            core / f"{name}.f",
            core / f"{name}_tb.sv",
            f"-D{name.upper()}_ASSERTIONS",
        ]
    command.append("-DCAMERA_URAM_DEPTH=2")  # so that RAMs of both kinds are checked
    built = run([*command, "-MAKEFLAGS", QUICK_MAKE], folder)
    assert built.returncode == 0, built.stdout
    return lambda *arguments: run([folder / "obj_dir/Vboth", *arguments], folder)


def run(command, folder):
    return subprocess.run(
        command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )


def test_different_cores_pass_in_one_simulation_at_their_stated_pace(cores, simulate):
    result = simulate()
    assert result.returncode == 0, result.stdout
    for name, core in cores.items():
        stated = json.loads((core / f"{name}.json").read_text())["estimated"]
        counted = re.search(rf"{name}: PASS: 16 images\D+(\d+)\D+(\d+) of latency", result.stdout)
        assert int(counted[1]) == stated["cycles_per_image"]
        assert int(counted[2]) == pytest.approx(stated["latency_cycles"], rel=0.15)


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("weight", "camera: FAIL: beat 0 of image"),
        ("vector", "Radar_2: FAIL: beat 0 of image 0"),
        ("tlast", "with TLAST 0"),
        ("stuck", "camera: FAIL: no output"),
        ("damaged", "sonar: FAIL: no output"),
    ],
)
def test_the_bench_fails(simulate, fault, message):
    result = simulate(f"+{fault}")
    assert result.returncode != 0
    assert message in result.stdout


def test_a_short_packet_is_filled_and_a_long_one_cut(simulate):
    beats, lasts, errors = zip(*re.findall(r"beat (\d+) (.) (.)\n", simulate().stdout), strict=True)
    assert list(map(int, beats)) == [1, 2, 3, 4, 0, 0, 5, 6, 7, 10, 11, 12]
    assert "".join(lasts) == "000001000001"
    assert "".join(errors) == "000011111111"


def test_the_sources_pass_the_strictest_lint(cores, tmp_path):
    for name, core in cores.items():
        lint = ["verilator", "--lint-only", "-Wall", "-F", core / f"{name}.f"]
        result = run([*lint, "--top-module", f"{name}_axis"], tmp_path)
        assert result.returncode == 0, result.stdout


def test_fusesoc_runs_the_bench(cores, tmp_path, monkeypatch):
    for variable in ("HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"):
        monkeypatch.setenv(variable, str(tmp_path))
    monkeypatch.setenv("MAKEFLAGS", QUICK_MAKE)
    fusesoc = [sys.executable, "-m", "fusesoc.main", "--cores-root", cores["camera"]]
    result = run([*fusesoc, "run", "--target", "sim", "winoforge:ip:camera"], tmp_path)
    assert result.returncode == 0, result.stdout
    assert "camera: PASS" in result.stdout
