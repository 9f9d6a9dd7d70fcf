"""The `route:<board>` stage: links the parts' netlists, then places and routes them."""

import json
import math
import re
import shutil

from winoforge.errors import WinoforgeError
from winoforge.families.open_tools import OpenTools
from winoforge.families.resources import Resources
from winoforge.families.roms import list_roms, listed_roms
from winoforge.families.table import OPEN_TOOLS
from winoforge.flows.open.model import Route
from winoforge.flows.open.nextpnr import read_report
from winoforge.flows.open.run import compiling, run_open_tool
from winoforge.flows.open.synthesis import make_netlist, verilog_in
from winoforge.runner.job import Job

SEED = 1


def route(job: Job) -> None:
    with compiling(job, OPEN_TOOLS[job.params["family"]].programs):
        _route(job)


def _route(job: Job) -> None:
    board, clock_mhz, top = job.params["board"], job.params["clock_mhz"], job.inputs["top"]
    family = job.params["family"]
    tools = OPEN_TOOLS[family]
    parts = {module: job.inputs[f"netlist:{name}"] for name, module in job.params["parts"]}
    folders = [folder for role, folder in job.inputs.items() if not role.startswith("netlist:")]
    sources = [file for file in verilog_in(*folders) if file.stem not in parts]
    used = make_netlist(
        job,
        family,
        sources,
        "wf_board",
        listed_roms(top),
        job.work / "design.json",
        {module: folder / "netlist.json" for module, folder in parts.items()},
    )
    capacity = Resources(**job.params["capacity"])
    _check_fit(board, used, capacity)
    netlist = json.loads((job.work / "design.json").read_bytes())
    tools.check_netlist(netlist["modules"]["wf_board"]["cells"])

    job.progress(f"placing and routing {used.lut:,} LUTs")
    constraints = f"board{tools.constraints_suffix}"
    shutil.copyfile(top / constraints, job.work / constraints)
    arguments = [
        *tools.device_arguments(job.params["part"]),
        *tools.route_arguments(constraints, "design.config"),
        *("--json", "design.json", "--freq", str(clock_mhz)),
        *("--seed", str(SEED), "--report", "report.json"),
        "--timing-allow-fail",  # judged below, where the report can say what to change
    ]

    def attempt(placement: list[str]) -> tuple[Route, str | None]:
        log = run_open_tool(job, tools.programs.router, [*arguments, *placement], job.work)
        report = json.loads((job.work / "report.json").read_text())
        result = read_report(report, clock_mhz, tools.bels)
        return result, timing_fault(result, log, tools)

    for placement in tools.placements(clock_mhz, used.lut / capacity.lut):
        result, fault = attempt(placement)
        if not fault:
            break
        job.progress("timing is missed")
    else:
        raise WinoforgeError(f"{board}: {fault}")

    roms = [rom for folder in (*parts.values(), top) for rom in listed_roms(folder)]
    # Never keep what cannot be patched.
    tools.find_roms((job.work / "design.config").read_text(), roms)
    folder = job.output(f"build/{board}/route")
    folder.mkdir(exist_ok=True)
    shutil.move(job.work / "design.config", folder / "placeholders.config")
    (folder / "route.json").write_text(result.model_dump_json(indent=2) + "\n")
    list_roms(folder, roms)


def _check_fit(board: str, used: Resources, capacity: Resources) -> None:
    over = [
        f"{count:,.0f} {resource.upper()} of {getattr(capacity, resource):,.0f}"
        for resource, count in used
        if count > getattr(capacity, resource)
    ]
    if over:
        raise WinoforgeError(
            f"{board}: the synthesised design needs {' and '.join(over)}. "
            "Lower hardware.multipliers or quantize.bits, or use a smaller network."
        )


def timing_fault(result: Route, log: str, tools: OpenTools) -> str | None:
    """Judges all that --timing-allow-fail lets pass. Only `log` tells of some of it."""
    margin = tools.clock_margin
    advice = f"Lower hardware.clock_mhz to {math.floor(0.95 * result.fmax_mhz / margin)}."
    if result.setup_slack_ns < 0:
        path = result.critical_path
        return (
            f"timing is missed by {-result.setup_slack_ns:.2f} ns. The core runs at "
            f"{result.clock_mhz:g} MHz, and this routing allows {result.fmax_mhz:g}. The longest "
            f"path has {path.logic_ns:g} ns of logic and {path.routing_ns:g} of wire, through "
            f"{', '.join(path.signals[:4] or (path.start, path.end))}. {advice}"
        )
    if result.fmax_mhz < margin * result.clock_mhz:
        return (
            f"timing is too close. The core runs at {result.clock_mhz:g} MHz, and nextpnr "
            f"allows {result.fmax_mhz:g}, but on this chip it may be {margin - 1:.0%} too hopeful. "
            f"{advice}"
        )
    if missed := re.search(r"^Warning: (Max frequency for .*)", log, re.MULTILINE):
        return f"timing is missed. nextpnr says: {missed[1]}. Lower hardware.clock_mhz."
    if tools.trusts_hold_check and "Warning: Hold/min time violation" in log:
        return (
            "a hold time is missed, and the log shows where. Another hardware.clock_mhz gives "
            "another routing, which may meet it."
        )
    return None
