"""The clocks that an ECP5's PLL can make from 25 MHz."""

from functools import cache
from typing import NamedTuple

from winoforge.links.clock import Clock, refusal

REFERENCE_MHZ = 25
INPUT_DIVIDERS = (1, 2)  # more would take the phase detector below its 10 MHz
VCO_MHZ = (400, 800)
MAX_DIVIDER = 128
MAX_MHZ = 400
TOLERANCE_MHZ = 0.05  # so that 83.3 means 83 1/3


class _Setting(NamedTuple):
    input_divider: int
    feedback_divider: int
    output_divider: int

    @property
    def vco_mhz(self) -> float:
        return REFERENCE_MHZ * self.feedback_divider / self.input_divider

    @property
    def mhz(self) -> float:
        return self.vco_mhz / self.output_divider


@cache
def clock_for(board: str, mhz: float) -> Clock:
    """Of the settings that give `mhz`, the one with the VCO nearest the middle of its range."""
    low, high = VCO_MHZ
    clocks = {
        (divider, feedback, output): REFERENCE_MHZ * feedback / divider / output
        for divider in INPUT_DIVIDERS
        for feedback in range(low * divider // REFERENCE_MHZ, high * divider // REFERENCE_MHZ + 1)
        for output in range(high // MAX_MHZ, MAX_DIVIDER + 1)
    }
    near = [_Setting(*each) for each, made in clocks.items() if abs(made - mhz) <= TOLERANCE_MHZ]
    if not near:
        raise refusal(board, mhz, REFERENCE_MHZ, list(clocks.values()))
    best = min(
        near,
        key=lambda c: (
            round(abs(c.mhz - mhz), 6),
            c.input_divider,
            abs(2 * c.vco_mhz - low - high),
        ),
    )
    return Clock(
        mhz=best.mhz,
        reference_mhz=REFERENCE_MHZ,
        pll="ulx3s/wf_pll.sv",
        parameters={
            "INPUT_DIVIDER": best.input_divider,
            "FEEDBACK_DIVIDER": best.feedback_divider,
            "OUTPUT_DIVIDER": best.output_divider,
        },
    )
