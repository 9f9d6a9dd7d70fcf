"""What the AXI shell's folder is made from. The build's graph reads this, so it stays light."""

from pathlib import Path

from winoforge.resources import RTL_SRC, TEMPLATES

# The core's folder has these too.
SHARED_KERNELS = ("wf_counter.sv", "wf_fifo.sv", "wf_ram.sv", "wf_rom.sv")
PACKAGE = "wf_shell_pkg.sv"
HEADER = "wf_registers.h"
TOPS = ("wf_shell_top.v", "wf_shell_ddr_top.v", "wf_shell_stream_top.v")


def shell_sources() -> list[Path]:
    return [RTL_SRC / name for name in SHARED_KERNELS] + sorted(RTL_SRC.glob("shell/*.sv"))


def shell_templates() -> list[Path]:
    return [TEMPLATES / "shell" / f"{name}.j2" for name in (PACKAGE, HEADER, *TOPS, "top.v")]
