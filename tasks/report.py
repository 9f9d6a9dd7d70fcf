"""One HTML page on everything that the build found."""

from collections.abc import Iterator
from pathlib import Path

from winoforge.config.board import Board
from winoforge.config.training import SearchSettings
from winoforge.families.table import FAMILIES
from winoforge.flows.open.flow import array_counts
from winoforge.flows.table import FLOWS
from winoforge.report.board import BoardFacts
from winoforge.resources import TEMPLATES
from winoforge.runner.step import Step
from winoforge.tasks.boards import targets
from winoforge.tasks.context import BoardsContext, Context
from winoforge.tasks.training import trained_folders

BUILD = Path("build")


def steps(context: Context) -> Iterator[Step]:
    project = context.project
    engine = "rtl" if context.outline.architecture == "array" else project.hardware.engine
    boards = [board_facts(board, engine) for board in context.boards]
    yield Step(
        name="report",
        summary="Write build/report.html",
        run="winoforge.report.page:report",
        modules=context.outline.op_modules(),
        params={
            "model": project.model,
            "source": project.dataset.source,
            "engine": engine,
            "seed": project.seed,
            "allowed_drop": project.quantize.max_accuracy_drop,
            "search": (project.search or SearchSettings()).model_dump(mode="json"),
            "original": context.outline.candidates[0].network.model_dump(mode="json"),
            "boards": [board.model_dump(mode="json") for board in boards],
        },
        inputs={
            "data": BUILD / "data",
            "trained": BUILD / "trained.npz",
            "quantized": BUILD / "quantized.npz",
            **{name: BUILD / f"{name}.json" for name in ("search", "evaluation", "plan")},
            **{f"train:{index}": folder for index, folder in trained_folders(context).items()},
        },
        optional_inputs=_hardware_results(context, boards),
        outputs=[BUILD / "report.html"],
        sources=[TEMPLATES / "report"],
        packages=["matplotlib", "pillow", "jinja2"],
    )


def board_facts(board: Board, engine: str) -> BoardFacts:
    flow = FLOWS[board.flow]
    return BoardFacts(
        name=board.name,
        part=board.part,
        family=board.family,
        capacity=board.capacity,
        reserved=board.reserved,
        block_kbit=FAMILIES[board.family].block_kbit,
        needs=flow.needs,
        from_cpp=flow.builds_cpp and engine == "hls",
    )


def array_results(context: BoardsContext) -> dict[str, Path]:
    routed = {
        f"bitstream:{target.board.name}": target.folder / "bitstream.json"
        for _, target in targets(context)
    }
    return {"sim": BUILD / "sim.json", **array_counts(context.boards), **routed}


def _hardware_results(context: Context, boards: list[BoardFacts]) -> dict[str, Path]:
    """Only what a plain `doit` makes, so that asking for the report starts no other long run."""
    routed = {f"bitstream:{board.name}": BUILD / board.name / "bitstream.json" for board in boards}
    if context.is_array:
        return array_results(context)
    by_layer = ["synth"] if boards else []
    if any(board.from_cpp for board in boards):
        by_layer.append("hls")
    return {
        **{name: BUILD / f"{name}.json" for name in ("csim", "sim")},
        **routed,
        **{
            f"{kind}:{layer_id}": BUILD / "layers" / layer_id / f"{kind}.json"
            for kind in by_layer
            for layer_id in context.outline.layer_ids
        },
    }
