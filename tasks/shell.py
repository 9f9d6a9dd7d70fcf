"""What stands between the core and a host: the AXI shell, and any top that a link writes."""

from collections.abc import Iterator
from pathlib import Path

from winoforge.flows.flow import IDENTITY, PIPELINE
from winoforge.links.shell_files import shell_sources, shell_templates
from winoforge.runner.step import Step
from winoforge.tasks.boards import targets
from winoforge.tasks.context import Context


def steps(context: Context) -> Iterator[Step]:
    yield Step(
        name="regmap",
        summary="Write the AXI shell, its register constants and the C header",
        run="winoforge.links.regmap:make_regmap",
        inputs={"pipeline": PIPELINE},
        outputs=[Path("build/shell")],
        sources=[*shell_sources(), *shell_templates()],
    )
    yield Step(
        name="identity",
        summary="Work out the identity by which the host knows this build's bitstreams",
        run="winoforge.links.identity:make_identity",
        inputs={"pipeline": PIPELINE, "quantized": Path("build/quantized.npz")},
        outputs=[IDENTITY],
    )
    for flow, target in targets(context):
        board = target.board
        if make_top := target.link.tops.get(board.family):
            yield make_top(board, target.clock_mhz, flow.constraints(target.root, board))
