"""nextpnr's arguments and its report."""

import re
from typing import Any

from winoforge.errors import WinoforgeError
from winoforge.families.resources import Resources
from winoforge.flows.open.model import CriticalPath, Route

_PART = re.compile(r"LFE5(U|UM|UM5G)-(12|25|45|85)F-([678])(BG|MG|TG)(\d+)[CI]?")
_PACKAGES = {"BG": "CABGA", "MG": "CSFBGA", "TG": "TQFP"}
_BELS = {"dsp": "MULT18X18D", "lut": "TRELLIS_COMB", "ff": "TRELLIS_FF", "bram": "DP16KD"}


def device_arguments(part: str) -> list[str]:
    match = _PART.fullmatch(part.upper())
    if match is None:
        raise WinoforgeError(
            f"part: {part} is no ECP5 part number. Write it in the board's file as on the chip, "
            "such as LFE5U-85F-6BG381C."
        )
    series, size, speed, package, pins = match.groups()
    device = f"--{size}k" if series == "U" else f"--{series.lower()}-{size}k"
    return [device, "--package", _PACKAGES[package] + pins, "--speed", speed]


def read_report(report: dict[str, Any], clock_mhz: float) -> Route:
    """The core's clock is the one constrained nearest to `clock_mhz`: a PLL may not hit it."""
    clocks = report["fmax"]
    if not clocks:
        raise WinoforgeError("nextpnr timed no clock, so nothing shows that the design works.")
    core = min(clocks, key=lambda name: abs(clocks[name]["constraint"] - clock_mhz))
    slack = {name: 1e3 / c["constraint"] - 1e3 / c["achieved"] for name, c in clocks.items()}
    worst = min(slack, key=slack.__getitem__)
    used, available = (
        Resources(**{key: report["utilization"][bel][column] for key, bel in _BELS.items()})
        for column in ("used", "available")
    )
    return Route(
        clock_mhz=round(clocks[core]["constraint"], 2),
        fmax_mhz=round(clocks[core]["achieved"], 2),
        setup_slack_ns=slack[worst],
        used=used,
        available=available,
        critical_path=_critical_path(report, worst),
    )


def _critical_path(report: dict[str, Any], clock: str) -> CriticalPath:
    paths = [
        entry["path"]
        for entry in report["critical_paths"]
        if entry["from"].partition(" ")[2] == entry["to"].partition(" ")[2] == clock
    ]
    steps = max(paths, key=lambda path: sum(step["delay"] for step in path))
    routing = sum(step["delay"] for step in steps if step["type"] == "routing")
    nets = [step["net"] for step in steps if "net" in step]
    return CriticalPath(
        start=steps[0]["to"]["cell"],
        end=steps[-1]["to"]["cell"],
        logic_ns=round(sum(step["delay"] for step in steps) - routing, 2),
        routing_ns=round(routing, 2),
        signals=tuple(dict.fromkeys(net for net in nets if "$" not in net)),
    )
