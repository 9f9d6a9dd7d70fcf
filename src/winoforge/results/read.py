"""Reads a build's figures from its files."""

import json
from collections.abc import Collection
from pathlib import Path
from typing import Any

from winoforge.report.summary import Record, board_speed, latency, pace
from winoforge.results.build import LayerResults, Quality, Results


def read_results(build: Path, current: Collection[str]) -> Results:
    """`current` names the tasks that are up to date. Another's file may be from other settings."""

    def read(task: str, name: str) -> Any:
        return json.loads((build / name).read_bytes()) if task in current else None

    checks = {task: check for task in ("csim", "sim") if (check := read(task, f"{task}.json"))}
    found: dict[str, Any] = {}
    if gate := read("quantize", "quantize.json"):
        found |= _quality(gate)
    if plan := read("plan", "plan.json"):
        board = next(iter(plan["boards"]), None)
        routed = read(f"bitstream:{board}", f"{board}/bitstream.json")
        found |= _size(plan, board, routed)
        found |= {} if plan.get("library") else _speed(plan, checks.get("sim"), board, routed)
    mismatches = {task: check["mismatches"] for task, check in checks.items()}
    return Results(tasks=tuple(sorted(current)), mismatches=mismatches, **found)


def _quality(gate: Record) -> dict[str, Any]:
    exact, fixed = gate["float_accuracy"], gate["fixed_accuracy"]
    metric = gate.get("metric", "accuracy")
    quality = Quality(
        name=metric or "agreement",
        in_fixed=fixed if metric else gate["agreement"],
        in_float=exact,
        samples=gate["test_images"],
    )
    return {"quality": quality, "float_accuracy": exact, "fixed_accuracy": fixed}


def _size(plan: Record, board: str | None, routed: Record | None) -> dict[str, Any]:
    chip = board or next(iter(plan["resources"]))
    used = routed or (plan["boards"][board]["used"] if board else plan["resources"][chip])
    return {
        "multipliers": plan["multipliers"],
        "board": board,
        **{name: used[name] for name in ("dsp", "lut", "ff", "bram")},
        "resources_basis": "counted" if routed else "estimated",
        "resources_for": chip,
    }


def _speed(
    plan: Record, sim: Record | None, board: str | None, routed: Record | None
) -> dict[str, Any]:
    cycles, basis = pace(plan, sim)
    speed = board_speed(board, plan, sim, routed) if board else None
    return {
        "cycles_per_image": cycles,
        "latency_cycles": latency(plan, sim),
        "cycles_basis": basis,
        "clock_mhz": speed and speed.clock_mhz,
        "images_per_second": speed and speed.images_per_second,
        "link_images_per_second": speed and speed.link_images_per_second,
        "layers": [
            LayerResults(**{name: layer[name] for name in LayerResults.model_fields})
            for layer in plan["layers"]
        ],
    }
