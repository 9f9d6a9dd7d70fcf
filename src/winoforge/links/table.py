"""Every link, by the name that a board file gives it."""

from winoforge.config.board import Board
from winoforge.links.link import Link
from winoforge.table import Table

LINKS: Table[Link] = Table(
    "winoforge.links", {"xdma": "xdma:XDMA", "uart": "uart:UART", "zynq": "zynq:ZYNQ"}
)


def link_of(board: Board, array: bool) -> Link | None:
    link = LINKS[board.link]
    return link.for_array(board) if array else link
