"""The `vendor` section: how AMD's tools are found and run."""

from pydantic import PositiveFloat

from winoforge.frozen import Frozen


class VendorSettings(Frozen):
    # The programs, where they are not on PATH. `vitis_hls` names vitis-run or vitis_hls.
    vivado: str | None = None
    vitis_hls: str | None = None
    cosim: bool = False  # C/RTL co-simulation of each HLS layer
    cosim_minutes: PositiveFloat = 60  # after which a layer's co-simulation is stopped
    # Other forms of the C++, for when Vitis HLS's report falls short of the plan.
    narrow_roms: bool = False
    blocking_writes: bool = False
    ddr4: str | None = None  # the board's memory chips: on the KCU116, 062E or 075E

    @property
    def macros(self) -> list[str]:
        """That Vitis HLS is to define."""
        chosen = {"WF_NARROW_ROMS": self.narrow_roms, "WF_BLOCKING_WRITES": self.blocking_writes}
        return [macro for macro, wanted in chosen.items() if wanted]
