"""The clocks that a GW2A's PLL can make from 27 MHz. The limits are those of the speed grade C8."""

from functools import cache

from winoforge.links.clock import Clock, refusal

REFERENCE_MHZ = 27
LEAST_COMPARED_MHZ = 3  # at the phase detector
VCO_MHZ = (500, 1250)
MAX_DIVIDER = 64
OUTPUT_DIVIDERS = (2, 4, 8, 16, 32, 48, 64, 80, 96, 112, 128)
TOLERANCE_MHZ = 0.05


@cache
def clock_for(board: str, mhz: float) -> Clock:
    """Of the settings that give `mhz`, the one that divides the oscillator least."""
    reference, (low, high) = REFERENCE_MHZ, VCO_MHZ
    settings = [
        (reference * feedback / divider, divider, feedback, output)
        for divider in range(1, min(reference // LEAST_COMPARED_MHZ, MAX_DIVIDER) + 1)
        for feedback in range(1, MAX_DIVIDER + 1)
        for output in OUTPUT_DIVIDERS
        if low < reference * feedback * output / divider < high
    ]
    made, divider, feedback, output = min(settings, key=lambda each: round(abs(each[0] - mhz), 6))
    if abs(made - mhz) > TOLERANCE_MHZ:
        raise refusal(board, mhz, reference, [each[0] for each in settings])
    return Clock(
        mhz=made,
        reference_mhz=reference,
        pll="gowin/wf_pll.sv",
        parameters={
            "INPUT_DIVIDER": divider,
            "FEEDBACK_DIVIDER": feedback,
            "OUTPUT_DIVIDER": output,
        },
    )
