"""Runs Vitis HLS on one layer, for each AMD part in the project."""

import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from winoforge.errors import WinoforgeError
from winoforge.flows.amd.hls_layout import SCRIPT, ip_folder
from winoforge.flows.amd.hls_report import Loop, Synthesis, cosim_status, read_synthesis
from winoforge.flows.amd.workspace import workspace
from winoforge.frozen import Frozen
from winoforge.runner.job import Job
from winoforge.runner.tools import tail

PLANNED_II = 1  # of every loop: a layer's own II is already folded into its unroll factors


class PartResult(Frozen):
    clock_mhz: float
    synthesis: Synthesis  # the top's, with the loops of every module
    achieved_ii: int | None  # the worst loop's; None if one is not pipelined, or none is reported
    cosim: Literal["passed", "not run"]
    warnings: tuple[str, ...]


class HlsResult(Frozen):
    """What hls.json holds."""

    version: Literal[1] = 1
    id: str
    planned_ii: int = PLANNED_II
    parts: dict[str, PartResult]

    @classmethod
    def load(cls, path: Path) -> "HlsResult":
        return cls.model_validate_json(path.read_bytes())


def synthesise(job: Job) -> None:
    layer_id, clocks = job.params["id"], job.params["clocks"]
    if not clocks:
        raise WinoforgeError(
            "boards: Vitis HLS builds for an AMD part, but no AMD board is listed. "
            "Add one, such as kcu116."
        )
    parts = {}
    with workspace(job, "Vitis HLS") as place:
        for number, (part, mhz) in enumerate(clocks.items()):
            job.progress(f"{part} at {mhz:g} MHz")
            folder = place / f"part{number}"
            shutil.copytree(job.inputs["sources"], folder)
            parts[part] = _build(job, folder, f"wf_layer_{layer_id}", part, mhz)
            shutil.copytree(folder / "ip" / part, job.output(ip_folder(layer_id, part)))
            for warning in parts[part].warnings:
                job.warn(f"{layer_id} on {part}: {warning}")
    result = HlsResult(id=layer_id, parts=parts)
    job.output(f"build/layers/{layer_id}/hls.json").write_text(
        result.model_dump_json(indent=2) + "\n", encoding="utf-8"
    )


def _build(job: Job, folder: Path, top: str, part: str, mhz: float) -> PartResult:
    classic = job.tool("vitis-hls").program.startswith("vitis_hls")
    arguments = ["-f", SCRIPT] if classic else ["--mode", "hls", "--tcl", SCRIPT]
    output = job.run("vitis-hls", arguments, folder, {"WF_PART": part, "WF_CLOCK_MHZ": f"{mhz:g}"})

    def failure(what: str) -> WinoforgeError:
        return WinoforgeError(f"Vitis HLS {what} for {top}. Its last lines:\n{tail(output)}")

    def product(path: str) -> Path:
        if not (folder / path).is_file():
            raise failure(f"ended without writing {path}")
        return folder / path

    report = product(f"project/solution/syn/report/{top}_csynth.xml")
    cosim = (folder / "testbench.cpp").exists()
    if cosim:
        status = cosim_status(product(f"project/solution/sim/report/{top}_cosim.rpt"))
        if status != "Pass":
            raise failure(f"gave the co-simulation the status {status}")
    product(f"ip/{part}/component.xml")

    modules = map(read_synthesis, sorted(report.parent.glob("*_csynth.xml")))
    loops = tuple(loop for module in modules for loop in module.loops)
    synthesis = read_synthesis(report).model_copy(update={"loops": loops})
    return PartResult(
        clock_mhz=mhz,
        synthesis=synthesis,
        achieved_ii=_worst_ii(loops),
        cosim="passed" if cosim else "not run",
        warnings=tuple(_shortfalls(synthesis)),
    )


def _worst_ii(loops: tuple[Loop, ...]) -> int | None:
    intervals = [loop.ii for loop in loops if loop.ii]
    return max(intervals) if loops and len(intervals) == len(loops) else None


def _shortfalls(synthesis: Synthesis) -> Iterator[str]:
    advice = "The layer may be slow. Lower hardware.clock_mhz or set engine: rtl."
    for loop in synthesis.loops:
        if loop.ii is None:
            yield f"loop {loop.name} was not pipelined. {advice}"
        elif loop.ii > PLANNED_II:
            yield f"loop {loop.name} reached II {loop.ii}, not {PLANNED_II} as planned. {advice}"
    if synthesis.estimated_ns > synthesis.target_ns:
        yield (
            f"the estimated clock period is {synthesis.estimated_ns:g} ns, above the "
            f"{synthesis.target_ns:g} ns asked for. Timing may fail in Vivado."
        )
