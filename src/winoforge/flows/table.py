"""Every flow, by the name that a board file gives it."""

from winoforge.flows.flow import Flow
from winoforge.table import Table

FLOWS: Table[Flow] = Table(
    "winoforge.flows", {"nextpnr": "open.flow:NEXTPNR", "vivado": "amd.flow:VIVADO"}
)
