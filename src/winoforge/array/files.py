"""The array's packaged sources, and where a build keeps what it makes of them."""

from pathlib import Path

from winoforge.resources import RTL_SRC, TEMPLATES

FOLDER = RTL_SRC / "array"
PACKAGE_FILE = FOLDER / "wf_array_pkg.sv"
BENCH = FOLDER / "bench.cpp"
TEMPLATE = TEMPLATES / "array" / "wf_core.sv.j2"
_SHARED = ("wf_counter", "wf_fifo", "wf_ram", "wf_rotate", "wf_valid_delay")

LOGIC = Path("build/array.json")
COMPILED = Path("build/program.npz")


def core_files() -> list[Path]:
    return [*sorted(FOLDER.glob("*.sv")), *(RTL_SRC / f"{name}.sv" for name in _SHARED)]
