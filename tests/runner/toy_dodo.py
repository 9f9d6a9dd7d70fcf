"""A small graph of the real one's shape, run by the real runner."""

import json
from pathlib import Path

from winoforge.runner.blueprint import Blueprint, Definition
from winoforge.runner.executors import Cluster
from winoforge.runner.graph import Graph
from winoforge.runner.plugin import DOIT_CONFIG, plugin_for  # noqa: F401
from winoforge.runner.step import Step
from winoforge.runner.tools import find_tool

JOINED = Path("build/joined.txt")


def load(workspace, overrides):
    settings = json.loads((workspace.root / "settings.json").read_text())
    chosen = settings.get("executor")
    executor = Cluster(chosen) if isinstance(chosen, str) else chosen and Cluster(**chosen)
    graph = Graph(
        steps(settings["parts"]),
        {"both": ["bitstream:open", "bitstream:vendor"]},
        lambda name: find_tool(name, workspace.root / "bin" / name),
    )
    return Blueprint(graph, 7, executor, lambda: ["the closing line"])


def step(name, **fields):
    run = f"toy_stages:{name.partition(':')[0]}"
    return Step(name=name, summary=f"Toy {name}", run=run, **fields)


def steps(parts):
    everything = Path("build/all.txt")
    folders = {name: Path("build/parts", name, "files") for name in parts}
    yield step("gather", inputs={"data": Path("data")}, outputs=[everything], threads=64)
    for name, times in parts.items():
        yield step(
            f"part:{name}",
            params={"name": name, "times": times},
            inputs={"all": everything},
            outputs=[folders[name]],
            sources=[Path("kernel.txt")],
            threads=64,
            effort=times,
        )
    yield step("join", inputs=folders, outputs=[JOINED])
    for board in ("open", "vendor"):
        output = f"build/{board}/design.bit"
        yield step(
            f"bitstream:{board}",
            params={"vendor": board == "vendor", "output": output},
            inputs={"joined": JOINED},
            outputs=[Path(output)],
            tools=["vivado"] if board == "vendor" else [],
            missing_tool_hint="Or run it by hand.",
            without_tools=["gather"],
            manifest=Path(f"build/{board}/manifest.json"),
        )
    yield step(
        "report",
        inputs={"joined": JOINED},
        optional_inputs={"vendor": Path("build/vendor/design.bit")},
        outputs=[Path("build/report.txt")],
    )
    yield step("program", inputs={"joined": JOINED}, outputs=[], always=True, default=False)


DEFINITION = Definition(load, sources=lambda *_: [[Path("settings.json"), Path("data")]])
task_toy = plugin_for(DEFINITION)
