"""Vitis HLS's synthesis and co-simulation reports."""

import re
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from winoforge.errors import WinoforgeError
from winoforge.frozen import Frozen


class HlsResources(Frozen):
    bram_18k: int
    dsp: int
    ff: int
    lut: int
    uram: int


class Loop(Frozen):
    name: str
    trips: int | None  # None where the data decide
    ii: int | None  # None if it is not pipelined


class Synthesis(Frozen):
    """One module's <name>_csynth.xml. Cycle counts are None where the tool could not tell."""

    version: str
    part: str
    top: str
    target_ns: float
    uncertainty_ns: float
    estimated_ns: float
    pipeline_type: str
    latency_best: int | None
    latency_worst: int | None
    interval_min: int | None
    interval_max: int | None
    used: HlsResources
    available: HlsResources
    loops: tuple[Loop, ...]


def read_synthesis(path: Path) -> Synthesis:
    try:
        return _synthesis(ElementTree.parse(path).getroot())
    except (OSError, ElementTree.ParseError, ValueError) as error:
        raise WinoforgeError(f"{path}: cannot be read as a Vitis HLS report ({error}).") from error


def cosim_status(path: Path) -> str:
    """The Verilog row's verdict: Pass, Fail or NA, which also stands for a missing row."""
    row = re.search(r"\|\s*Verilog\s*\|\s*(\w+)", path.read_text("utf-8", errors="replace"))
    return row[1] if row else "NA"


def _synthesis(root: Element) -> Synthesis:
    # The same tags come again for each inner module, so every path starts at the root.
    def text(path: str) -> str:
        found = root.findtext(path)
        if found is None:
            raise ValueError(f"it has no {path}")
        return found.strip()

    def cycles(tag: str) -> int | None:
        return _count(root.findtext(f"PerformanceEstimates/SummaryOfOverallLatency/{tag}"))

    def resources(section: str) -> HlsResources:
        path = f"AreaEstimates/{section}"
        dsp = "DSP48E" if root.find(f"{path}/DSP48E") is not None else "DSP"  # renamed in 2020.2
        return HlsResources(
            bram_18k=int(text(f"{path}/BRAM_18K")),
            dsp=int(text(f"{path}/{dsp}")),
            ff=int(text(f"{path}/FF")),
            lut=int(text(f"{path}/LUT")),
            uram=int(root.findtext(f"{path}/URAM", "0")),
        )

    return Synthesis(
        version=text("ReportVersion/Version"),
        part=text("UserAssignments/Part"),
        top=text("UserAssignments/TopModelName"),
        target_ns=float(text("UserAssignments/TargetClockPeriod")),
        uncertainty_ns=float(text("UserAssignments/ClockUncertainty")),
        estimated_ns=float(
            text("PerformanceEstimates/SummaryOfTimingAnalysis/EstimatedClockPeriod")
        ),
        pipeline_type=root.findtext("PerformanceEstimates/PipelineType", "none"),
        latency_best=cycles("Best-caseLatency"),
        latency_worst=cycles("Worst-caseLatency"),
        interval_min=cycles("Interval-min"),
        interval_max=cycles("Interval-max"),
        used=resources("Resources"),
        available=resources("AvailableResources"),
        loops=tuple(_loops(root)),
    )


def _loops(root: Element) -> Iterator[Loop]:
    """A loop is an element named after its label. Inner loops lie within outer ones."""
    for loop in root.iterfind("PerformanceEstimates/SummaryOfLoopLatency//*[TripCount]"):
        yield Loop(
            name=loop.tag,
            trips=_count(loop.findtext("TripCount")),
            ii=_count(loop.findtext("PipelineII")),
        )


def _count(text: str | None) -> int | None:
    return int(text) if text and text.strip().isdecimal() else None
