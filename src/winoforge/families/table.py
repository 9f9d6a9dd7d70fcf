"""Every chip family, by the name that a board file gives it."""

from winoforge.families.family import Family
from winoforge.families.open_tools import OpenTools
from winoforge.table import Table

# Yosys counts each layer for the first of these that the project's boards have.
FAMILIES: Table[Family] = Table(
    "winoforge.families",
    {"xcup": "amd:XCUP", "xc7": "amd:XC7", "ecp5": "ecp5:ECP5", "gw2a": "gowin:GW2A"},
)
# Kept apart from the families, so that an edit to a router's arguments repeats no synthesis.
OPEN_TOOLS: Table[OpenTools] = Table(
    "winoforge.families", {"ecp5": "trellis:TRELLIS", "gw2a": "apicula:APICULA"}
)
