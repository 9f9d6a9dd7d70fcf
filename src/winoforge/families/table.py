"""Every chip family, by the name that a board file gives it."""

from winoforge.families.family import Family
from winoforge.table import Table

FAMILIES: Table[Family] = Table(
    "winoforge.families", {"xcup": "amd:XCUP", "xc7": "amd:XC7", "ecp5": "ecp5:ECP5"}
)
