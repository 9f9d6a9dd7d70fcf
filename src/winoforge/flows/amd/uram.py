"""How the plan's choice of UltraRAM reaches AMD's tools: as the macro WF_URAM_DEPTH."""

import json

from winoforge.runner.job import Job

MACRO = "WF_URAM_DEPTH"


def uram_depth(job: Job) -> int | None:
    """Buffers of at least so many words go into the UltraRAM of the job's part."""
    depths = json.loads(job.inputs["uram"].read_bytes()) if "uram" in job.inputs else {}
    return depths.get(job.params["part"])
