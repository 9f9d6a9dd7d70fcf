"""The `hardware` section."""

from typing import Annotated, Literal

from pydantic import Field, PositiveFloat, PositiveInt

from winoforge.frozen import Frozen

InitiationInterval = Annotated[int, Field(ge=1, le=4096)]
Megahertz = Annotated[float, Field(ge=10, le=500)]


class LayerSettings(Frozen):
    """What overrides the planner for one layer."""

    algorithm: str | None = None  # a kernel's name
    multipliers: PositiveInt | None = None
    ii: InitiationInterval | None = None


class HardwareSettings(Frozen):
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
