"""Each board's steps depend on that board, its own family, link and flow, and nothing else."""

import importlib
from types import SimpleNamespace

import pytest

from winoforge.config.project import Project
from winoforge.flows.boards import open_board
from winoforge.resources import BOARDS, PACKAGE
from winoforge.runner.code import Code
from winoforge.runner.graph import Graph
from winoforge.runner.tools import Tool
from winoforge.tasks.context import Context

NAMES = ("kcu116", "pynq-z2", "ulx3s")
SHARED = {"regmap", "identity", "synth:conv"}


def declared(root, *more, **hardware):
    """All but `program`, which always runs."""
    project = Project(dataset={"source": "."}, model="-", hardware={"engine": "rtl", **hardware})
    boards = tuple(open_board(root, name) for name in NAMES)
    outline = SimpleNamespace(
        layer_ids=("conv",), op_modules=list, node_ops=(), architecture="pipeline"
    )
    context = Context(root=root, project=project, boards=boards, outline=outline)
    groups = ("shell", "synth", "boards", "host", *more)
    modules = (importlib.import_module(f"winoforge.tasks.{group}") for group in groups)
    return {s.name: s for module in modules for s in module.steps(context) if not s.always}


def changed(before, after):
    return {name for name in before if before[name] != after[name]}


@pytest.fixture(scope="module")
def readers(tmp_path_factory):
    """Gives the steps whose key covers a packaged file."""
    root = tmp_path_factory.mktemp("keys")
    code, covered = Code(root), {}
    for name, step in declared(root).items():
        modules = code.closure(step.run.partition(":")[0], *step.modules).modules
        files = [PACKAGE.parent / f"{module.replace('.', '/')}.py" for module in modules]
        covered[name] = [*files, *step.sources]

    def readers(file):
        path = PACKAGE / file
        assert path.is_file()
        return {name for name in covered if any(map(path.is_relative_to, covered[name]))}

    return readers


@pytest.mark.parametrize(
    ("file", "steps"),
    [
        ("runtime/zynq.py", {"deploy:pynq-z2"}),
        ("templates/host/zynq.md.j2", {"deploy:pynq-z2"}),
        ("vivado_tcl/zynq.tcl", {"blockdesign:pynq-z2"}),
        ("vivado_tcl/pcie.tcl", {"blockdesign:kcu116"}),
        ("rtl_src/vivado/wf_interrupt_bridge.v", {"blockdesign:kcu116"}),
        ("templates/host/xdma_example.cpp", {"deploy:kcu116"}),
        ("templates/shell/wf_board.sv.j2", {"top:ulx3s"}),
        ("templates/shell/top.v.j2", {"regmap"}),
        ("families/ecp5.py", {"synth:conv", "route:ulx3s"}),
        ("families/trellis_roms.py", {"route:ulx3s", "bitstream:ulx3s"}),
        # What these say reaches a step as its parameters, or not at all.
        ("links/zynq.py", set()),
        ("families/amd.py", set()),
        ("config/board.py", set()),
    ],
)
def test_an_edit_reaches_only_the_steps_that_read_the_file(readers, file, steps):
    assert readers(file) == steps


def test_no_step_reads_the_plan_which_has_every_clock(tmp_path):
    read = {path.name for step in declared(tmp_path).values() for path in step.inputs.values()}
    assert "pipeline.json" in read and "plan.json" not in read


@pytest.mark.parametrize(
    ("board", "tasks"),
    [("ulx3s", "top route deploy"), ("pynq-z2", "blockdesign bitstream deploy")],
)
def test_a_clock_changes_only_its_own_boards_steps(tmp_path, board, tasks):
    before, after = declared(tmp_path), declared(tmp_path, clock_mhz={board: 40})
    assert set(before) > SHARED
    assert changed(before, after) == {f"{task}:{board}" for task in tasks.split()}


@pytest.mark.parametrize(
    ("old", "new", "steps"),
    [("lut: 55000", "lut: 50000", set()), ("X8", "X4", {"blockdesign:kcu116"})],
)
def test_a_step_has_only_the_board_fields_that_it_reads(tmp_path, old, new, steps):
    before, text = declared(tmp_path), (BOARDS / "kcu116.yaml").read_text()
    assert old in text
    (tmp_path / "boards").mkdir()
    (tmp_path / "boards/kcu116.yaml").write_text(text.replace(old, new))
    assert changed(before, declared(tmp_path)) == steps


def test_a_clock_leaves_the_other_parts_ip_and_bitstream_alone(tmp_path):
    before, after = (
        declared(tmp_path, "hls", engine="hls", clock_mhz={"pynq-z2": mhz}) for mhz in (40, 50)
    )
    edited = [name for name in before if before[name].params != after[name].params]
    reached = Graph(after.values(), find=lambda name: Tool(name, (name,))).downstream(edited)
    assert reached == {
        *("hls:conv", "hls:conv@xc7z020clg400-1"),
        *(f"{task}:pynq-z2" for task in ("blockdesign", "bitstream", "deploy")),
    }
