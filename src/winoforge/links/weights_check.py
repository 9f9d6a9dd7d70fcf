"""The parameters of wf_weights_check.sv, which stands between a host and a loadable core."""

from typing import NamedTuple

from winoforge.links.identity import read_identity
from winoforge.pipeline.layout import Pipeline
from winoforge.runner.job import Job
from winoforge.runtime.weights import Weights


class WeightsCheck(NamedTuple):
    size: int  # bytes that the core takes
    head: str  # what a file for this logic starts with, as a number in Verilog

    @classmethod
    def of(cls, size: int, logic: bytes) -> "WeightsCheck":
        head = Weights(logic, b"").head
        return cls(size, f"{8 * len(head)}'h{head[::-1].hex()}")


def weights_check(job: Job, pipeline: Pipeline) -> WeightsCheck | None:
    """None if the weights are built in. Otherwise the job has the input `identity`."""
    if not pipeline.loaded:
        return None
    return WeightsCheck.of(pipeline.loaded_bytes, read_identity(job.inputs["identity"]))
