"""A built project that is an array. Each task runs as tasks/ declares it, but with no engine."""

from types import SimpleNamespace
from unittest.mock import patch

from tests.array_boards.small import SHAPE
from tests.host.project import run_steps, write_project
from winoforge.config.project import Project
from winoforge.flows.boards import open_board
from winoforge.tasks import array, array_boards, quantize
from winoforge.tasks.context import Context


def declared_steps(root, boards):
    hardware = {"architecture": "array", "multipliers": 40}
    project = Project(dataset={"source": "-"}, model="-", boards=list(boards), hardware=hardware)
    outline = SimpleNamespace(
        layer_ids=(), op_modules=list, node_ops=(), architecture="array", why_array=None
    )
    context = Context(root, project, tuple(open_board(root, name) for name in boards), outline)
    groups = (quantize, array, array_boards)
    return {step.name: step for group in groups for step in group.steps(context)}


def build(root, network, boards, smallest=False):
    """Up to the shell. `smallest` takes the array that `compiled` simulates."""
    write_project(root, network)
    steps = declared_steps(root, boards)
    if smallest:
        with patch("winoforge.array.planner.choose_shape", return_value=SHAPE):
            run_steps(root, steps, "plan")
    else:
        run_steps(root, steps, "plan")
    run_steps(root, steps, "core", "regmap", "identity")
    return steps
