"""A serial board's clock: the PLL that makes it, and the port's rate at that clock."""

from collections.abc import Sequence

from winoforge.errors import WinoforgeError
from winoforge.frozen import Frozen

# Rates that an FT231X makes exactly, the fastest first.
BAUD_RATES = (3_000_000, 1_000_000, 500_000)
MIN_CYCLES_PER_BIT = 16


class Clock(Frozen):
    mhz: float
    reference_mhz: int  # the board's oscillator, on the pin clk_<this>mhz
    # The file in rtl_src/ that has `wf_pll`, with the ports reference, clk and locked. None if a
    # block design makes the clock.
    pll: str | None
    parameters: dict[str, int]  # of `wf_pll`
    max_baud: int = BAUD_RATES[0]

    @property
    def baud(self) -> int:
        most = min(self.max_baud, self.mhz * 1e6 / MIN_CYCLES_PER_BIT)
        return next(rate for rate in BAUD_RATES if rate <= most)

    @property
    def baud_step(self) -> int:
        """What the UART adds to a 16-bit phase on every cycle."""
        return round(65536 * self.baud / (self.mhz * 1e6))


def refusal(board: str, mhz: float, reference: int, possible: Sequence[float]) -> WinoforgeError:
    below = max((each for each in possible if each < mhz), default=None)
    above = min((each for each in possible if each > mhz), default=None)
    nearest = " or ".join(f"{round(each, 2):g}" for each in (below, above) if each)
    return WinoforgeError(
        f"hardware.clock_mhz: the PLL of {board} cannot make {mhz:g} MHz from its "
        f"{reference} MHz oscillator. Use {nearest}."
    )
