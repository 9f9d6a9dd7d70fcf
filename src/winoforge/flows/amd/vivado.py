"""Runs Vivado on a copy of the board's folder, and keeps its products if they can be trusted."""

import re
import shutil
from pathlib import Path

from winoforge.errors import WinoforgeError
from winoforge.families.resources import Resources
from winoforge.flows.amd.capacity import check_capacity
from winoforge.flows.amd.digest import digest
from winoforge.flows.amd.hls import HlsResult
from winoforge.flows.amd.vivado_layout import vivado_inputs
from winoforge.flows.amd.vivado_report import (
    Clock,
    Timing,
    read_power,
    read_timing,
    read_utilization,
)
from winoforge.flows.amd.workspace import is_plain, workspace
from winoforge.flows.bitstream import Bitstream
from winoforge.pipeline.layout import Pipeline
from winoforge.runner.job import Job
from winoforge.runner.tools import tail

REPORTS = [f"reports/{name}.rpt" for name in ("utilization", "timing", "power")]
REVISION = re.compile(rb"(?<=<xilinx:coreRevision>)\d+")
MAX_REVISION = 2**31 - 1


def bitstream(job: Job) -> None:
    board = job.params["board"]
    # An array's bitstream serves any network, so it has no rate of its own.
    pipeline = Pipeline.load(job.inputs["pipeline"]) if "pipeline" in job.inputs else None
    hls_layers = []
    if pipeline and job.params["engine"] == "hls":
        hls_layers = [each.id for each in pipeline.designs]
        results = [HlsResult.load(job.inputs[f"hls:{layer_id}"]) for layer_id in hls_layers]
        used = [result.parts[job.params["part"]].synthesis.used for result in results]
        capacity, reserved = (Resources(**job.params[key]) for key in ("capacity", "reserved"))
        check_capacity(board, capacity, reserved, used, pipeline.multipliers)

    with workspace(job, "Vivado") as place:
        folder = place / "design"
        for name in vivado_inputs(job.params["engine"]):
            _copy(job.inputs[name], folder / name)
        stamped = [_copy_ip(job.inputs[f"ip:{id_}"], folder / "ip" / id_) for id_ in hls_layers]
        try:
            result = _run(job, pipeline, folder, _cache_options(job, all(stamped)))
        except WinoforgeError as error:
            raise WinoforgeError(f"{error}{_keep_reports(job, folder)}") from error
        for name in job.params["products"]:
            _copy(folder / name, job.output(Path("build", board, name)))
    result.save(job.output(Path("build", board, "bitstream.json")))


def _run(job: Job, pipeline: Pipeline | None, folder: Path, options: list[str]) -> Bitstream:
    job.progress("Vivado is running, which can take an hour")
    arguments = ["-mode", "batch", "-nojournal", "-notrace", "-source", "build.tcl"]
    output = job.run("vivado", [*arguments, "-tclargs", "jobs", job.threads, *options], folder)
    try:
        for name in [*job.params["products"], *REPORTS]:
            if not _has_content(folder / name):
                raise WinoforgeError(f"Vivado ended without writing {name}.")
        return _figures(
            folder, job.params["clock_mhz"], pipeline.cycles_per_image if pipeline else None
        )
    except WinoforgeError as error:
        raise WinoforgeError(f"{error} Its last lines:\n{tail(output)}") from error


def _copy_ip(source: Path, target: Path) -> bool:
    """Gives the copy a revision that follows from its contents. False if it has none to replace.

    Vitis HLS's own revision is the minute of the export, which two versions of a layer can share.
    """
    shutil.copytree(source, target)
    files = [file for file in source.rglob("*") if file.is_file()]
    revision = int(digest(files), 16) % MAX_REVISION + 1
    component = target / "component.xml"
    text, count = REVISION.subn(b"%d" % revision, component.read_bytes())
    component.write_bytes(text)
    return count == 1


def _cache_options(job: Job, revisions_are_unique: bool) -> list[str]:
    cache = job.scratch_cache("vivado-ip")
    if not revisions_are_unique:
        job.warn("An HLS IP has no revision, so Vivado's IP cache was not used.")
    elif not is_plain(cache):
        job.warn(
            "Vivado cannot use the cache's path, so it synthesised every cell. Set WINOFORGE_CACHE "
            "to a folder whose path has only letters, digits, '_', '-' and '.'."
        )
    else:
        return ["cache", str(cache.resolve())]
    return []


def _figures(folder: Path, requested_mhz: float, cycles_per_image: int | None) -> Bitstream:
    utilization_file, timing_file, power_file = (folder / name for name in REPORTS)
    timing = read_timing(timing_file)
    worst_slack = _require_timing_met(timing)
    utilization, power = read_utilization(utilization_file), read_power(power_file)
    used, available = utilization.used, utilization.available

    clock = _core_clock(timing) or Clock(1000 / requested_mhz, requested_mhz, None)
    # The design's worst slack is no better than the core's, so it errs towards a lower fmax.
    slack = worst_slack if clock.setup_slack_ns is None else clock.setup_slack_ns
    images_per_second = clock.mhz * 1e6 / cycles_per_image if cycles_per_image else None
    return Bitstream(
        clock_mhz=clock.mhz,
        fmax_mhz=round(1000 / (clock.period_ns - slack), 2),
        dsp=int(used["dsp"]),
        lut=int(used["lut"]),
        ff=int(used["ff"]),
        bram=used["bram"],
        uram=int(used.get("uram", 0)),
        available=Resources.model_validate({key: available[key] for key in Resources.model_fields}),
        setup_slack_ns=timing.wns,
        hold_slack_ns=timing.whs,
        images_per_second=images_per_second,
        images_per_second_per_watt=images_per_second and images_per_second / power.total_w,
        power=power,
    )


def _require_timing_met(timing: Timing) -> float:
    """Returns the worst setup slack. The report's own verdict is not enough."""
    if timing.wns is None or timing.whs is None:
        raise WinoforgeError(
            "Vivado's slack is NA: no path was timed, so nothing is known to work."
        )
    for kind, slack in (("setup", timing.wns), ("hold", timing.whs), ("pulse width", timing.wpws)):
        if slack is not None and slack < 0:
            raise WinoforgeError(
                f"Vivado did not meet timing: the {kind} slack is {slack} ns. "
                "If the paths are the core's, lower hardware.clock_mhz."
            )
    if not timing.says_met:
        raise WinoforgeError("Vivado's timing report does not say that the constraints are met.")
    return timing.wns


def _core_clock(timing: Timing) -> Clock | None:
    """Vivado names a generated clock after the pin and the cell that it comes from."""
    clocks = timing.clocks.items()
    return next((c for name, c in clocks if re.match(r"clk_out1_.*core_clock", name)), None)


def _keep_reports(job: Job, folder: Path) -> str:
    """A failed job's scratch folder stays, but a temporary workspace does not."""
    if not (folder / "reports").is_dir():
        return ""
    return f"\nVivado's reports are in {shutil.copytree(folder / 'reports', job.work / 'reports')}"


def _has_content(path: Path) -> bool:
    return any(path.iterdir()) if path.is_dir() else path.is_file() and path.stat().st_size > 0


def _copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    if source.is_dir():
        shutil.copytree(source, target)
    else:
        shutil.copyfile(source, target)
