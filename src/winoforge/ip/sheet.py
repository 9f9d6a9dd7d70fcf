"""The IP's data sheet, for people, and the same layout and scales for programs."""

import json
from dataclasses import asdict
from pathlib import Path

from winoforge.families.table import FAMILIES
from winoforge.ir.integer import IntGraph
from winoforge.pipeline.model import Plan
from winoforge.render import render
from winoforge.runtime.description import Model

VERSION = 1


def write_sheet(
    folder: Path, name: str, plan: Plan, graph: IntGraph, model: Model, weight_bytes: int = 0
) -> None:
    render(
        "ip/sheet.html.j2",
        folder / f"{name}_datasheet.html",
        {"significant": "{:.7g}".format},
        name=name,
        plan=plan,
        graph=graph,
        model=model,
        weight_bytes=weight_bytes,
        families=FAMILIES,
    )
    record = {
        "version": VERSION,
        "name": name,
        **plan.model_dump(include={"input", "output"}),
        "estimated": plan.model_dump(include={"cycles_per_image", "latency_cycles", "resources"}),
        "model": asdict(model),
    }
    (folder / f"{name}.json").write_text(json.dumps(record, indent=2) + "\n", "utf-8")
