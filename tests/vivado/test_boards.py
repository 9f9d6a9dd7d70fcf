"""Board files: the packaged ones, and a project's own."""

import re
from pathlib import Path

import pytest

from tests.vivado.builds import Build
from winoforge.config.board import clock_mhz
from winoforge.config.hardware import HardwareSettings
from winoforge.errors import WinoforgeError
from winoforge.flows.amd.vivado_report import read_utilization
from winoforge.flows.boards import open_board
from winoforge.flows.table import FLOWS
from winoforge.resources import BOARDS

GUIDE = Path(__file__).parents[2] / "docs/boards/adding.md"
ZYBO = re.search(r"```yaml\n(.*?)```", GUIDE.read_text(), re.S)[1]
CARD = """
name: card
kind: pcie
family: xcup
part: xcku3p-ffvb676-2-e
clock_mhz: 125
multiplier_bits: [27, 18]
capacity: {dsp: 1368, lut: 162720, ff: 325440, bram: 360}
reserved: {lut: 45000}
pcie:
  xdma: {pl_link_cap_max_link_width: X4, axi_data_width: 128_bit}
  ddr4: {C0.DDR4_DataWidth: 32, C0.DDR4_MemoryPart: "a [b] $c {"}
  ddr4_clock_mhz: 200
  ddr4_megabytes: 512
"""


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text, encoding="utf-8")


@pytest.mark.parametrize(
    "name",
    ["kcu116", "PYNQ-Z1", "Pynq-Z2", "ZedBoard", "ULX3S", "KV260", "Arty-A7-100T", "TangNano20K"],
)
def test_packaged_boards_load_in_any_case(tmp_path, name):
    board = open_board(tmp_path, name)
    assert board.name == name.lower()
    assert FLOWS[board.flow].constraints(tmp_path, board).stem == board.name


def test_zynq_capacity_is_what_vivado_reports(shared, tmp_path):
    real = read_utilization(shared / "vendor/reports/util_2020.2_z7020.rpt").available
    for name in ("pynq-z1", "pynq-z2", "zedboard"):
        assert open_board(tmp_path, name).capacity.model_dump() == real


def test_a_misspelt_name_gets_a_suggestion(tmp_path):
    with pytest.raises(WinoforgeError, match=r"no board 'kcu16'\. Did you mean 'kcu116'"):
        open_board(tmp_path, "kcu16")
    with pytest.raises(WinoforgeError, match=r"no board '\.\./boards/kcu116'"):
        open_board(tmp_path, "../boards/kcu116")


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("my board", ZYBO, "a board's name is"),
        ("layers", ZYBO, "the build uses the name 'layers'"),
        ("arty", ZYBO, "Write 'name: arty'"),
        ("zybo", ZYBO.replace("xc7\n", "ecp5\n"), "has family xc7"),
        ("zybo", ZYBO + "uram: 8", "xc7 has no UltraRAM"),
        ("zybo", ZYBO.replace("clock_mhz", "clock"), "clock"),
        ("zybo", ZYBO.replace("clg400-1", "; rm x"), "part"),
        ("card", CARD.partition("pcie:")[0], "needs the section 'pcie'"),
        ("card", CARD + "zynq: {}", "has no section 'zynq'"),
    ],
)
def test_a_bad_board_file_is_named(tmp_path, name, text, message):
    write(tmp_path, {f"boards/{name}.yaml": text})
    with pytest.raises(WinoforgeError, match=rf"boards/{name}\.yaml: .*{message}"):
        open_board(tmp_path, name)


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("kv260", "board_part:", "# ", "Give board_part"),
        ("kv260", "uram:", "zynq: {io_pll_mhz: 1500}\nuram:", "no zynq.io_pll_mhz"),
        ("arty-a7-100t", "button: low", "button: none", "needs a button that is low"),
    ],
)
def test_what_a_block_design_cannot_honour_is_refused(tmp_path, name, old, new, message):
    write(
        tmp_path, {f"boards/{name}.yaml": (BOARDS / f"{name}.yaml").read_text().replace(old, new)}
    )
    with pytest.raises(WinoforgeError, match=message):
        Build(tmp_path, name, "rtl")


def test_missing_constraints_and_unknown_memory_stop_the_graph(tmp_path):
    write(tmp_path, {"boards/zybo.yaml": ZYBO})
    with pytest.raises(WinoforgeError, match=r"Write constraints/zybo\.xdc"):
        Build(tmp_path, "zybo", "rtl")
    with pytest.raises(WinoforgeError, match=r"no memory '083E'\. Give 062E or 075E"):
        Build(tmp_path, "kcu116", "rtl", vendor={"ddr4": "083E"})


@pytest.mark.parametrize(
    ("given", "mhz"), [(None, 150), (80, 80), ({"KCU116": 200}, 200), ({"ulx3s": 40}, 150)]
)
def test_the_clock(tmp_path, given, mhz):
    assert clock_mhz(open_board(tmp_path, "kcu116"), HardwareSettings(clock_mhz=given)) == mhz


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("zybo", ZYBO),
        ("zybo", ZYBO + "board_part: digilentinc.com:zybo-z7-10:part0:1.1"),
        ("card", CARD),
        ("kcu116", (BOARDS / "kcu116.yaml").read_text().replace("X8", "X4")),
    ],
    ids=["zynq", "zynq with a preset", "pcie", "a packaged board, changed"],
)
def test_a_project_s_own_board_builds(make, tmp_path, name, text):
    files = {f"boards/{name.upper()}.yml": text, f"constraints/{name}.xdc": "\ufeff# mine\n"}
    write(tmp_path / "project", files)
    build = make(name)
    assert (build.folder / "constraints/board.xdc").read_text() == "# mine\n"
    result = build.by_hand()
    assert result.returncode == 0, result.stdout
    if build.board.link == "xdma":
        assert build.saved("cells", "dma", "pl_link_cap_max_link_width") == "X4"
    if name == "card":
        assert build.saved("cells", "ddr4", "C0.DDR4_MemoryPart") == "a [b] $c {"


def test_blocking_writes_are_refused_for_a_network_with_branches(tmp_path):
    build = Build(tmp_path, "kcu116", "hls", vendor={"blocking_writes": True})
    build.prepare()
    with pytest.raises(WinoforgeError, match="has branches"):
        build.design()
