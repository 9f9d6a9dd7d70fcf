"""Samples to build/data/."""

from collections.abc import Iterator
from pathlib import Path

from winoforge.objectives.table import OBJECTIVES
from winoforge.runner.cores import usable_cores
from winoforge.runner.step import Step
from winoforge.tasks.context import Context


def steps(context: Context) -> Iterator[Step]:
    dataset = context.project.dataset
    origins = {"source": dataset.source, **({"test": dataset.test} if dataset.test else {})}
    paths = {role: Path(text) for role, text in origins.items() if not text.startswith("builtin:")}
    yield Step(
        name="data",
        summary="Split the samples and bring them to the network's input shape",
        run="winoforge.data.prepare:prepare",
        modules=OBJECTIVES.modules([context.project.objective]),
        params={
            "dataset": dataset.model_dump(mode="json", exclude_defaults=True),
            "seed": context.project.seed,
            "shape": list(context.outline.input_shape),
            "model_input": context.outline.model_input.model_dump(mode="json"),
            "classes": list(context.outline.classes),
            "objective": context.project.objective,
            **context.outline.model_dump(mode="json", include={"outputs"}),
        },
        inputs=paths,
        listed_files=context.listed_images,
        outputs=[Path("build/data")],
        packages=["numpy", "pillow"],
        threads=usable_cores(),
    )
