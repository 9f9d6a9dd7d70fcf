"""What every group of steps is told about the project."""

from dataclasses import dataclass
from pathlib import Path

from winoforge.config.board import Board
from winoforge.config.project import Project, Settings
from winoforge.search.outline import Outline


@dataclass(frozen=True)
class BoardsContext:
    """All that a library has."""

    root: Path  # the project's folder
    project: Settings
    boards: tuple[Board, ...]

    @property
    def is_array(self) -> bool:
        return True

    @property
    def layer_ids(self) -> tuple[str, ...]:
        return ()


@dataclass(frozen=True)
class Context(BoardsContext):
    """Of a project with a network."""

    project: Project
    outline: Outline
    listed_images: tuple[str, ...] = ()  # the files that the dataset's CSVs name

    @property
    def is_array(self) -> bool:
        return self.outline.architecture == "array"

    @property
    def layer_ids(self) -> tuple[str, ...]:
        return self.outline.layer_ids
