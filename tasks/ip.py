"""The core as an IP for a design of the user's own."""

from collections.abc import Iterator
from pathlib import Path

from winoforge.families.table import FAMILIES
from winoforge.ip.files import FOLDER, SOURCES
from winoforge.runner.step import Step
from winoforge.tasks.context import Context
from winoforge.tasks.layers import LAYERS, WEIGHTS, if_loadable


def steps(context: Context) -> Iterator[Step]:
    yield Step(
        name="ip",
        summary="Write build/ip: the core for your own design, with a bench and a data sheet",
        run="winoforge.ip.export:export",
        modules=[*context.outline.op_modules(), *FAMILIES.modules()],
        params={"name": context.project.hardware.name},
        inputs={
            "plan": Path("build/plan.json"),
            "rtl": Path("build/rtl"),
            "data": Path("build/data"),
            "network": Path("build/quantized.npz"),
            "vectors": Path("build/vectors.npz"),
            **if_loadable(context.project, weights=WEIGHTS),
            **{f"rtl:{layer}": LAYERS / layer / "rtl" for layer in context.outline.layer_ids},
        },
        outputs=[FOLDER],
        sources=SOURCES,
        default=False,
    )
