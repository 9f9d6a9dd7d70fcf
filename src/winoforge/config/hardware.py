"""The `hardware` section."""

import re
from typing import Annotated, Literal

from pydantic import Field, PositiveFloat, PositiveInt, field_validator

from winoforge.frozen import Frozen

InitiationInterval = Annotated[int, Field(ge=1, le=4096)]
Megahertz = Annotated[float, Field(ge=10, le=500)]
Architecture = Literal["pipeline", "array"]


class LayerSettings(Frozen):
    """What overrides the planner for one layer."""

    algorithm: str | None = None  # a kernel's name
    multipliers: PositiveInt | None = None
    ii: InitiationInterval | None = None


class HardwareSettings(Frozen):
    architecture: Architecture | None = None  # left out: a pipeline if one fits, or else the array
    multipliers: PositiveInt | Literal["max"] | None = None
    goal: Literal["throughput", "latency"] = "throughput"
    images_per_second: PositiveFloat | None = None
    algorithm: str = "auto"  # or the name of a kernel for convolutions
    # A number is a fixed II for every layer that multiplies.
    schedule: Literal["balanced", "suitability"] | InitiationInterval = "balanced"
    layers: dict[str, LayerSettings] = Field(default_factory=dict)
    # One clock for every board, or a clock by board name. Left out: each board's own default.
    clock_mhz: Megahertz | dict[str, Megahertz] | None = None
    engine: Literal["hls", "rtl"] = "hls"
    weights: Literal["fixed", "loadable"] = "fixed"  # loadable: the host writes them at start-up
    name: str = "wf"  # starts every module and file of the exported IP

    @field_validator("name")
    @classmethod
    def _is_an_identifier(cls, name: str) -> str:
        if len(name) > 32 or not re.fullmatch(r"[A-Za-z][A-Za-z0-9]*(_[A-Za-z0-9]+)*", name):
            raise ValueError(
                "starts the IP's modules, so it must be a letter and then up to 31 letters, "
                "digits and single '_' between them, such as front_camera"
            )
        return name
