"""An array's way onto each board. Only the deployment folder knows of a network."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from winoforge.array.files import COMPILED, LOGIC
from winoforge.flows.flow import IDENTITY, Target
from winoforge.flows.open.design import ARRAY_DESIGN
from winoforge.flows.open.flow import synthesis_steps
from winoforge.links.shell_files import array_shell_sources, array_shell_templates
from winoforge.runner.step import Step
from winoforge.tasks.boards import targets
from winoforge.tasks.context import BoardsContext, Context
from winoforge.tasks.host import NETWORK, deploy_step


def steps(context: Context) -> Iterator[Step]:
    def with_network(deploy: Step) -> Step:
        inputs = {**deploy.inputs, **NETWORK, "compiled": COMPILED}
        return replace(deploy, inputs=inputs, modules=context.outline.op_modules())

    return board_steps(context, with_network)


def board_steps(context: BoardsContext, complete: Callable[[Step], Step]) -> Iterator[Step]:
    """`complete` adds, to each `deploy:<board>`, what is to run on the array."""
    yield Step(
        name="regmap",
        summary="Write the array's AXI shell, its register constants and the C header",
        run="winoforge.links.array_shell:make_regmap",
        inputs={"logic": LOGIC},
        outputs=[Path("build/shell")],
        sources=[*array_shell_sources(), *array_shell_templates()],
    )
    yield Step(
        name="identity",
        summary="Work out the identity by which the host knows this array's bitstreams",
        run="winoforge.links.array_shell:make_identity",
        inputs={"logic": LOGIC, "rtl": Path("build/rtl")},
        outputs=[IDENTITY],
    )
    yield from synthesis_steps(context.boards, ARRAY_DESIGN)
    for flow, target in targets(context):
        board = target.board
        if make_top := target.link.tops.get(board.family):
            yield make_top(board, target.clock_mhz, flow.constraints(target.root, board))
        yield from flow.steps(target)
        yield complete(_deploy(target, flow.products(target)))
        yield flow.program(target)


def _deploy(target: Target, products: dict[str, Path]) -> Step:
    assert target.board.memory
    step = deploy_step(target, products, "winoforge.host.deploy_array:deploy", {"logic": LOGIC})
    return replace(step, params={**step.params, "megabytes": target.board.memory.megabytes})
