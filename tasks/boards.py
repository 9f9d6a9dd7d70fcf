"""Each board's way to a bitstream, as its flow declares it."""

from collections.abc import Iterator

from winoforge.flows.flow import Flow, Target
from winoforge.flows.table import FLOWS
from winoforge.links.table import link_of
from winoforge.runner.step import Step
from winoforge.tasks.context import BoardsContext, Context


def steps(context: Context) -> Iterator[Step]:
    for flow, target in targets(context):
        yield from flow.steps(target)


def targets(context: BoardsContext) -> Iterator[tuple[Flow, Target]]:
    layer_ids, array = context.layer_ids, context.is_array
    for board in context.boards:
        if link := link_of(board, array):
            target = Target(
                context.root, context.project, context.boards, board, link, layer_ids, array
            )
            yield FLOWS[board.flow], target
