"""The `deploy:<board>` stage: a folder that runs the board without winoforge installed."""

import shutil
from pathlib import Path

from winoforge.data.store import Dataset
from winoforge.engines.weights_file import read_weights
from winoforge.host.describe import describe_hardware, describe_model
from winoforge.host.shipped import RUNNER, shipped_modules
from winoforge.ir.integer import IntNetwork
from winoforge.links.parts import Deployment
from winoforge.links.shell import Shell
from winoforge.pipeline.layout import Pipeline
from winoforge.render import render
from winoforge.resources import PACKAGE, TEMPLATES
from winoforge.runner.job import Job
from winoforge.runtime import registers
from winoforge.runtime.description import save_description


def deploy(job: Job) -> None:
    board, quantized = job.params["board"], job.inputs["quantized"]
    deployment = Deployment.model_validate(job.params["deployment"])
    pipeline = Pipeline.load(job.inputs["pipeline"])
    folder = job.output(f"build/{board}/deploy")
    for module in shipped_modules(deployment):
        target = folder / "winoforge" / module.relative_to(PACKAGE)
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(module, target)
    shutil.copyfile(RUNNER, folder / "run.py")

    model = describe_model(IntNetwork.load(quantized).graph, Dataset.open(job.inputs["data"]))
    weights = read_weights(job.inputs["weights"]) if pipeline.loaded else None
    clock_mhz = job.params["clock_mhz"]
    hardware = describe_hardware(board, clock_mhz, deployment, pipeline, quantized, weights)
    save_description(folder, model, hardware)
    for role in ("vectors", *job.params["products"]):
        if role in job.inputs:
            shutil.copyfile(job.inputs[role], folder / job.inputs[role].name)

    shell, words = Shell.of(pipeline), job.inputs["identity"].read_text().split()
    for name in deployment.files:
        if name.endswith(".j2"):
            target = folder / Path(name).stem
            render(name, target, map=registers, shell=shell, words=words, weights=weights)
        else:
            shutil.copyfile(TEMPLATES / name, folder / Path(name).name)
    render(
        deployment.readme,
        folder / "README.md",
        board=board,
        loader_name=job.params["loader_name"],
        products=list(job.params["products"].values()),
        has_bitstream="bitstream" in job.inputs,
        loadable=bool(weights),
    )
