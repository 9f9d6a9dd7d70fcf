"""From a bitstream to a running board: the deployment folder, and programming."""

from collections.abc import Iterator
from pathlib import Path

from winoforge.flows.flow import IDENTITY, PIPELINE, Target
from winoforge.host.shipped import deployment_sources
from winoforge.runner.step import Step
from winoforge.tasks.boards import targets
from winoforge.tasks.context import Context
from winoforge.tasks.layers import WEIGHTS, if_loadable


def steps(context: Context) -> Iterator[Step]:
    for flow, target in targets(context):
        yield _deploy(target, flow.products(target), context.outline.op_modules())
        yield flow.program(target)


def _deploy(target: Target, products: dict[str, Path], ops: list[str]) -> Step:
    board = target.board
    deployment = target.link.deployment(board, target.clock_mhz)
    return Step(
        name=f"deploy:{board.name}",
        summary="Gather what the board's host needs into one folder",
        run="winoforge.host.deploy:deploy",
        modules=ops,
        params={
            "board": board.name,
            "loader_name": board.loader_name or board.name,
            "clock_mhz": target.clock_mhz,
            "deployment": deployment.model_dump(mode="json"),
            "products": {role: path.name for role, path in products.items()},
        },
        inputs={
            "data": Path("build/data"),
            "quantized": Path("build/quantized.npz"),
            "pipeline": PIPELINE,
            "vectors": Path("build/vectors.npz"),
            "identity": IDENTITY,
            **if_loadable(target.project, weights=WEIGHTS),
        },
        optional_inputs=products,
        outputs=[target.folder / "deploy"],
        sources=deployment_sources(deployment),
    )
