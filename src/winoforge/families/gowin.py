"""Gowin's GW2A."""

from winoforge.families.ecp5 import Ecp5
from winoforge.families.family import Cells

_FLIP_FLOPS = [f"DFF{kind}{enable}" for kind in ("", "R", "S") for enable in ("", "E")]


class Gw2a(Ecp5):
    """Its LUTs, multipliers and memories have the ECP5's shapes, and its ROMs are patched alike."""

    title = "Gowin GW2A"
    yosys_script = "openflow/gw2a.ys.j2"
    cells = Cells(
        dsp={"MULT18X18": 1},
        # A memory is four LUTs, and two more for its write port.
        lut={"LUT1": 1, "LUT2": 1, "LUT3": 1, "LUT4": 1, "ALU": 1}
        | {"RAM16SDP1": 6, "RAM16SDP2": 6, "RAM16SDP4": 6},
        ff=dict.fromkeys(_FLIP_FLOPS, 1),
        bram=dict.fromkeys(("SP", "SPX9", "SDPB", "SDPX9B", "DPB", "DPX9B"), 1),
        free=("IBUF", "OBUF", "rPLL", "GND", "VCC"),
    )


GW2A = Gw2a()
