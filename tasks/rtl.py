"""The SystemVerilog engine: each layer, the core, and its simulation with Verilator."""

from collections.abc import Iterator
from pathlib import Path

from winoforge.engines.rtl_files import layer_kernels, link_kernels
from winoforge.kernels.design import Design
from winoforge.resources import RTL_SRC, TEMPLATES
from winoforge.runner.step import Step
from winoforge.tasks.context import Context
from winoforge.tasks.layers import LAYERS, PIPELINE, WEIGHTS, from_design, if_loadable, layer_file


def steps(context: Context) -> Iterator[Step]:
    ids, loadable = context.outline.layer_ids, context.project.hardware.weights == "loadable"
    logic = {f"rtl:{layer}": LAYERS / layer / "rtl" for layer in ids}
    for layer in ids:
        folder = LAYERS / layer
        yield Step(
            name=f"rtl:{layer}",
            summary="Write the layer's SystemVerilog and its ROM contents",
            run="winoforge.engines.rtl:layer",
            inputs={"layer": layer_file(layer)},
            modules=from_design(context.root, layer, Design.modules),
            outputs=[folder / "rtl", folder / "rom"],
            sources=from_design(context.root, layer, _layer_sources),
        )
    yield Step(
        name="core",
        summary="Join the layers into wf_core",
        run="winoforge.engines.rtl:core",
        inputs={
            "pipeline": PIPELINE,
            **({} if loadable else {"network": Path("build/quantized.npz")}),
            **logic,
            **{f"rom:{layer}": LAYERS / layer / "rom" for layer in ids},
        },
        outputs=[Path("build/core"), Path("build/rtl")],
        sources=[*link_kernels(loadable), *_templates("wf_core")],
    )
    yield Step(
        name="verilate",
        summary="Compile the core for simulation",
        run="winoforge.engines.verilate:verilate",
        inputs={"pipeline": PIPELINE, "core": Path("build/core"), **logic},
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
            "pipeline": PIPELINE,
            "program": Path("build/sim"),
            "rtl": Path("build/rtl"),
            "vectors": Path("build/vectors.npz"),
            **if_loadable(context.project, weights=WEIGHTS),
        },
        outputs=[Path("build/sim.json")],
        effort=10,
    )


def _templates(module: str) -> list[Path]:
    return [TEMPLATES / "rtl" / f"{name}.sv.j2" for name in (module, "parts")]


def _layer_sources(design: Design) -> list[Path]:
    kernels = layer_kernels(design.kernel.rtl(design), bool(design.loaded_bytes))
    return [*kernels, *_templates("wf_layer")]
