"""What place and route found, as `build/<board>/bitstream.json` holds it for every board."""

from pathlib import Path
from typing import Literal

from winoforge.families.resources import Resources
from winoforge.frozen import Frozen


class Power(Frozen):
    """Vivado's model of the FPGA alone, at default switching rates. No meter was read."""

    basis: Literal["estimated"] = "estimated"
    total_w: float
    dynamic_w: float | None
    static_w: float | None
    junction_c: float | None
    confidence: str | None


class Bitstream(Frozen):
    """The resources are the whole design's, host link included."""

    version: Literal[1] = 1
    basis: Literal["counted"] = "counted"  # the clocks, the slack and the resources
    clock_mhz: float  # the core's, as built
    fmax_mhz: float  # the fastest core clock that this routing allows
    fmax_leaves_out: str | None = None  # the paths that the router did not time
    dsp: int
    lut: int
    ff: int
    bram: float  # in the family's own blocks
    uram: int = 0
    available: Resources | None = None  # on the device
    setup_slack_ns: float | None = None  # the worst of any clock
    hold_slack_ns: float | None = None
    # Estimated, from the plan's cycles an image.
    images_per_second: float | None = None
    images_per_second_per_watt: float | None = None
    power: Power | None = None

    @classmethod
    def load(cls, path: Path) -> "Bitstream":
        return cls.model_validate_json(path.read_bytes())

    def save(self, path: Path) -> None:
        path.write_text(self.model_dump_json(indent=2) + "\n", encoding="utf-8")
