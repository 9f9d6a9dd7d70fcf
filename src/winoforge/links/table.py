"""Every link, by the name that a board file gives it."""

from winoforge.links.link import Link
from winoforge.table import Table

LINKS: Table[Link] = Table(
    "winoforge.links", {"xdma": "xdma:XDMA", "uart": "uart:UART", "zynq": "zynq:ZYNQ"}
)
