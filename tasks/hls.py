"""The C++ engine: a layer's sources, their simulation with g++, and Vitis HLS.

`flows.amd.hls_layout` says where the products lie.
"""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from winoforge.engines.hls_files import copied_files, sources_folder
from winoforge.families.table import FAMILIES
from winoforge.flows.amd.flow import clocks_by_part
from winoforge.flows.amd.hls_layout import ip_folder, result_file
from winoforge.flows.flow import uram_inputs
from winoforge.kernels.design import Design
from winoforge.resources import HLS_SRC, TEMPLATES
from winoforge.runner.step import Step
from winoforge.tasks.context import Context
from winoforge.tasks.layers import (
    LAYERS,
    PIPELINE,
    WEIGHTS,
    every_layers_modules,
    from_design,
    if_loadable,
    layer_file,
)


def steps(context: Context) -> Iterator[Step]:
    ids = context.outline.layer_ids
    for layer_id in ids:
        yield from _layer_steps(context, layer_id)
        yield from _vitis_steps(context, layer_id)
    yield Step(
        name="csim",
        summary="Run the C++ engine against the integer reference, and count its loop trips",
        run="winoforge.engines.csim:csim",
        modules=every_layers_modules(context.root),
        inputs={
            "pipeline": PIPELINE,
            "network": Path("build/quantized.npz"),
            "vectors": Path("build/vectors.npz"),
            **if_loadable(context.project, weights=WEIGHTS),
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
        sources=sorted(HLS_SRC.glob("sim/**/*.h")),
        tools=["g++"],
    )


def _vitis_steps(context: Context, layer_id: str) -> Iterator[Step]:
    """A step for each part, so that one's clock leaves the others' IP alone."""
    project, vendor = context.project, context.project.vendor
    clocks = clocks_by_part(context.boards, project.hardware)
    default = bool(clocks) and project.hardware.engine == "hls"
    hint = f"{sources_folder(layer_id)}/ also runs by hand on another machine."
    for part, mhz in clocks.items():
        yield Step(
            name=f"hls:{layer_id}@{part}",
            summary="Make the layer's IP for this part with Vitis HLS",
            run="winoforge.flows.amd.hls:synthesise",
            params={
                "id": layer_id,
                "part": part,
                "clock_mhz": mhz,
                "cosim_minutes": vendor.cosim_minutes if vendor.cosim else None,
            },
            inputs={
                "sources": sources_folder(layer_id),
                **uram_inputs(board for board in context.boards if board.part == part),
            },
            outputs=[ip_folder(layer_id, part), result_file(layer_id, part)],
            tools=["vitis-hls"],
            missing_tool_hint=hint,
            default=default,
        )
    families = {board.part: board.family for board in context.boards if board.part in clocks}
    yield Step(
        name=f"hls:{layer_id}",
        summary="Make the layer's IP for every AMD part, and compare it with the plan",
        run="winoforge.flows.amd.hls_summary:summarise",
        params={"families": dict(sorted(families.items()))},
        inputs={
            "layer": layer_file(layer_id),
            **{f"part:{part}": result_file(layer_id, part) for part in clocks},
        },
        modules=from_design(context.root, layer_id, partial(_modules, list(families.values()))),
        outputs=[result_file(layer_id)],
        missing_tool_hint=hint,
        default=default,
    )


def _modules(families: list[str], design: Design) -> list[str]:
    return [*design.modules(), *FAMILIES.modules(families)]


def _sources(cosim: bool, design: Design) -> list[Path]:
    return [*copied_files(design.kernel.hls(design).header, cosim), TEMPLATES / "hls"]
