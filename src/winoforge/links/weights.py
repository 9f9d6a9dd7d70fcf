"""The `weights` task: the file that a host loads, for the logic that was planned."""

import shutil

from winoforge.engines.identity import LAYOUT, logic_digest, write_identity
from winoforge.engines.weights import payload
from winoforge.engines.weights_file import FOLDER
from winoforge.ir.integer import IntNetwork
from winoforge.links.identity import read_identity
from winoforge.pipeline.layout import Pipeline
from winoforge.runner.job import Job
from winoforge.runtime.weights import FILE, Weights


def make_weights(job: Job) -> None:
    data = payload(Pipeline.load(job.inputs["pipeline"]), IntNetwork.load(job.inputs["network"]))
    weights = Weights(read_identity(job.inputs["identity"]), data + bytes(-len(data) % 4))
    file = job.output(FOLDER / FILE)
    file.write_bytes(weights.data)
    layout = shutil.copyfile(job.inputs["pipeline"], file.with_name(LAYOUT))
    logic = logic_digest([job.inputs["rtl"]])
    write_identity(file.parent, [file, layout], job.inputs["network"], logic)
    if job.params["searched"]:
        job.warn(
            "search: after another training it may choose another network, which needs other "
            "logic. To keep this one, set search.pin to the candidate that it chose."
        )
