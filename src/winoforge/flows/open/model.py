"""What the open flow writes beside its netlists."""

from pathlib import Path
from typing import Literal

from winoforge.families.resources import Resources
from winoforge.frozen import Frozen


class Synthesis(Frozen):
    """The cells of a layer or of an array after Yosys, as its synth.json holds them."""

    version: Literal[1] = 1
    basis: Literal["counted"] = "counted"
    family: str
    dsp: int
    lut: int
    ff: int
    bram: float  # in the family's own blocks

    @property
    def resources(self) -> Resources:
        return Resources(dsp=self.dsp, lut=self.lut, ff=self.ff, bram=self.bram)

    @classmethod
    def load(cls, path: Path) -> "Synthesis":
        return cls.model_validate_json(path.read_bytes())


class CriticalPath(Frozen):
    start: str
    end: str
    logic_ns: float
    routing_ns: float
    signals: tuple[str, ...]  # those on it that still have their names from the RTL


class Route(Frozen):
    """What nextpnr found, as `build/<board>/route/route.json` holds it."""

    version: Literal[1] = 1
    basis: Literal["counted"] = "counted"
    clock_mhz: float
    fmax_mhz: float
    setup_slack_ns: float  # the worst of any clock
    used: Resources
    available: Resources
    critical_path: CriticalPath

    @classmethod
    def load(cls, path: Path) -> "Route":
        return cls.model_validate_json(path.read_bytes())
