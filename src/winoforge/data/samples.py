"""What a source holds, before any of it is decoded."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Stack:
    """An array of samples in a file, which is read a piece at a time."""

    shape: tuple[int, ...]  # of one sample
    dtype: np.dtype[Any]
    chunks: Callable[[], Iterator[NDArray[Any]]]


@dataclass(frozen=True)
class Samples:
    origin: str  # the source, as the user wrote it
    classes: tuple[str, ...]
    # A name for each sample that other samples' coming and going leave alone: the split hashes it.
    keys: Sequence[str]
    labels: Sequence[str]
    groups: Sequence[str] | None = None
    folder: Path | None = None  # for image files: what their keys are relative to
    stack: Stack | None = None
    numbered: bool = False  # the labels are the numbers of the network's outputs
    notes: Sequence[str] = ()  # warnings
    # Labels that are no classes, by the name of their array. `labels` then holds empty names.
    targets: Mapping[str, Stack] = field(default_factory=dict)

    @classmethod
    def classless(cls, origin: str, keys: Sequence[str], **fields: Any) -> "Samples":
        return cls(origin, (), keys, [""] * len(keys), **fields)

    @property
    def labelled(self) -> bool:
        return bool(self.classes or self.targets)

    def describe(self, index: int) -> str:
        key = self.keys[index]
        if self.folder is None:
            return f"{self.origin}[{key}]"
        is_table = self.origin.lower().endswith((".csv", ".tsv"))
        return str((Path(self.origin).parent if is_table else Path(self.origin)) / key)


def some(names: Sequence[str], limit: int = 5) -> str:
    """A list short enough for a message."""
    rest = f" and {len(names) - limit:,} more" if len(names) > limit else ""
    return ", ".join(names[:limit]) + rest
