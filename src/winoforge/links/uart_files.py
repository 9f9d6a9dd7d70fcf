"""What a serial board's top is made from. The build's graph reads this, so it stays light."""

from pathlib import Path

from winoforge.links.clock import Clock
from winoforge.resources import RTL_SRC

TEMPLATE = "shell/wf_board.sv.j2"


def top_sources(clock: Clock) -> list[Path]:
    serial = [file for file in RTL_SRC.glob("ulx3s/*.sv") if file.stem != "wf_pll"]
    return [
        RTL_SRC / "wf_rom.sv",
        RTL_SRC / "shell" / "wf_repack.sv",
        *sorted([*serial, RTL_SRC / clock.pll], key=lambda file: file.name),
    ]
