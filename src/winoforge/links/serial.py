"""The sections `serial` and `sdram` of a board's file. The first's defaults are the ULX3S's."""

from typing import Annotated, Literal

from pydantic import Field, field_validator

from winoforge.frozen import Frozen

# By their names in LiteDRAM. Each is 16 bits wide, with four banks of 8,192 rows.
SDRAM_MEGABYTES = {
    "MT48LC16M16": 32,
    "IS42S16160": 32,
    "AS4C16M16": 32,
    "W9825G6KH6": 32,
    "IS42S16320": 64,
    "AS4C32M16": 64,
}


class Serial(Frozen):
    leds: Annotated[int, Field(ge=1, le=8)] = 8
    leds_lit_low: bool = False
    reset_button: Literal["high", "low", "none"] = "high"  # its level while it is pressed
    max_baud: Literal[3_000_000, 1_000_000, 500_000] = 3_000_000
    find_port: bool = True  # whether the host looks for a ULX3S's adapter, if it is given no port


class Sdram(Frozen):
    chip: str

    @field_validator("chip")
    @classmethod
    def _is_listed(cls, chip: str) -> str:
        if chip not in SDRAM_MEGABYTES:
            raise ValueError(f"there is no chip '{chip}'. Use one of {', '.join(SDRAM_MEGABYTES)}")
        return chip


class Sections(Frozen):
    serial: Serial = Field(default_factory=Serial)
    sdram: Sdram | None = None  # an array needs it
