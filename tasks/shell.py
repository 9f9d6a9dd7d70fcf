"""What stands between the core and a host: the AXI shell, and any top that a link writes."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from winoforge.flows.flow import IDENTITY, PIPELINE
from winoforge.links.shell_files import shell_sources, shell_templates
from winoforge.runner.step import Step
from winoforge.tasks.boards import targets
from winoforge.tasks.context import Context
from winoforge.tasks.layers import WEIGHTS, every_layers_modules, if_loadable

QUANTIZED = Path("build/quantized.npz")


def steps(context: Context) -> Iterator[Step]:
    project, search = context.project, context.project.search
    checked = if_loadable(project, identity=IDENTITY)  # by which a shell knows its own weights
    logic = if_loadable(project, rtl=Path("build/rtl"))
    yield Step(
        name="regmap",
        summary="Write the AXI shell, its register constants and the C header",
        run="winoforge.links.regmap:make_regmap",
        inputs={"pipeline": PIPELINE, **checked},
        outputs=[Path("build/shell")],
        sources=[*shell_sources(), *shell_templates()],
    )
    yield Step(
        name="identity",
        summary="Work out the identity by which the host knows this build's bitstreams",
        run="winoforge.links.identity:make_identity",
        inputs={"pipeline": PIPELINE, **(logic or {"quantized": QUANTIZED})},
        outputs=[IDENTITY],
    )
    if logic:
        yield Step(
            name="weights",
            summary="Write weights.bin, which the host loads into the logic",
            run="winoforge.links.weights:make_weights",
            params={"searched": bool(search and search.iterations and search.pin is None)},
            modules=every_layers_modules(context.root),
            inputs={"pipeline": PIPELINE, "network": QUANTIZED, **checked, **logic},
            outputs=[WEIGHTS],
        )
    for flow, target in targets(context):
        board = target.board
        if make_top := target.link.tops.get(board.family):
            top = make_top(board, target.clock_mhz, flow.constraints(target.root, board))
            yield replace(top, inputs={**top.inputs, **checked})
