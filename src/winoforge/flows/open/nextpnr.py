"""nextpnr's report."""

from collections.abc import Mapping
from typing import Any

from winoforge.errors import WinoforgeError
from winoforge.families.resources import Resources
from winoforge.flows.open.model import CriticalPath, Route


def read_report(report: dict[str, Any], clock_mhz: float, bels: Mapping[str, str]) -> Route:
    """The core's clock is the one constrained nearest to `clock_mhz`: a PLL may not hit it."""
    clocks = report["fmax"]
    if not clocks:
        raise WinoforgeError("nextpnr timed no clock, so nothing shows that the design works.")
    core = min(clocks, key=lambda name: abs(clocks[name]["constraint"] - clock_mhz))
    if (timed := clocks[core]["constraint"]) < 0.995 * clock_mhz:
        raise WinoforgeError(
            f"nextpnr timed the design at {timed:g} MHz, but the core runs at {clock_mhz:g}. "
            "Check the clocks in the board's constraints."
        )
    slack = {name: 1e3 / c["constraint"] - 1e3 / c["achieved"] for name, c in clocks.items()}
    worst = min(slack, key=slack.__getitem__)
    used, available = (
        Resources(**{key: report["utilization"][bel][column] for key, bel in bels.items()})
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
