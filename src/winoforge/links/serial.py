"""The section `serial` of a board's file. Its defaults are the ULX3S's."""

from typing import Annotated, Literal

from pydantic import Field

from winoforge.frozen import Frozen


class Serial(Frozen):
    leds: Annotated[int, Field(ge=1, le=8)] = 8
    leds_lit_low: bool = False
    reset_button: Literal["high", "low", "none"] = "high"  # its level while it is pressed
    max_baud: Literal[3_000_000, 1_000_000, 500_000] = 3_000_000
    find_port: bool = True  # whether the host looks for a ULX3S's adapter, if it is given no port


class Sections(Frozen):
    serial: Serial = Field(default_factory=Serial)
