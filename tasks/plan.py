"""From the integer network to each layer's design."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from winoforge.config.board import clock_mhz
from winoforge.families.table import FAMILIES
from winoforge.flows.flow import uram_inputs
from winoforge.kernels.table import KERNELS, kernels_for
from winoforge.links.table import LINKS
from winoforge.ops.table import OPS
from winoforge.runner.step import Step
from winoforge.tasks.context import BoardsContext, Context
from winoforge.tasks.layers import PIPELINE, layer_file


def steps(context: Context) -> Iterator[Step]:
    hardware = context.project.hardware
    # A grouped convolution that is set to an algorithm may be built as a plain one.
    plain = ["conv"] if any(each.algorithm for each in hardware.layers.values()) else []
    yield Step(
        name="plan",
        summary="Choose each layer's algorithm, multipliers and buffers",
        run="winoforge.pipeline.task:plan",
        modules=[
            *context.outline.op_modules(),
            *OPS.modules(plain),
            *KERNELS.modules(kernels_for([*context.outline.node_ops, *plain])),
            *FAMILIES.modules(),
        ],
        params=plan_params(context),
        inputs={"network": Path("build/quantized.npz")},
        outputs=[
            Path("build/plan.json"),
            PIPELINE,
            *uram_inputs(context.boards).values(),
            *map(layer_file, context.outline.layer_ids),
        ],
    )


def plan_params(context: BoardsContext) -> dict[str, Any]:
    hardware = context.project.hardware
    return {
        "hardware": hardware.model_dump(mode="json", exclude={"name", "architecture"}),
        "boards": [board.model_dump(mode="json") for board in context.boards],
        "link_bytes_per_second": {
            board.name: LINKS[board.link].bytes_per_second(board, clock_mhz(board, hardware))
            for board in context.boards
        },
    }
