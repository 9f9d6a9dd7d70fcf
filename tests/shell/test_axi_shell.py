"""The AXI shell under cocotb. The tests themselves are in the cocotb_*.py files."""

import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest
from cocotb_tools.runner import get_runner

from tests.makefiles import QUICK_MAKE
from tests.shell.shapes import IDENTITY, SHELLS
from winoforge.links.identity import write_identity
from winoforge.links.regmap import write_shell

pytestmark = pytest.mark.skipif(not shutil.which("verilator"), reason="needs Verilator")


@pytest.fixture(scope="module")
def simulator(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cocotb")
    text = ""
    for name, shell in SHELLS.items():
        write_shell(folder, shell)
        top = "wf_shell_stream_top" if name == "streamed" else "wf_shell_top"
        text += (folder / f"{top}.v").read_text().replace(f"module {top}", f"module top_{name}")
    instances = "".join(f"  top_{name} {name} ();\n" for name in SHELLS)
    (folder / "shells.sv").write_text(f"{text}module shells;\n{instances}endmodule\n")
    write_identity(folder / "identity.mem", IDENTITY)
    sources = [folder / name for name in (*(folder / "shell.f").read_text().split(), "shells.sv")]
    runner = get_runner("verilator")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MAKEFLAGS", QUICK_MAKE)
        runner.build(
            sources=sources,
            hdl_toplevel="shells",
            build_dir=folder,
            build_args=["--assert", "-Wno-PINMISSING", "-CFLAGS", "-O0"],
        )
    return runner


@pytest.mark.parametrize("module", ["cocotb_registers", "cocotb_batches"])
def test_under_cocotb(simulator, module, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2])
    results = simulator.test(f"tests.shell.{module}", "shells", seed=0)
    cases = list(ElementTree.parse(results).iter("testcase"))
    assert len(cases) >= 10
    assert [case.get("name") for case in cases if case.find("failure") is not None] == []
