"""The GW2A's open tools: nextpnr's himbaechel, and Project Apicula's packer."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from winoforge.errors import WinoforgeError
from winoforge.families.open_tools import OpenTools, Programs, RomPlaces

if TYPE_CHECKING:
    from winoforge.families.roms import Rom

DEVICE = "GW2A-18C"  # the die, as both tools name it
_PART = re.compile(r"GW2AR?-LV18[A-Z]{2}\d+[A-Z]*C\d/I\d")


class Apicula(OpenTools):
    programs = Programs("nextpnr-himbaechel", "gowin_pack")
    packages = ("apycula",)
    constraints_suffix = ".cst"
    bitstream_suffix = ".fs"
    # nextpnr's figures for this family were about a fifth above Gowin's own (YosysHQ/nextpnr#1345).
    clock_margin = 1.2
    # Its hold check counts a block RAM's clock four times over (YosysHQ/nextpnr#1803).
    trusts_hold_check = False
    # The address has no timing in its model of a block RAM with two ports (YosysHQ/nextpnr#1786).
    fmax_leaves_out = (
        "hold times, the second address of two-port block RAMs, "
        "and paths through multipliers (each is between registers)"
    )

    @property
    def bels(self) -> Mapping[str, str]:
        return {"dsp": "MULT18X18", "lut": "LUT4", "ff": "DFF", "bram": "BSRAM"}

    def device_arguments(self, part: str) -> list[str]:
        if not _PART.fullmatch(part.upper()):
            raise WinoforgeError(
                f"part: {part} is no part number of a {DEVICE}. Write it in the board's file as on "
                "the chip, such as GW2AR-LV18QN88C8/I7."
            )
        return ["--device", part.upper(), "--vopt", f"family={DEVICE}"]

    def route_arguments(self, constraints: str, routed: str) -> list[str]:
        return ["--vopt", f"cst={constraints}", "--write", routed]

    def pack_arguments(self, part: str, routed: str, bitstream: str) -> list[str]:
        return ["--device", DEVICE, "--output", bitstream, routed]

    def find_roms(self, routed: str, roms: Iterable[Rom]) -> RomPlaces:
        from winoforge.families.apicula_roms import RomMap  # slow to import

        return RomMap(routed, roms)

    def check_netlist(self, cells: Mapping[str, Any]) -> None:
        """nextpnr passes any path through a multiplier, however long. So none may hold logic."""
        steady: set[int | str] = {"0", "1"}
        read_by_logic: set[int | str] = set()
        for cell in cells.values():
            register = cell["type"].startswith("DFF")
            for port, bits in cell["connections"].items():
                if cell["port_directions"][port] == "output":
                    if register or cell["type"] in ("GND", "VCC"):
                        steady.update(bits)
                elif not (register and port == "D"):
                    read_by_logic.update(bits)
        for name, cell in cells.items():
            if cell["type"].startswith("MULT"):
                wires = cell["connections"]
                before = not steady.issuperset([*wires["A"], *wires["B"]])
                if before or not read_by_logic.isdisjoint(wires["DOUT"]):
                    raise WinoforgeError(
                        f"The multiplier {name} has no register directly "
                        f"{'before' if before else 'after'} it. nextpnr does not time a path "
                        "through a multiplier, so nothing would show that the design works. If the "
                        "kernels are unchanged, this is a fault in winoforge."
                    )


APICULA = Apicula()
