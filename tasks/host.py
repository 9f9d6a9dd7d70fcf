"""From a bitstream to a running board: the deployment folder, and programming."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from winoforge.flows.flow import IDENTITY, PIPELINE, Target
from winoforge.host.shipped import deployment_sources
from winoforge.runner.step import Step
from winoforge.tasks.boards import targets
from winoforge.tasks.context import Context
from winoforge.tasks.layers import WEIGHTS, if_loadable

NETWORK = {
    "data": Path("build/data"),
    "quantized": Path("build/quantized.npz"),
    "vectors": Path("build/vectors.npz"),
}


def steps(context: Context) -> Iterator[Step]:
    inputs = {**NETWORK, "pipeline": PIPELINE, **if_loadable(context.project, weights=WEIGHTS)}
    for flow, target in targets(context):
        deploy = deploy_step(target, flow.products(target), "winoforge.host.deploy:deploy", inputs)
        yield replace(deploy, modules=context.outline.op_modules())
        yield flow.program(target)


def deploy_step(
    target: Target, products: dict[str, Path], run: str, inputs: dict[str, Path]
) -> Step:
    board = target.board
    deployment = target.link.deployment(board, target.clock_mhz)
    return Step(
        name=f"deploy:{board.name}",
        summary="Gather what the board's host needs into one folder",
        run=run,
        params={
            "board": board.name,
            "loader_name": board.loader_name or board.name,
            "clock_mhz": target.clock_mhz,
            "deployment": deployment.model_dump(mode="json"),
            "products": {role: path.name for role, path in products.items()},
        },
        inputs={**inputs, "identity": IDENTITY},
        optional_inputs=products,
        outputs=[target.folder / "deploy"],
        sources=deployment_sources(deployment),
    )
