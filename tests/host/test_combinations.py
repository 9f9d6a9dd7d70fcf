"""A board names any family, link and flow. What is not implemented is refused by name."""

import json
import shutil
from types import SimpleNamespace

import pytest

from winoforge import Accelerator, WinoforgeError
from winoforge.config.project import Project
from winoforge.families.table import FAMILIES, OPEN_TOOLS
from winoforge.flows.boards import open_board
from winoforge.links.table import LINKS
from winoforge.links.uart import CLOCKS
from winoforge.resources import CONSTRAINTS
from winoforge.tasks import boards, host, shell, synth
from winoforge.tasks.context import Context

BOARD = {
    "name": "mine",
    "part": "LFE5U-25F-6BG381C",
    "clock_mhz": 50,
    "capacity": {"dsp": 28},
    "reserved": {},
}
SERIAL = {"family": "ecp5", "link": "uart", "flow": "nextpnr"}


def own_board(root, **keys):
    (root / "boards").mkdir(exist_ok=True)
    (root / "boards/mine.yaml").write_text(json.dumps(BOARD | keys))
    return open_board(root, "mine")


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"family": "ecp6"}, "no family 'ecp6'. Did you mean ecp5"),
        ({"link": "usart"}, "no link 'usart'. Did you mean uart"),
        ({"flow": "quartus"}, "no flow 'quartus'. Choose from: nextpnr, vivado"),
        ({"family": "xc7"}, "flow nextpnr cannot route the family xc7 yet"),
        ({"link": "zynq"}, "flow nextpnr cannot build the link zynq yet"),
        ({"family": "xcup", "flow": "vivado"}, "link uart is not implemented for xcup yet"),
        ({"family": "xc7", "link": "xdma", "flow": "vivado"}, "not implemented for xc7 yet"),
        ({"kind": "zynq"}, "kind zynq means link zynq"),
        ({"part": "xc7z020clg400-1"}, "no ECP5 part number"),
        ({"family": "gw2a"}, "no part number of a GW2A-18C"),
        ({"serial": {"led": 4}}, "serial.led: unknown key. Did you mean leds"),
        ({"board_prt": "x"}, "board_prt: unknown key. Did you mean board_part"),
        (
            {"family": "xc7", "link": "zynq", "flow": "vivado", "zynq": {"io_pl_mhz": 1}},
            "zynq.io_pl_mhz: unknown key. Did you mean io_pll_mhz",
        ),
    ],
)
def test_what_cannot_be_built_is_refused(tmp_path, keys, message):
    with pytest.raises(WinoforgeError, match=rf"^boards/mine\.yaml: .*{message}"):
        own_board(tmp_path, **(SERIAL | keys))


def test_a_kind_stands_for_a_link_and_a_flow(tmp_path):
    board = own_board(tmp_path, kind="ecp5", family="ecp5", multiplier_bits=[18, 9], pcie=None)
    assert (board.link, board.flow, board.multiplier_bits) == ("uart", "nextpnr", (18, 9))


@pytest.mark.parametrize(
    ("name", "bits", "rate"),
    [
        ("kcu116", (27, 18), 7.877e9),  # PCIe 3.0 x8
        ("pynq-z2", (25, 18), 800e6),  # 64 bits at 100 MHz
        ("ulx3s", (18, 18), 300e3),  # 3 Mbaud
        ("kv260", (27, 18), 2.4e9),  # 128 bits at 150 MHz
        ("arty-a7-100t", (25, 18), 300e3),
        ("tangnano20k", (18, 18), 100e3),  # 1 Mbaud
    ],
)
def test_the_packaged_boards_multipliers_and_links(tmp_path, name, bits, rate):
    board = open_board(tmp_path, name)
    assert board.multiplier_bits == bits
    assert LINKS[board.link].bytes_per_second(board, board.clock_mhz) == pytest.approx(rate, 1e-4)


def test_a_second_open_family_needs_only_its_table_lines(tmp_path, monkeypatch):
    for table in (FAMILIES, OPEN_TOOLS, CLOCKS):
        monkeypatch.setitem(table._places, "twin", table._places["ecp5"])
    (tmp_path / "constraints").mkdir()
    shutil.copy(CONSTRAINTS / "ulx3s.lpf", tmp_path / "constraints/mine.lpf")
    twin = own_board(tmp_path, **(SERIAL | {"family": "twin", "loader_name": "twin_25"}))
    context = Context(
        root=tmp_path,
        project=Project(dataset={"source": "."}, model="-"),
        boards=(twin, open_board(tmp_path, "ulx3s")),
        outline=SimpleNamespace(
            layer_ids=("conv",), op_modules=list, node_ops=(), architecture="pipeline"
        ),
    )
    steps = {s.name: s for group in (shell, synth, boards, host) for s in group.steps(context)}
    makers = {path: step for step in steps.values() for path in step.outputs}
    for board in context.boards:
        netlist = steps[f"route:{board.name}"].inputs["netlist:conv"]
        assert makers[netlist].params["family"] == board.family
    assert steps["program:mine"].params["loader_name"] == "twin_25"


def test_a_deployment_for_an_unknown_driver_is_refused(copy):
    file = copy / "ulx3s/deploy/accelerator.json"
    file.write_text(file.read_text().replace('"kind": "ecp5"', '"kind": "usb"'))
    with pytest.raises(WinoforgeError, match="no driver of kind 'usb'"):
        Accelerator.open(file.parent)
