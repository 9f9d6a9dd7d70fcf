"""The `ip` stage: one flat folder, in which every file and module starts with `hardware.name`."""

import shutil

import numpy as np

from winoforge.data.store import Dataset
from winoforge.engines.weights_file import read_weights
from winoforge.families.roms import listed_roms
from winoforge.host.describe import describe_model
from winoforge.ip.bench import write_bench
from winoforge.ip.files import FOLDER, PACKAGING
from winoforge.ip.sheet import write_sheet
from winoforge.ip.sources import write_sources
from winoforge.ir.integer import IntNetwork
from winoforge.links.weights_check import WeightsCheck
from winoforge.pipeline.model import Plan
from winoforge.render import render
from winoforge.runner.job import Job


def export(job: Job) -> None:
    name, plan = job.params["name"], Plan.load(job.inputs["plan"])
    folder = job.output(FOLDER)
    folder.mkdir(exist_ok=True)
    roms = [
        rom
        for design in plan.pipeline.designs
        for rom in listed_roms(job.inputs[f"rtl:{design.id}"])
    ]
    data, check = b"", None
    if plan.pipeline.loaded:
        weights = read_weights(job.inputs["weights"])
        data, check = weights.data, WeightsCheck.of(plan.pipeline.loaded_bytes, weights.logic)
        (folder / f"{name}_weights.bin").write_bytes(data)
    sources = write_sources(folder, name, plan.pipeline, job.inputs["rtl"], roms, check)
    with np.load(job.inputs["vectors"]) as vectors:
        write_bench(folder, name, plan.pipeline, vectors["inputs"], vectors["expected"], data)
    shutil.copyfile(PACKAGING, folder / f"{name}_package.tcl")
    render("ip/fusesoc.core.j2", folder / f"{name}.core", name=name, sources=sources)
    graph = IntNetwork.load(job.inputs["network"]).graph
    model = describe_model(graph, Dataset.open(job.inputs["data"]))
    write_sheet(folder, name, plan, graph, model, len(data))
