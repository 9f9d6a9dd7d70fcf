"""The ECP5's open tools: nextpnr-ecp5, and Project Trellis's packer."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from winoforge.errors import WinoforgeError
from winoforge.families.open_tools import OpenTools, Programs, RomPlaces

if TYPE_CHECKING:
    from winoforge.families.roms import Rom

_PART = re.compile(r"LFE5(U|UM|UM5G)-(12|25|45|85)F-([678])(BG|MG|TG)(\d+)[CI]?")
_PACKAGES = {"BG": "CABGA", "MG": "CSFBGA", "TG": "TQFP"}
EASY_MHZ, EASY_SHARE = 50, 0.1


class Trellis(OpenTools):
    programs = Programs("nextpnr-ecp5", "ecppack", "ecpunpack")
    constraints_suffix = ".lpf"

    @property
    def bels(self) -> Mapping[str, str]:
        return {"dsp": "MULT18X18D", "lut": "TRELLIS_COMB", "ff": "TRELLIS_FF", "bram": "DP16KD"}

    def device_arguments(self, part: str) -> list[str]:
        match = _PART.fullmatch(part.upper())
        if match is None:
            raise WinoforgeError(
                f"part: {part} is no ECP5 part number. Write it in the board's file as on the "
                "chip, such as LFE5U-85F-6BG381C."
            )
        series, size, speed, package, pins = match.groups()
        device = f"--{size}k" if series == "U" else f"--{series.lower()}-{size}k"
        return [device, "--package", _PACKAGES[package] + pins, "--speed", speed]

    def route_arguments(self, constraints: str, routed: str) -> list[str]:
        return ["--lpf", constraints, "--textcfg", routed]

    def placements(self, clock_mhz: float, share_of_luts: float) -> list[list[str]]:
        """`heap` leaves multipliers far from their registers, which costs 25% in clock. But the
        time of `static` goes by the chip's size, and is minutes even for a small design."""
        quick = ["--placer", "heap", "--placer-heap-alpha", "0.3", "--no-tmdriv"]
        easy = clock_mhz <= EASY_MHZ and share_of_luts <= EASY_SHARE
        return [*[quick] * easy, ["--placer", "static"]]

    def pack_arguments(self, part: str, routed: str, bitstream: str) -> list[str]:
        return [routed, bitstream]

    def unpack_arguments(self, part: str, bitstream: str, unpacked: str) -> list[str]:
        return [bitstream, unpacked]

    def find_roms(self, routed: str, roms: Iterable[Rom]) -> RomPlaces:
        from winoforge.families.trellis_roms import RomMap  # slow to import

        return RomMap(routed, roms)


TRELLIS = Trellis()
