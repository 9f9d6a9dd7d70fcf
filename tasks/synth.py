"""Yosys on each layer."""

from collections.abc import Iterator

from winoforge.flows.open.design import pipeline_design
from winoforge.flows.open.flow import synthesis_steps
from winoforge.runner.step import Step
from winoforge.tasks.context import Context


def steps(context: Context) -> Iterator[Step]:
    return synthesis_steps(context.boards, pipeline_design(context.outline.layer_ids))
