"""An array's tasks in the open flow. benchmarks/sdram.py runs the long ones."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.array_boards.project import build, declared_steps
from tests.host.project import run_steps, tiny_network
from winoforge.errors import WinoforgeError
from winoforge.flows.boards import open_board
from winoforge.links.table import link_of
from winoforge.resources import BOARDS, CONSTRAINTS


def test_the_bitstream_stands_on_the_array_s_sizes_alone(tmp_path):
    steps = declared_steps(tmp_path, ["kcu116", "ulx3s"])
    makers = {path: step for step in steps.values() for path in step.outputs}

    def behind(path):
        if path == Path("build/array.json"):
            return set()
        return {makers[path].name}.union(*map(behind, makers[path].inputs.values()))

    names = {"core", "regmap", "identity", "synth:array", "top:ulx3s", "route:ulx3s"}
    assert behind(Path("build/ulx3s/design.bit")) == {*names, "bitstream:ulx3s"}
    counts = [makers[Path("build", name)] for name in ("synth.json", "synth.xcup.json")]
    assert [step.params["family"] for step in counts] == ["ecp5", "xcup"]


def test_the_top_the_pins_and_the_deployment_agree(tmp_path):
    run_steps(
        tmp_path, build(tmp_path, tiny_network(), ["ulx3s"], True), "vectors", "top", "deploy"
    )
    top, deployed = tmp_path / "build/ulx3s/top", tmp_path / "build/ulx3s/deploy"
    controller = (top / "wf_litedram.v").read_text()
    ports = re.findall(r"(?:output|inout) +wire +(?:\[(\d+):0\] )?(sdram_\w+),", controller)
    bits = [f"{name}[{bit}]" for last, name in ports if last for bit in range(int(last) + 1)]
    placed = dict(re.findall(r'COMP "(sdram_.*)" SITE "(.*)"', (top / "board.lpf").read_text()))
    assert set(placed) == {*bits, *(name for last, name in ports if not last)}
    assert len(set(placed.values())) == 39

    command = [sys.executable, "-E", "run.py", "selftest", "--device", tmp_path / "absent"]
    result = subprocess.run(command, cwd=deployed, capture_output=True, text=True)
    assert "absent: cannot be opened" in result.stderr, "the folder has the driver"


def test_each_process_writes_the_same_controller():
    """Migen would name signals after their callers, and LiteX would add the time."""
    code = "from winoforge.links.litedram import *; {} = controller_verilog('AS4C32M16', 25)"
    first, second = (
        subprocess.check_output([sys.executable, "-c", f"{code.format(name)}; print({name})"])
        for name in ("first", "second")
    )
    assert b"module wf_litedram" in first and first == second


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("sdram:", "#", "an array needs an ECP5 with SDRAM, and the section `sdram`"),
        ("MT48LC16M16", "MT48", "sdram.chip: there is no chip 'MT48'. Use one of MT48LC16M16"),
        ("megabytes: 32", "megabytes: 64", "is 64, and the MT48LC16M16 has 32"),
        ("clock_mhz: 50", "clock_mhz: 75", "which takes 20 to 50 MHz, not 75. Use 50"),
    ],
)
def test_a_board_that_cannot_work_is_refused(tmp_path, old, new, message):
    (tmp_path / "boards").mkdir()
    text = (BOARDS / "ulx3s.yaml").read_text()
    (tmp_path / "boards/ulx3s.yaml").write_text(text.replace(old, new))
    with pytest.raises(WinoforgeError, match=re.escape(message)):
        board = open_board(tmp_path, "ulx3s")
        link_of(board, array=True).tops["ecp5"](board, board.clock_mhz, CONSTRAINTS / "ulx3s.lpf")


def test_a_missing_library_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "litedram", None)
    monkeypatch.delitem(sys.modules, "winoforge.links.litedram")
    with pytest.raises(WinoforgeError, match=re.escape("pip install 'winoforge[sdram]'")):
        __import__("winoforge.links.litedram")
