"""The SystemVerilog engine: each layer, the core, and its simulation with Verilator."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from winoforge.engines.rtl_files import layer_kernels, link_kernels
from winoforge.resources import RTL_SRC, TEMPLATES
from winoforge.runner.step import Step
from winoforge.tasks.context import Context

LAYERS = Path("build/layers")
PLAN = Path("build/plan.json")


def steps(context: Context) -> Iterator[Step]:
    ids = context.outline.layer_ids
    logic = {f"rtl:{layer}": LAYERS / layer / "rtl" for layer in ids}
    for layer in ids:
        folder = LAYERS / layer
        yield Step(
            name=f"rtl:{layer}",
            summary="Write the layer's SystemVerilog and its ROM contents",
            run="winoforge.engines.rtl:layer",
            inputs={"layer": folder / "layer.npz"},
            outputs=[folder / "rtl", folder / "rom"],
            sources=partial(_layer_sources, context.root / folder / "layer.npz"),
        )
    yield Step(
        name="core",
        summary="Join the layers into wf_core",
        run="winoforge.engines.rtl:core",
        inputs={"plan": PLAN, **logic, **{f"rom:{layer}": LAYERS / layer / "rom" for layer in ids}},
        outputs=[Path("build/core"), Path("build/rtl")],
        sources=[*link_kernels(), *_templates("wf_core")],
    )
    yield Step(
        name="verilate",
        summary="Compile the core for simulation",
        run="winoforge.engines.verilate:verilate",
        inputs={"plan": PLAN, "core": Path("build/core"), **logic},
        outputs=[Path("build/sim")],
        sources=[RTL_SRC / "sim", *_templates("wf_probe")],
        tools=["verilator", "g++"],
        effort=30,
    )
    yield Step(
        name="sim",
        summary="Run the RTL against the integer reference, and count its cycles",
        run="winoforge.engines.sim:sim",
        inputs={
            "plan": PLAN,
            "program": Path("build/sim"),
            "rtl": Path("build/rtl"),
            "vectors": Path("build/vectors.npz"),
        },
        outputs=[Path("build/sim.json")],
        effort=10,
    )


def _templates(module: str) -> list[Path]:
    return [TEMPLATES / "rtl" / f"{name}.sv.j2" for name in (module, "parts")]


def _layer_sources(layer: Path) -> list[Path]:
    from winoforge.pipeline.design import load_layer

    return [*layer_kernels(load_layer(layer)[0].algorithm), *_templates("wf_layer")]
