"""The figures that end a build and head its report. Every `doit` imports this: keep it light."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

Basis = Literal["counted", "estimated"]
Record = Mapping[str, Any]  # the contents of one of the build's JSON files


@dataclass(frozen=True)
class BoardSpeed:
    images_per_second: float  # of the core alone
    clock_mhz: float
    basis: Basis
    link_images_per_second: float | None  # at most, and estimated

    @property
    def through_the_link(self) -> str:
        link = self.link_images_per_second
        if link is None:
            return "the board's file does not give the speed of its link"
        slower = "link" if link < self.images_per_second else "core"
        carried = f"at most {rate_text(link)} images/s through the link (estimated)"
        return f"{carried}: the {slower} is the slower part"


def pace(plan: Record, sim: Record | None) -> tuple[float, Basis]:
    """Cycles per image."""
    return (sim["cycles_per_image"], "counted") if sim else (plan["cycles_per_image"], "estimated")


def latency(plan: Record, sim: Record | None) -> int | None:
    """Cycles from a lone image's first beat to its last result. Version 1 plans lack it."""
    return (sim or plan).get("latency_cycles")


def board_speed(board: str, plan: Record, sim: Record | None, routed: Record | None) -> BoardSpeed:
    """Counted only if the cycles were simulated and the routed design reaches the clock."""
    clock = (routed or plan["boards"][board])["clock_mhz"]
    basis: Basis = "counted" if sim and routed else "estimated"
    link = plan["boards"][board].get("link_images_per_second")
    return BoardSpeed(clock * 1e6 / pace(plan, sim)[0], clock, basis, link)


def rate_text(rate: float) -> str:
    return f"{rate:,.0f}" if rate >= 100 else f"{rate:.3g}"


def closing_lines(build: Path) -> list[str]:
    def read(name: str) -> Record | None:
        path = build / name
        return json.loads(path.read_bytes()) if path.is_file() else None

    rows: list[tuple[str, str]] = []
    if (search := read("search.json")) and len(search["candidates"]) > 1:
        first, chosen = (search["candidates"][i]["macs"] for i in (0, search["chosen"]))
        rows.append(("search", f"candidate {search['chosen']}: {chosen:,} MACs, from {first:,}"))
    if quantize := read("quantize.json"):
        fixed, exact = quantize["fixed_accuracy"], quantize["float_accuracy"]
        basis = f"counted on {quantize['test_images']:,} test images"
        if metric := quantize.get("metric", "accuracy"):
            rows.append((metric, f"{fixed:.2%} in fixed point, {exact:.2%} in float ({basis})"))
        else:
            text = f"{quantize['agreement']:.2%} of fixed point with float, without labels"
            rows.append(("agreement", f"{text} ({basis})"))
    sim = read("sim.json")
    for engine, check in (("C++", read("csim.json")), ("RTL", sim)):
        if check and check.get("library"):
            found = f"{check['mismatches']:,} mismatches in {len(check['works'])} calls"
            rows.append((engine, f"{found}, against NumPy (counted)"))
        elif check:
            found = f"{check['mismatches']:,} mismatches in {check['images']:,} images"
            rows.append((engine, f"{found}, against the integer reference (counted)"))
    if plan := read("plan.json"):
        library = plan.get("library")
        rows += _library_rows(plan) if library else _core_rows(plan, sim)
        for board in plan["boards"]:
            routed = read(f"{board}/bitstream.json")
            rows += [] if library else _speed_rows(board, plan, sim, routed)
            rows.append((board if library else "", _size(board, plan, routed)))
            for file in ("design.bit", "design.fs"):
                if (build / board / file).is_file():
                    rows.append(("", f"{build.name}/{board}/{file}"))
    if (build / "report.html").is_file():
        rows.append(("report", f"{build.name}/report.html"))
    width = max((len(label) for label, _ in rows), default=0)
    return [f"{label:<{width}}  {text}" for label, text in rows]


def _core_rows(plan: Record, sim: Record | None) -> list[tuple[str, str]]:
    cycles, basis = pace(plan, sim)
    text = f"{cycles:,.0f} cycles per image ({basis}) on {plan['multipliers']:,} multipliers"
    rows = [*_array_rows(plan), ("core", text)]
    if alone := latency(plan, sim):
        rows.append(("", f"a latency of {alone:,} cycles ({basis})"))
    if fullest := plan.get("fullest"):
        gain = f"{fullest['cycles_per_image']:,} cycles per image on {fullest['multipliers']:,}"
        rows.append(("", f"hardware.multipliers: max would give {gain} (estimated)"))
    if loaded := sum(layer.get("design", {}).get("loaded_bytes", 0) for layer in plan["layers"]):
        rows.append(("weights", f"loadable: the host sends {loaded:,} bytes at start-up"))
    return rows


def _array_rows(plan: Record) -> list[tuple[str, str]]:
    if plan.get("architecture") != "array":
        return []
    rows = [("architecture", "an array, with the weights in the board's memory")]
    return rows + [("", f"No pipeline fits. {plan['reason']}.")] * bool(plan["reason"])


def _library_rows(plan: Record) -> list[tuple[str, str]]:
    rows = [("library", f"an array of {plan['multipliers']:,} multipliers, for winoforge.numpy")]
    works = plan["works"]
    return rows + [("", f"{each['name']}: {each['cycles']:,} cycles (estimated)") for each in works]


def _speed_rows(
    board: str, plan: Record, sim: Record | None, routed: Record | None
) -> list[tuple[str, str]]:
    speed = board_speed(board, plan, sim, routed)
    rate = f"{rate_text(speed.images_per_second)} images/s in the core at {speed.clock_mhz:g} MHz"
    return [(board, f"{rate} ({speed.basis})"), ("", speed.through_the_link)]


def _size(board: str, plan: Record, routed: Record | None) -> str:
    used = routed or plan["boards"][board]["used"]
    size = f"{used['dsp']:,} DSP, {used['lut']:,} LUT, {used['bram']:g} block RAM"
    if uram := (routed or plan["boards"][board]).get("uram"):
        size += f", {uram} UltraRAM"
    if routed:
        size += f" with the host link; routes at {routed['fmax_mhz']:.1f} MHz (counted)"
        if routed.get("fmax_leaves_out"):
            size += f", leaving out {routed['fmax_leaves_out']}"
    return size if routed else f"{size} (estimated)"
