"""What the IP's folder is made from. The build's graph reads this, so it stays light."""

from pathlib import Path

from winoforge.resources import RTL_SRC, TEMPLATES, VIVADO_TCL

FOLDER = Path("build/ip")
PACKETS = (RTL_SRC / "ip/wf_packets.sv", RTL_SRC / "wf_counter.sv")
PACKAGING = VIVADO_TCL / "package.tcl"
SOURCES = (*PACKETS, PACKAGING, TEMPLATES / "ip")
