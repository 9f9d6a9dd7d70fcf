"""What the IP's folder is made from. The build's graph reads this, so it stays light."""

from pathlib import Path

from winoforge.resources import RTL_SRC, TEMPLATES, VIVADO_TCL

FOLDER = Path("build/ip")
PACKETS = (RTL_SRC / "ip/wf_packets.sv", RTL_SRC / "wf_counter.sv")
WEIGHTS_CHECK = RTL_SRC / "shell/wf_weights_check.sv"
PACKAGING = VIVADO_TCL / "package.tcl"
SOURCES = (*PACKETS, WEIGHTS_CHECK, PACKAGING, TEMPLATES / "ip")
