"""What a serial board's top is made from. The build's graph reads this, so it stays light."""

from pathlib import Path

from winoforge.links.clock import Clock
from winoforge.resources import RTL_SRC

ARRAY_TEMPLATE = "shell/wf_array_board.sv.j2"  # it extends that of a pipeline


def top_file(clock: Clock) -> str:
    """The whole design's top, or else the shell of a block design."""
    return "wf_board.sv" if clock.pll else "wf_serial_top.v"


def top_template(clock: Clock) -> str:
    return f"shell/{top_file(clock)}.j2"


def top_sources(clock: Clock) -> list[Path]:
    serial = [file for file in RTL_SRC.glob("ulx3s/*.sv") if file.stem != "wf_pll"]
    serial += [RTL_SRC / clock.pll] if clock.pll else []
    return [
        RTL_SRC / "wf_rom.sv",
        RTL_SRC / "shell" / "wf_repack.sv",
        RTL_SRC / "shell" / "wf_weights_check.sv",
        *sorted(serial, key=lambda file: file.name),
    ]


def array_top_sources(clock: Clock) -> list[Path]:
    """The FIFOs that they use are among the core's sources."""
    return [*top_sources(clock), *sorted(RTL_SRC.glob("sdram/*.sv"))]
