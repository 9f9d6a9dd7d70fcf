"""A task for each candidate that is trained, and the choice among them."""

from collections.abc import Iterator
from pathlib import Path

from winoforge.config.training import SearchSettings, TrainSettings
from winoforge.ops.table import OPS
from winoforge.runner.step import Step
from winoforge.tasks.context import Context
from winoforge.train.history import WEIGHTS

IMPORTED = Path("build/imported.npz")
# Below this many MACs an image, candidates gain more from training side by side than from threads.
THREADED_MACS = 200_000_000
THREADS = 4
MACS_PER_EFFORT = 5_000_000  # about a second for an epoch of 1,000 images


def steps(context: Context) -> Iterator[Step]:
    project, outline = context.project, context.outline
    search = project.search or SearchSettings()
    folders = trained_folders(context)
    parent = None
    if outline.trained_file:
        parent = IMPORTED
        yield Step(
            name="import",
            summary="Read the trained model file",
            run="winoforge.frontends.stage:import_model",
            modules=OPS.modules(),
            params={"outputs": list(project.outputs), "input_size": list(project.input_size)},
            inputs={"model": Path(outline.trained_file)},
            listed_files=outline.weight_files,
            outputs=[IMPORTED],
            packages=["numpy", "h5py", "onnx"],
        )
    for index, folder in folders.items():
        yield _train_step(context, index, folder, parent)
        if search.inherit:
            parent = folder / WEIGHTS
    yield Step(
        name="search",
        summary="Choose the cheapest candidate that keeps its validation accuracy",
        run="winoforge.search.choose:search",
        modules=context.outline.op_modules(),
        params={
            "metric": outline.metric,
            "search": search.model_dump(mode="json"),
            "candidates": [candidate.model_dump(mode="json") for candidate in outline.candidates],
        },
        inputs={str(index): folder for index, folder in folders.items()} or {"imported": IMPORTED},
        outputs=[Path("build/search.json"), Path("build/trained.npz")],
    )


def trained_folders(context: Context) -> dict[int, Path]:
    """Where each candidate that has a task leaves its weights and its history."""
    project, outline = context.project, context.outline
    if outline.trained_file and not (project.train or project.search):
        return {}
    return {
        index: Path(f"build/train/{index}")
        for index, candidate in enumerate(outline.candidates)
        if not candidate.skipped
    }


def _train_step(context: Context, index: int, folder: Path, parent: Path | None) -> Step:
    """Its key holds nothing of the search's length, the bits, the budget or the boards."""
    project, candidate = context.project, context.outline.candidates[index]
    settings = project.train or TrainSettings()
    as_it_is = index == 0 and context.outline.trained_file and not project.train
    threads = settings.threads or (THREADS if candidate.macs >= THREADED_MACS else 1)
    return Step(
        name=f"train:{index}",
        summary=f"{'Score' if as_it_is else 'Train'} candidate {index} ({candidate.macs:,} MACs)",
        run="winoforge.search.stage:train",
        modules=context.outline.op_modules(),
        params={
            "network": candidate.network.model_dump(mode="json"),
            "train": None if as_it_is else settings.model_dump(mode="json", exclude={"threads"}),
            "seed": project.seed,
            "threads": threads,
            "folder": folder.as_posix(),
        },
        inputs={"data": Path("build/data"), **({"parent": parent} if parent else {})},
        outputs=[folder],
        packages=["tensorflow", "keras", "numpy"],
        threads=threads,
        fixed_threads=True,
        effort=10 + candidate.macs * settings.epochs // MACS_PER_EFFORT,
    )
