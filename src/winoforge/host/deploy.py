"""The `deploy:<board>` stage: a folder that runs the board without winoforge installed."""

import shutil

from winoforge.data.store import Dataset
from winoforge.host.describe import describe_hardware, describe_model
from winoforge.host.description import save_description
from winoforge.host.shipped import EXAMPLE, RUNNER, shipped_modules
from winoforge.ir.integer import IntNetwork
from winoforge.links.regmap import Shell, write_header
from winoforge.pipeline.model import Plan
from winoforge.render import render
from winoforge.resources import PACKAGE
from winoforge.runner.job import Job


def deploy(job: Job) -> None:
    board, kind, quantized = job.params["board"], job.params["kind"], job.inputs["quantized"]
    plan = Plan.load(job.inputs["plan"])
    folder = job.output(f"build/{board}/deploy")
    for module in shipped_modules(kind):
        target = folder / "winoforge" / module.relative_to(PACKAGE)
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(module, target)
    shutil.copyfile(RUNNER, folder / "run.py")

    model = describe_model(IntNetwork.load(quantized).graph, Dataset.open(job.inputs["data"]))
    save_description(folder, model, describe_hardware(board, kind, plan, quantized))
    for role in ("vectors", "bitstream", "handoff"):
        if role in job.inputs:
            shutil.copyfile(job.inputs[role], folder / job.inputs[role].name)
    if kind != "ecp5":
        write_header(folder, Shell.of(plan))
    if kind == "pcie":
        shutil.copyfile(EXAMPLE, folder / EXAMPLE.name)
        words = job.inputs["identity"].read_text().split()
        render("host/wf_identity.h.j2", folder / "wf_identity.h", words=words)
    render(
        "host/README.md.j2",
        folder / "README.md",
        board=board,
        kind=kind,
        has_bitstream="bitstream" in job.inputs,
    )
