"""An array's folder under the model of Vivado. No network has a say in it."""

import shutil
from pathlib import Path

import pytest

from tests.array_boards import project
from tests.host.project import run_steps, tiny_network
from tests.vivado.builds import Build, branching_network
from winoforge.errors import WinoforgeError
from winoforge.flows.bitstream import Bitstream
from winoforge.resources import BOARDS as BOARD_FILES

BOARDS = ("kcu116", "pynq-z1", "pynq-z2", "zedboard", "kv260")


class ArrayBuild(Build):
    def __init__(self, root, board, steps):
        self.root, self.folder, self.steps = root, root / "build" / board, steps


@pytest.fixture(scope="module")
def designs(tmp_path_factory):
    root = tmp_path_factory.mktemp("array")
    steps = project.build(root, tiny_network(), BOARDS)
    run_steps(root, steps, "blockdesign")
    return root, steps


@pytest.fixture
def make(designs, programs, tmp_path):
    def make(board):
        shutil.copytree(designs[0] / "build" / board, tmp_path / "build" / board)
        return ArrayBuild(tmp_path, board, designs[1])

    return make


@pytest.mark.parametrize("board", BOARDS)
def test_every_board_builds(make, board):
    build = make(board)
    build.run(f"bitstream:{board}")
    assert (build.folder / "design.bit").is_file()
    assert (build.folder / "design.hwh").is_file() == (board != "kcu116")
    assert Bitstream.load(build.folder / "bitstream.json").images_per_second is None


@pytest.mark.parametrize(
    ("board", "memory"),
    [
        ("kcu116", f"C0_DDR4_ADDRESS_BLOCK {{{0x8000_0000} {1 << 30}}}"),
        ("pynq-z2", "ps/S_AXI_HP0/HP0_DDR_LOWOCM"),
        ("kv260", "ps/SAXIGP2/HP0_DDR_LOW"),
    ],
)
def test_the_array_reaches_the_memory_by_names_that_the_real_ip_has(
    make, real_names, board, memory
):
    build = make(board)
    result = build.by_hand("until", "design")
    assert result.returncode == 0, result.stdout + result.stderr
    assert memory in build.saved("maps", "shell/m_axi_gmem")


def test_a_memory_port_that_is_left_unmapped_is_caught(make):
    build = make("zedboard")
    build.edit("tcl/zynq_buses.tcl", "map $address_space", "list")
    result = build.by_hand()
    assert result.returncode != 0 and "unmap" in result.stdout + result.stderr


def files(folder):
    return {f.relative_to(folder): f.read_bytes() for f in folder.rglob("*") if f.is_file()}


def test_another_network_leaves_every_file_the_same(designs, tmp_path):
    run_steps(tmp_path, project.build(tmp_path, branching_network(), BOARDS), "blockdesign")
    first, other = designs[0] / "build", tmp_path / "build"
    assert (first / "program.npz").read_bytes() != (other / "program.npz").read_bytes()
    for board in BOARDS:
        assert len(files(first / board)) > 40
        assert files(first / board) == files(other / board)


def test_a_bitstream_is_made_from_the_array_s_shape_alone(designs):
    steps = designs[1]
    makers = {output: step for step in steps.values() for output in step.outputs}
    pending, from_plan = [steps[f"bitstream:{board}"] for board in BOARDS], set()
    while pending:
        for path in pending.pop().inputs.values():
            if makers[path].name == "plan":
                from_plan.add(path)
            else:
                pending.append(makers[path])
    assert from_plan == {Path("build/array.json")}


def test_more_memory_than_the_card_has_is_refused(tmp_path):
    text = (BOARD_FILES / "kcu116.yaml").read_text()
    (tmp_path / "boards").mkdir()
    (tmp_path / "boards/kcu116.yaml").write_text(
        text.replace("{megabytes: 1024", "{megabytes: 2048")
    )
    with pytest.raises(WinoforgeError, match=r"memory\.megabytes is 2048, and the card's DDR4 has"):
        project.declared_steps(tmp_path, ["kcu116"])
