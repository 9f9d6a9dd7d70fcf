"""A serial board's clock: the PLL that makes it, and the port's rate at that clock."""

from winoforge.frozen import Frozen

# Rates that an FT231X makes exactly, the fastest first.
BAUD_RATES = (3_000_000, 1_000_000, 500_000)
MIN_CYCLES_PER_BIT = 16


class Clock(Frozen):
    mhz: float
    reference_mhz: int  # the board's oscillator, on the pin clk_<this>mhz
    pll: str  # the file in rtl_src/ that has `wf_pll`, with the ports reference, clk and locked
    parameters: dict[str, int]  # of `wf_pll`

    @property
    def baud(self) -> int:
        return next(rate for rate in BAUD_RATES if self.mhz * 1e6 >= rate * MIN_CYCLES_PER_BIT)

    @property
    def baud_step(self) -> int:
        """What the UART adds to a 16-bit phase on every cycle."""
        return round(65536 * self.baud / (self.mhz * 1e6))
