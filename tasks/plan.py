"""From the integer network to each layer's design."""

from collections.abc import Iterator
from pathlib import Path

from winoforge.runner.step import Step
from winoforge.tasks.context import Context


def steps(context: Context) -> Iterator[Step]:
    yield Step(
        name="plan",
        summary="Choose each layer's algorithm, multipliers and buffers",
        run="winoforge.pipeline.task:plan",
        params={
            "hardware": context.project.hardware.model_dump(mode="json", exclude={"engine"}),
            "boards": [board.model_dump(mode="json") for board in context.boards],
        },
        inputs={"network": Path("build/quantized.npz")},
        outputs=[
            Path("build/plan.json"),
            Path("build/pipeline.json"),
            *(Path("build/layers", each, "layer.npz") for each in context.outline.layer_ids),
        ],
    )
