"""Stops a design that Vitis HLS found too large, before Vivado spends an hour on it."""

from collections.abc import Sequence

from winoforge.errors import WinoforgeError
from winoforge.families.resources import Resources
from winoforge.flows.amd.hls_report import HlsResources


def check_capacity(
    board: str,
    capacity: Resources,
    reserved: Resources,
    layers: Sequence[HlsResources],
    multipliers: int,
) -> None:
    """`multipliers` is the plan's count, from which a smaller budget is worked out."""
    # Vitis HLS tends to overstate logic, which is therefore held only to the whole device.
    demands = {
        "DSPs": (sum(layer.dsp for layer in layers), capacity.dsp - reserved.dsp),
        "block RAMs": (sum(layer.bram_18k for layer in layers) / 2, capacity.bram - reserved.bram),
        "LUTs": (sum(layer.lut for layer in layers), capacity.lut),
        "flip-flops": (sum(layer.ff for layer in layers), capacity.ff),
    }
    excess = {name: (used, room) for name, (used, room) in demands.items() if used > room}
    if not excess:
        return
    needs = " and ".join(
        f"{used:,.0f} {name} where there is room for {room:,.0f}"
        for name, (used, room) in excess.items()
    )
    budget = int(min(multipliers * room / used for used, room in excess.values()))
    fix = "Use a smaller network, or a larger board."
    if budget > 0:
        fix = (
            f"In proportion, hardware.multipliers: {budget} would fit (the plan has {multipliers})."
        )
    if budget > 0 and "block RAMs" in excess:
        fix += (
            " The weights' share of the block RAM shrinks only with the network or quantize.bits."
        )
    raise WinoforgeError(
        f"The design does not fit {board}, so Vivado was not started. "
        f"Vitis HLS estimates {needs}. {fix}"
    )
