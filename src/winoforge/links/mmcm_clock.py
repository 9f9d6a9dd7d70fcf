"""A 7-series serial board's clock. Vivado works out the dividers, from a 100 MHz oscillator."""

from winoforge.links.clock import Clock

REFERENCE_MHZ = 100


def clock_for(board: str, mhz: float) -> Clock:
    """The MMCM's fractional dividers come far nearer to any rate than a serial port needs."""
    return Clock(mhz=mhz, reference_mhz=REFERENCE_MHZ, pll=None, parameters={})
