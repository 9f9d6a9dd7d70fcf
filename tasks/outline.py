"""The checks before training, remembered so that a run with nothing to do need not repeat them."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from winoforge.config.board import Board
from winoforge.config.project import Project
from winoforge.data import table
from winoforge.families.table import FAMILIES
from winoforge.frontends.load import model_path
from winoforge.kernels.table import KERNELS
from winoforge.objectives.table import OBJECTIVES
from winoforge.ops.table import OPS
from winoforge.runner.code import package_version
from winoforge.runner.digests import digest_of
from winoforge.runner.places import STATE, read_sealed, write_memo
from winoforge.runner.workspace import Workspace
from winoforge.search.outline import Outline, make_outline


def images_in_tables(workspace: Workspace, project: Project) -> tuple[str, ...]:
    """The files that the dataset's CSVs name."""
    tables = [path for path in dataset_paths(project) if path.suffix.lower() in table.SUFFIXES]
    if not tables:
        return ()

    def make() -> list[str]:
        return [file for path in tables for file in table.listed_images(workspace.root, path)]

    key = [_dataset_key(workspace, project), workspace.code.closure(table.__name__).modules]
    return tuple(_remembered(workspace, "listed", key, make))


def outline_of(
    workspace: Workspace, project: Project, boards: Sequence[Board], listed: tuple[str, ...]
) -> Outline:
    def make() -> Any:
        from winoforge.data.scan import survey

        found = survey(workspace.root, project.dataset, OBJECTIVES[project.objective].by_class)
        return make_outline(workspace.root, project, boards, found).model_dump(mode="json")

    listed_code = [*OPS.modules(), *KERNELS.modules(), *FAMILIES.modules(), *OBJECTIVES.modules()]
    model = model_path(workspace.root, project.model)
    key = [
        project.model_dump(mode="json", exclude={"executor", "vendor"}),
        sorted(
            project.hardware.model_fields_set
        ),  # the array refuses some defaults if they are named
        [board.model_dump(mode="json") for board in boards],
        workspace.digests.look_once(_relative(model, workspace.root)).digest,
        _dataset_key(workspace, project),
        listed and workspace.digests.look_once(listed).digest,
        workspace.code.closure(
            "winoforge.search.outline", "winoforge.data.scan", *listed_code
        ).modules,
        package_version("pydantic"),
    ]
    return Outline.model_validate(_remembered(workspace, "outline", key, make))


def dataset_paths(project: Project) -> list[Path]:
    origins = (project.dataset.source, project.dataset.test)
    return [Path(origin) for origin in origins if origin and not origin.startswith("builtin:")]


def _dataset_key(workspace: Workspace, project: Project) -> list[tuple[str, str]]:
    paths = dataset_paths(project)
    return [(str(path), workspace.digests.look_once(path).digest) for path in paths]


def _relative(path: Path, root: Path) -> Path:
    return path.relative_to(root) if path.is_relative_to(root) else path


def _remembered(workspace: Workspace, name: str, key: Any, make: Callable[[], Any]) -> Any:
    file, digest = workspace.root / STATE / "hashes" / f"{name}.memo", digest_of(key)
    memo = read_sealed(file)
    if memo.get("key") == digest:
        return memo["value"]
    value = make()
    write_memo(file, {"key": digest, "value": value})
    return value
