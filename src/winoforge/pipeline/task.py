"""The `plan` task."""

from winoforge.config.board import Board
from winoforge.config.hardware import HardwareSettings
from winoforge.ir.integer import IntNetwork
from winoforge.kernels.design import save_layer
from winoforge.pipeline.planner import make_plan
from winoforge.runner.job import Job


def plan(job: Job) -> None:
    """Writes the plan, and a file a layer so that a change stops at the layers that it touches."""
    network = IntNetwork.load(job.inputs["network"])
    hardware = HardwareSettings.model_validate(job.params["hardware"])
    boards = [Board.model_validate(board) for board in job.params["boards"]]
    made = make_plan(network.graph.layers, hardware, boards)
    job.output("build/plan.json").write_text(made.model_dump_json(indent=1) + "\n", "utf-8")
    job.output("build/pipeline.json").write_text(made.pipeline.model_dump_json() + "\n", "utf-8")
    for layer in made.layers:
        path = job.output(f"build/layers/{layer.id}/layer.npz")
        save_layer(path, layer.design, network.arrays.get(layer.name, {}))
