"""The trained network to the integer one, and the vectors that both engines are checked with."""

from collections.abc import Iterator
from pathlib import Path

from winoforge.runner.step import Step
from winoforge.tasks.context import Context

DATA = Path("build/data")
QUANTIZED = Path("build/quantized.npz")


def steps(context: Context) -> Iterator[Step]:
    yield Step(
        name="quantize",
        summary="Turn the network into integers, and check that it keeps its accuracy",
        run="winoforge.quantize.stage:quantize",
        modules=context.outline.op_modules(),
        params={"quantize": context.project.quantize.model_dump(mode="json")},
        inputs={"trained": Path("build/trained.npz"), "data": DATA},
        outputs=[QUANTIZED, Path("build/quantize.json"), Path("build/evaluation.json")],
        packages=["numpy"],
    )
    yield Step(
        name="vectors",
        summary="Run the reference on test images and extreme inputs",
        run="winoforge.quantize.vectors:vectors",
        modules=context.outline.op_modules(),
        inputs={"network": QUANTIZED, "data": DATA},
        outputs=[Path("build/vectors.npz")],
        packages=["numpy"],
    )
