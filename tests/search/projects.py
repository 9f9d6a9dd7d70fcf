"""A project's context, and its steps run in this process, without the engine."""

import importlib

from winoforge.config.board import load_board
from winoforge.config.project import Project
from winoforge.data.scan import Survey
from winoforge.runner.job import local_job
from winoforge.search.outline import make_outline
from winoforge.tasks.context import Context

SMALL = """
input: [8, 8, 1]
layers:
  - {op: conv, filters: 8, kernel: 5, padding: same, activation: relu}
  - {op: max_pool, kernel: 2}
  - {op: conv, filters: 12, kernel: 3, padding: same, activation: relu}
  - {op: flatten}
  - {op: dense, units: classes}
"""


def context(root, definition=SMALL, classes=("row", "column"), **settings):
    (root / "model.yaml").write_text(definition)
    project = Project.model_validate(
        {"dataset": {"source": "images"}, "model": "model.yaml"} | settings
    )
    boards = tuple(load_board(root, name) for name in project.boards)
    outline = make_outline(root, project, boards, Survey(classes=classes, counts=()))
    return Context(root, project, boards, outline)


def steps_of(group, project_context):
    module = importlib.import_module(f"winoforge.tasks.{group}")
    return {step.name: step for step in module.steps(project_context)}


def run_step(root, step):
    made = {role: path for role, path in step.optional_inputs.items() if (root / path).exists()}
    job = local_job(root, step.params, {**step.inputs, **made})
    module, function = step.run.split(":")
    getattr(importlib.import_module(module), function)(job)
    return job
