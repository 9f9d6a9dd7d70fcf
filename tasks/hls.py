"""The C++ engine: a layer's sources, their simulation with g++, and Vitis HLS.

`flows.amd.hls_layout` says where the products lie.
"""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from winoforge.engines.hls_files import copied_files, sources_folder
from winoforge.flows.amd.flow import clocks_by_part
from winoforge.kernels.design import Design
from winoforge.pipeline.layout import Pipeline
from winoforge.resources import HLS_SRC, TEMPLATES
from winoforge.runner.step import Step
from winoforge.tasks.context import Context
from winoforge.tasks.layers import LAYERS, PIPELINE, from_design, layer_file


def steps(context: Context) -> Iterator[Step]:
    ids = context.outline.layer_ids
    for layer_id in ids:
        yield from _layer_steps(context, layer_id)
    yield Step(
        name="csim",
        summary="Run the C++ engine against the integer reference, and count its loop trips",
        run="winoforge.engines.csim:csim",
        modules=partial(_every_layers_modules, context.root / PIPELINE),
        inputs={
            "pipeline": PIPELINE,
            "network": Path("build/quantized.npz"),
            "vectors": Path("build/vectors.npz"),
            **{f"object:{layer_id}": LAYERS / layer_id / "csim.o" for layer_id in ids},
        },
        outputs=[Path("build/csim.json"), Path("build/csim")],
        sources=[HLS_SRC / "sim"],
        tools=["g++"],
    )


def _layer_steps(context: Context, layer_id: str) -> Iterator[Step]:
    project, folder = context.project, LAYERS / layer_id
    yield Step(
        name=f"headers:{layer_id}",
        summary="Write the layer's C++ and its Vitis HLS script",
        run="winoforge.engines.headers:headers",
        params={"cosim": project.vendor.cosim, "macros": project.vendor.macros},
        inputs={"layer": layer_file(layer_id)},
        modules=from_design(context.root, layer_id, Design.modules),
        outputs=[sources_folder(layer_id)],
        sources=from_design(context.root, layer_id, partial(_sources, project.vendor.cosim)),
    )
    yield Step(
        name=f"compile:{layer_id}",
        summary="Compile the layer's C++ for simulation",
        run="winoforge.engines.cxx:compile_layer",
        params={"id": layer_id},
        inputs={"sources": sources_folder(layer_id)},
        outputs=[folder / "csim.o"],
        sources=sorted(HLS_SRC.glob("sim/*.h")),
        tools=["g++"],
        packages=["hls4ml"],
    )
    clocks = clocks_by_part(context.boards, project.hardware)
    yield Step(
        name=f"hls:{layer_id}",
        summary="Make the layer's IP with Vitis HLS",
        run="winoforge.flows.amd.hls:synthesise",
        params={"id": layer_id, "clocks": clocks},
        inputs={"sources": sources_folder(layer_id)},
        outputs=[folder / "ip", folder / "hls.json"],
        tools=["vitis-hls"],
        missing_tool_hint=f"{sources_folder(layer_id)}/ also runs by hand on another machine.",
        default=bool(clocks) and project.hardware.engine == "hls",
    )


def _sources(cosim: bool, design: Design) -> list[Path]:
    return [*copied_files(design.kernel.hls(design).header, cosim), TEMPLATES / "hls"]


def _every_layers_modules(pipeline: Path) -> list[str]:
    return sorted({name for design in Pipeline.load(pipeline).designs for name in design.modules()})
