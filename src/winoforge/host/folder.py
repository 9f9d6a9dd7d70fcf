"""Fills a deployment folder, for either architecture."""

import shutil
from pathlib import Path
from typing import Any

from winoforge.host.shipped import RUNNER, shipped_modules
from winoforge.links.parts import Deployment
from winoforge.render import render
from winoforge.resources import PACKAGE, TEMPLATES
from winoforge.runner.job import Job
from winoforge.runtime import registers
from winoforge.runtime.description import Hardware, Model, save_description


def write_folder(job: Job, model: Model | None, hardware: Hardware, **facts: Any) -> Path:
    """`facts` are for the templates among the link's files."""
    deployment = Deployment.model_validate(job.params["deployment"])
    folder = job.output(f"build/{hardware.board}/deploy")
    for module in shipped_modules(deployment):
        target = folder / "winoforge" / module.relative_to(PACKAGE)
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(module, target)
    if model:
        shutil.copyfile(RUNNER, folder / "run.py")
    save_description(folder, model, hardware)
    for role in ("vectors", *job.params["products"]):
        if role in job.inputs:
            shutil.copyfile(job.inputs[role], folder / job.inputs[role].name)

    words = job.inputs["identity"].read_text().split()
    for name in deployment.files:
        if name.endswith(".j2"):
            render(name, folder / Path(name).stem, map=registers, words=words, **facts)
        else:
            shutil.copyfile(TEMPLATES / name, folder / Path(name).name)
    render(
        deployment.readme,
        folder / "README.md",
        board=hardware.board,
        loader_name=job.params["loader_name"],
        products=list(job.params["products"].values()),
        has_bitstream="bitstream" in job.inputs,
        has_network=bool(model),
        loadable=bool(hardware.weights),
        array=bool(hardware.array),
    )
    return folder
