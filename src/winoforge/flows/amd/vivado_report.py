"""Vivado's utilisation, timing and power reports, whose layouts vary by release and family."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from winoforge.errors import WinoforgeError
from winoforge.flows.bitstream import Power

UTILIZATION_ROWS = {
    "CLB LUTs": "lut",
    "Slice LUTs": "lut",
    "CLB Registers": "ff",
    "Slice Registers": "ff",
    "Block RAM Tile": "bram",
    "URAM": "uram",
    "DSPs": "dsp",
    "DSP Slices": "dsp",
}
NUMBER = r"-?\d+(?:\.\d+)?"


@dataclass(frozen=True)
class Utilization:
    """By lut, ff, dsp, bram (in 36 kbit blocks, with halves) and, if the device has it, uram."""

    used: dict[str, float]
    available: dict[str, float]


@dataclass(frozen=True)
class Clock:
    period_ns: float
    mhz: float
    setup_slack_ns: float | None  # of the paths that start and end on this clock


@dataclass(frozen=True)
class Timing:
    """In nanoseconds. None stands for NA: nothing of that kind was timed."""

    wns: float | None
    tns: float | None
    setup_failing: float | None
    setup_total: float | None
    whs: float | None
    ths: float | None
    hold_failing: float | None
    wpws: float | None
    says_met: bool  # which it also says when nothing was timed
    clocks: dict[str, Clock]


def read_utilization(path: Path) -> Utilization:
    result = Utilization({}, {})
    header: list[str] = []
    for cells in _table_rows(path):
        row = dict(zip(header, cells, strict=False))
        resource = UTILIZATION_ROWS.get(cells[0])
        if cells[0] == "Site Type":
            header = cells
        elif resource and resource not in result.used:  # later tables repeat rows
            used, available = _number(row.get("Used")), _number(row.get("Available"))
            if used is not None and available is not None:
                result.used[resource], result.available[resource] = used, available
    for resource in ("lut", "ff", "bram", "dsp"):
        if resource not in result.used:
            raise _unreadable(path, f"row for {resource.upper()}")
    return result


def read_timing(path: Path) -> Timing:
    text = _text(path)
    summary = _section(text, "Design Timing Summary")
    values = [_number(word) for word in summary[0]] if summary else []
    if len(values) < 9:
        raise _unreadable(path, "Design Timing Summary")
    # A clock with no path of its own has only the last four columns, the pulse width's.
    slacks = {
        row[0]: _number(row[1]) for row in _section(text, "Intra Clock Table") if len(row) >= 9
    }
    clocks = {
        row[0]: Clock(period, mhz, slacks.get(row[0]))
        for row in _section(text, "Clock Summary")
        if len(row) > 2 and (period := _number(row[-2])) and (mhz := _number(row[-1]))
    }
    wns, tns, setup_failing, setup_total, whs, ths, hold_failing, _, wpws = values[:9]
    says_met = "All user specified timing constraints are met" in text
    return Timing(
        wns, tns, setup_failing, setup_total, whs, ths, hold_failing, wpws, says_met, clocks
    )


def read_power(path: Path) -> Power:
    rows = {cells[0]: cells[1] for cells in reversed(list(_table_rows(path))) if len(cells) == 2}
    total = _number(rows.get("Total On-Chip Power (W)"))
    if not total:
        raise _unreadable(path, "Total On-Chip Power")
    return Power(
        total_w=total,
        dynamic_w=_number(rows.get("Dynamic (W)")),
        static_w=_number(rows.get("Device Static (W)")),
        junction_c=_number(rows.get("Junction Temperature (C)")),
        confidence=rows.get("Confidence Level"),
    )


def _text(path: Path) -> str:
    return path.read_text(encoding="utf-8", errors="replace")


def _table_rows(path: Path) -> Iterator[list[str]]:
    """Without the asterisks that point to footnotes."""
    for line in _text(path).splitlines():
        if line.startswith("|"):
            yield [cell.strip(" *") for cell in line.strip("| ").split("|")]


def _section(text: str, title: str) -> list[list[str]]:
    """The words of each row of the timing report's table under `title`."""
    body = text.partition(f"\n| {title}\n")[2].partition("\n\n\n")[0]
    table = body.partition("\n\n")[2]
    return [line.split() for line in table.splitlines()[2:] if line.strip()]


def _number(text: str | None) -> float | None:
    """A remark may follow it, as in "9.1 (Junction temp exceeded!)"."""
    match = re.match(NUMBER, text or "")
    return float(match[0]) if match else None


def _unreadable(path: Path, missing: str) -> WinoforgeError:
    return WinoforgeError(f"Vivado's report {path.name} has no {missing}.")
