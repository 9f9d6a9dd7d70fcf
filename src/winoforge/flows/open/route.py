"""The `route:<board>` stage: links the layers' netlists, then places and routes them."""

import json
import math
import shutil

from winoforge.errors import WinoforgeError
from winoforge.families.resources import Resources
from winoforge.flows.open.model import Route
from winoforge.flows.open.nextpnr import read_report
from winoforge.flows.open.patch import RomMap
from winoforge.flows.open.roms import list_roms, listed_roms
from winoforge.flows.open.run import run_open_tool
from winoforge.flows.open.synthesis import ecp5_netlist, verilog_in
from winoforge.runner.job import Job

SEED = 1


def route(job: Job) -> None:
    board, clock_mhz, top = job.params["board"], job.params["clock_mhz"], job.inputs["top"]
    layers = {layer: job.inputs[f"netlist:{layer}"] for layer in job.params["layers"]}
    used = ecp5_netlist(
        job,
        [*verilog_in(job.inputs["core"]), *verilog_in(top)],
        "wf_board",
        listed_roms(top),
        job.work / "design.json",
        {f"wf_layer_{layer}": folder / "netlist.json" for layer, folder in layers.items()},
    )
    _check_fit(board, used, Resources(**job.params["capacity"]))

    job.progress(f"placing and routing {used.lut:,} LUTs")
    shutil.copyfile(top / "board.lpf", job.work / "board.lpf")
    arguments = [
        *job.params["device"],
        *("--json", "design.json", "--lpf", "board.lpf", "--freq", str(clock_mhz)),
        *("--seed", str(SEED), "--textcfg", "design.config", "--report", "report.json"),
        # The default placer leaves multipliers far from their registers, which costs 25% in clock.
        *("--placer", "static"),
        "--timing-allow-fail",  # judged below, where the report can say what to change
    ]
    run_open_tool(job, "nextpnr-ecp5", arguments, job.work)
    result = read_report(json.loads((job.work / "report.json").read_text()), clock_mhz)
    _check_timing(board, result)

    roms = [rom for folder in (*layers.values(), top) for rom in listed_roms(folder)]
    RomMap((job.work / "design.config").read_text(), roms)  # never keep what cannot be patched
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


def _check_timing(board: str, result: Route) -> None:
    if result.setup_slack_ns < 0:
        path = result.critical_path
        raise WinoforgeError(
            f"{board}: timing is missed by {-result.setup_slack_ns:.2f} ns. The core runs at "
            f"{result.clock_mhz:g} MHz, and this routing allows {result.fmax_mhz:g}. The longest "
            f"path has {path.logic_ns:g} ns of logic and {path.routing_ns:g} of wire, through "
            f"{', '.join(path.signals[:4] or (path.start, path.end))}. "
            f"Lower hardware.clock_mhz to {math.floor(0.95 * result.fmax_mhz)}."
        )
