"""What a run would do with each step, and why, without doing any of it."""

from dataclasses import dataclass
from typing import Literal

from winoforge.runner.builder import Builder
from winoforge.runner.selection import abridged

State = Literal["current", "run", "restore", "wait", "left out"]


@dataclass(frozen=True)
class Forecast:
    state: State  # "wait": it runs only if a step before it gives a different result
    reasons: list[str]


def forecast(builder: Builder) -> dict[str, Forecast]:
    graph = builder.graph
    found: dict[str, Forecast] = {}
    for name, step in graph.steps.items():
        if graph.lacks[name]:
            found[name] = Forecast("left out", [f"{' and '.join(graph.lacks[name])} not found"])
            continue
        before = [other for other in graph.needs[name] if found[other].state != "current"]
        pending = [
            role
            for role, path in graph.inputs[name].items()
            if set(graph.makers(path)).intersection(before)
        ]
        reasons = builder.freshness.reasons(step, pending)
        record = builder.workspace.records.get(name)
        if not reasons:
            after = [f"follows {abridged(graph, before)}"] if before else []
            found[name] = Forecast("wait" if before else "current", after)
        elif before or step.always or (record and record.forgotten):
            found[name] = Forecast("run", reasons)
        else:
            cached = builder.cache.find(builder.freshness.read(step).recipe.key)
            found[name] = Forecast("restore" if cached else "run", reasons)
    builder.workspace.save_memos()
    return found
