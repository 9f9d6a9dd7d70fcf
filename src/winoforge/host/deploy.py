"""A pipeline's `deploy:<board>`: a folder that runs the board without winoforge installed."""

from winoforge.data.store import Dataset
from winoforge.engines.weights_file import read_weights
from winoforge.host.describe import describe_hardware, describe_model
from winoforge.host.folder import write_folder
from winoforge.ir.integer import IntNetwork
from winoforge.links.parts import Deployment
from winoforge.links.shell import Shell
from winoforge.pipeline.layout import Pipeline
from winoforge.runner.job import Job


def deploy(job: Job) -> None:
    board, quantized = job.params["board"], job.inputs["quantized"]
    deployment = Deployment.model_validate(job.params["deployment"])
    pipeline = Pipeline.load(job.inputs["pipeline"])
    model = describe_model(IntNetwork.load(quantized).graph, Dataset.open(job.inputs["data"]))
    weights = read_weights(job.inputs["weights"]) if pipeline.loaded else None
    clock_mhz = job.params["clock_mhz"]
    hardware = describe_hardware(board, clock_mhz, deployment, pipeline, quantized, weights)
    write_folder(job, model, hardware, shell=Shell.of(pipeline), weights=weights)
