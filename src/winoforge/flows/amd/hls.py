"""Runs Vitis HLS on one layer, for one AMD part."""

import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from winoforge.errors import WinoforgeError
from winoforge.flows.amd.hls_layout import SCRIPT, ip_folder, result_file
from winoforge.flows.amd.hls_report import Loop, Synthesis, cosim_status, read_synthesis
from winoforge.flows.amd.uram import MACRO, uram_depth
from winoforge.flows.amd.workspace import workspace
from winoforge.frozen import Frozen
from winoforge.runner.job import Job
from winoforge.runner.tools import tail

PLANNED_II = 1  # of every loop: a layer's own II is already folded into its unroll factors
Cosim = Literal["passed", "not run", "timed out"]


class PartResult(Frozen):
    clock_mhz: float
    synthesis: Synthesis  # the top's, with the loops of every module
    achieved_ii: int | None  # the worst loop's; None if one is not pipelined, or none is reported
    cosim: Cosim
    warnings: tuple[str, ...]


class HlsResult(Frozen):
    """What hls.json holds. A part's own file has that part alone."""

    version: Literal[1] = 1
    id: str
    planned_ii: int = PLANNED_II
    parts: dict[str, PartResult]

    @classmethod
    def load(cls, path: Path) -> "HlsResult":
        return cls.model_validate_json(path.read_bytes())

    def save(self, path: Path) -> None:
        path.write_text(self.model_dump_json(indent=2) + "\n", encoding="utf-8")


def synthesise(job: Job) -> None:
    layer_id, part, mhz = (job.params[key] for key in ("id", "part", "clock_mhz"))
    with workspace(job, "Vitis HLS") as place:
        folder = shutil.copytree(job.inputs["sources"], place / "layer")
        result = _build(job, folder, f"wf_layer_{layer_id}", part, mhz)
        shutil.copytree(folder / "ip" / part, job.output(ip_folder(layer_id, part)))
    for warning in result.warnings:
        job.warn(f"{layer_id} on {part}: {warning}")
    HlsResult(id=layer_id, parts={part: result}).save(job.output(result_file(layer_id, part)))


def _build(job: Job, folder: Path, top: str, part: str, mhz: float) -> PartResult:
    classic = job.tool("vitis-hls").program.startswith("vitis_hls")
    arguments = ["-f", SCRIPT] if classic else ["--mode", "hls", "--tcl", SCRIPT]
    target = {"WF_PART": part, "WF_CLOCK_MHZ": f"{mhz:g}", MACRO: str(uram_depth(job) or 0)}
    job.progress(f"synthesising for {mhz:g} MHz")
    job.run("vitis-hls", arguments, folder, target | {"WF_STEPS": "export"})

    def failure(what: str) -> WinoforgeError:
        output = job.log.read_text("utf-8", errors="replace")
        return WinoforgeError(f"Vitis HLS {what} for {top}. Its last lines:\n{tail(output)}")

    def product(path: str) -> Path:
        if not (folder / path).is_file():
            raise failure(f"ended without writing {path}")
        return folder / path

    report = product(f"project/solution/syn/report/{top}_csynth.xml")
    product(f"ip/{part}/component.xml")

    modules = map(read_synthesis, sorted(report.parent.glob("*_csynth.xml")))
    loops = tuple(loop for module in modules for loop in module.loops)
    synthesis = read_synthesis(report).model_copy(update={"loops": loops})
    warnings = list(_shortfalls(synthesis))

    cosim: Cosim = "not run"
    if minutes := job.params["cosim_minutes"]:
        job.progress("co-simulating")
        tool, steps = job.tool("vitis-hls"), {"WF_STEPS": "cosim"}
        if tool.ends_within(60 * minutes, arguments, folder, target | steps, job.log):
            status = cosim_status(product(f"project/solution/sim/report/{top}_cosim.rpt"))
            if status != "Pass":
                raise failure(f"gave the co-simulation the status {status}")
            cosim = "passed"
        else:
            cosim = "timed out"
            warnings.append(
                f"the co-simulation was stopped after {minutes:g} minutes, so the IP is unchecked "
                "and may deadlock. Raise vendor.cosim_minutes, or set hardware.engine: rtl."
            )
    return PartResult(
        clock_mhz=mhz,
        synthesis=synthesis,
        achieved_ii=_worst_ii(loops),
        cosim=cosim,
        warnings=tuple(warnings),
    )


def _worst_ii(loops: tuple[Loop, ...]) -> int | None:
    intervals = [loop.ii for loop in loops if loop.ii]
    return max(intervals) if loops and len(intervals) == len(loops) else None


def _shortfalls(synthesis: Synthesis) -> Iterator[str]:
    advice = "The layer may be slow. Lower hardware.clock_mhz or set engine: rtl."
    for loop in synthesis.loops:
        if loop.ii is None:
            yield f"loop {loop.name} was not pipelined. {advice}"
        elif loop.ii > PLANNED_II and loop.name == "buffer":
            yield (
                f"loop buffer reached II {loop.ii}, not {PLANNED_II} as planned. {advice} In a "
                "network with no branches, try vendor.blocking_writes: true first."
            )
        elif loop.ii > PLANNED_II:
            yield f"loop {loop.name} reached II {loop.ii}, not {PLANNED_II} as planned. {advice}"
    if synthesis.estimated_ns > synthesis.target_ns:
        yield (
            f"the estimated clock period is {synthesis.estimated_ns:g} ns, above the "
            f"{synthesis.target_ns:g} ns asked for. Timing may fail in Vivado."
        )
