"""A project with `library`: an array with no network, for `winoforge.numpy`."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from winoforge.array.files import LOGIC
from winoforge.array.sizing import check_settings
from winoforge.families.table import FAMILIES
from winoforge.library.shipped import library_files
from winoforge.resources import TEMPLATES
from winoforge.runner.step import Step
from winoforge.tasks.array import logic_steps
from winoforge.tasks.array_boards import board_steps
from winoforge.tasks.context import BoardsContext
from winoforge.tasks.plan import plan_params
from winoforge.tasks.report import array_results, board_facts

PLAN = Path("build/plan.json")


def steps(context: BoardsContext) -> Iterator[Step]:
    check_settings(context.project.hardware)
    yield Step(
        name="plan",
        summary="Size the array for NumPy's products",
        run="winoforge.library.planner:plan",
        modules=FAMILIES.modules(),
        params=plan_params(context),
        outputs=[PLAN, LOGIC],
        packages=["numpy"],
    )
    yield from logic_steps()
    yield Step(
        name="sim",
        summary="Run calls on the RTL against NumPy, and count their cycles",
        run="winoforge.library.sim:sim",
        params={"seed": context.project.seed},
        inputs={"plan": PLAN, "program": Path("build/sim")},
        outputs=[Path("build/sim.json")],
        packages=["numpy"],
    )
    yield from board_steps(context, _with_functions)
    boards = [board_facts(board, "rtl") for board in context.boards]
    yield Step(
        name="report",
        summary="Write build/report.html",
        run="winoforge.library.report:report",
        params={"boards": [board.model_dump(mode="json") for board in boards]},
        inputs={"plan": PLAN},
        optional_inputs=array_results(context),
        outputs=[Path("build/report.html")],
        sources=[TEMPLATES / "report"],
        packages=["jinja2"],
    )


def _with_functions(deploy: Step) -> Step:
    sources = deploy.sources
    assert not callable(sources)
    return replace(
        deploy,
        run="winoforge.library.deploy:deploy",
        inputs={**deploy.inputs, "plan": PLAN},
        sources=[*sources, *library_files().values()],
    )
