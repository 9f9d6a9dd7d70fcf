"""What the AXI shell's folder is made from. The build's graph reads this, so it stays light."""

from pathlib import Path

from winoforge.resources import RTL_SRC, TEMPLATES

# The core's folder has these too.
SHARED_KERNELS = ("wf_counter.sv", "wf_fifo.sv", "wf_ram.sv", "wf_rom.sv")
PACKAGE = "wf_shell_pkg.sv"
HEADER = "wf_registers.h"
TOPS = ("wf_shell_top.v", "wf_shell_ddr_top.v", "wf_shell_stream_top.v")
# An array's, and whether each watches a memory controller's calibration.
ARRAY_TOPS = {"wf_array_top": False, "wf_array_ddr_top": True}
_COMMON = (PACKAGE, HEADER, "parts.v")


def shell_sources() -> list[Path]:
    return [RTL_SRC / name for name in SHARED_KERNELS] + sorted(RTL_SRC.glob("shell/*.sv"))


def shell_templates() -> list[Path]:
    return [TEMPLATES / "shell" / f"{name}.j2" for name in (*_COMMON, *TOPS, "top.v")]


def array_shell_sources() -> list[Path]:
    shared = (RTL_SRC / "wf_rom.sv", RTL_SRC / "shell" / "wf_shell_registers.sv")
    return [*shared, *sorted(RTL_SRC.glob("array_shell/*.sv"))]


def array_shell_templates() -> list[Path]:
    return [TEMPLATES / "array_shell", *(TEMPLATES / "shell" / f"{name}.j2" for name in _COMMON)]
