import shutil
import subprocess
from types import SimpleNamespace

import pytest
from cocotb_tools.runner import get_runner

from tests.array_boards.small import IDENTITY, SHAPE
from tests.host.simulated import BOARDS, listed
from winoforge.array.core import write_core
from winoforge.links.array_shell import write_array_shell
from winoforge.links.identity import write_identity

TOP = "wf_array_ddr_top"


@pytest.fixture(scope="session")
def compiled(tmp_path_factory):
    """The smallest array in its shell, compiled once: for cocotb, and as a `simulated.Card`."""
    if not shutil.which("verilator"):
        pytest.skip("needs Verilator")
    folder = tmp_path_factory.mktemp("array")
    write_core(SHAPE, folder)
    write_array_shell(folder, SHAPE)
    write_identity(folder / "identity.mem", IDENTITY)
    ports = folder / "ports.vlt"
    ports.write_text(f'`verilator_config\npublic_flat_rw -module "{TOP}" -var "*"\n')
    (folder / "Vboard.h").write_text('#include "Vtop.h"\nusing Vboard = Vtop;\n')
    # Verilator's own library compiles in half the time as one file.
    parts = [*(f"verilated{part}.cpp" for part in ("", "_dpi", "_vpi", "_threads")), "card.cpp"]
    (folder / "rest.cpp").write_text("".join(f'#include "{part}"\n' for part in parts))
    options = ["--assert", "-Wall", "--no-public-flat-rw", str(ports), str(folder / "rest.cpp")]
    options += ["-CFLAGS", f"-O0 -fPIC -I{BOARDS} -DARRAY -DBUS_BITS={8 * SHAPE.word_bytes}"]
    sources = dict.fromkeys([*listed(folder / "core.f"), *listed(folder / "shell.f")])
    runner = get_runner("verilator")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MAKEFLAGS", "OPT_FAST= VM_GLOBAL_FAST= VM_PARALLEL_BUILDS=0 CXX=g++ LINK=g++")
        runner.build(sources=list(sources), hdl_toplevel=TOP, build_dir=folder, build_args=options)
    link = ["g++", "-shared", "-Wl,-Bsymbolic", "-o", "board.so", "rest.o", "Vtop__ALL.a"]
    subprocess.run(link, cwd=folder, check=True)
    return SimpleNamespace(folder=folder, cocotb=runner, top=TOP, library=folder / "board.so")
