"""An array's `deploy:<board>`. It has a network's program in `weights.bin`, or no network."""

from pathlib import Path

from winoforge.array.compiled import Compiled
from winoforge.array.logic import Logic
from winoforge.data.store import Dataset
from winoforge.host.describe import describe_model
from winoforge.host.describe_array import describe_array, with_program
from winoforge.host.folder import write_folder
from winoforge.ir.integer import IntNetwork
from winoforge.links.identity import read_identity
from winoforge.links.parts import Deployment
from winoforge.runner.job import Job
from winoforge.runtime.array import registers


def deploy(job: Job) -> None:
    write_array_folder(job)


def write_array_folder(job: Job) -> Path:
    params, inputs = job.params, job.inputs
    shape, identity = Logic.load(inputs["logic"]).shape, read_identity(inputs["identity"])
    deployment = Deployment.model_validate(params["deployment"])
    hardware = describe_array(params["board"], deployment, shape, identity, params["megabytes"])
    model = None
    if "compiled" in inputs:
        graph = IntNetwork.load(inputs["quantized"]).graph
        model = describe_model(graph, Dataset.open(inputs["data"]))
        hardware = with_program(hardware, Compiled.load(inputs["compiled"]), params["clock_mhz"])
    return write_folder(job, model, hardware, shape=shape, array_map=registers, weights=None)
