"""The trained network to the integer one, and the vectors that both engines are checked with."""

from collections.abc import Iterator
from pathlib import Path

from winoforge.runner.step import Step
from winoforge.tasks.context import Context

DATA = Path("build/data")
AWARE = Path("build/aware.npz")
QUANTIZED = Path("build/quantized.npz")


def steps(context: Context) -> Iterator[Step]:
    settings = context.project.quantize
    inputs = {"trained": Path("build/trained.npz"), "data": DATA}
    if settings.aware:
        trained_by = settings.model_dump(mode="json", exclude={"max_accuracy_drop"})
        yield Step(
            name="aware",
            summary="Train the integer network to answer as the float one does",
            run="winoforge.aware.stage:aware",
            modules=context.outline.op_modules(),
            params={"quantize": trained_by, "seed": context.project.seed},
            inputs=inputs,
            outputs=[AWARE, Path("build/aware.json")],
            packages=["tensorflow", "keras", "numpy"],
            threads=settings.aware.threads,
            fixed_threads=True,
        )
    yield Step(
        name="quantize",
        summary="Turn the network into integers, and check that it keeps its accuracy",
        run="winoforge.quantize.stage:quantize",
        modules=context.outline.op_modules(),
        params={"quantize": settings.model_dump(mode="json")},
        inputs=inputs | ({"aware": AWARE} if settings.aware else {}),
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
