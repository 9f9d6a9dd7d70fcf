"""The prepared data in build/data/: each split's raw samples and labels as .npy files."""

import json
import math
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import NDArray

from winoforge.data.preprocess import Preprocessing
from winoforge.errors import WinoforgeError
from winoforge.objectives.table import OBJECTIVES
from winoforge.runtime.outputs import Output

if TYPE_CHECKING:
    from winoforge.objectives.objective import Objective

VERSION = 2
SplitName = Literal["train", "validation", "test"]
SPLITS: tuple[SplitName, ...] = ("train", "validation", "test")
Indices = Sequence[int] | NDArray[np.integer[Any]] | slice


class Split:
    """Samples in a seeded order that mixes the classes, so any prefix is a fair sample.

    They are read rather than mapped, so that memory does not grow with their number.
    """

    def __init__(self, folder: Path, name: str, preprocessing: Preprocessing) -> None:
        self._path = folder / f"{name}.npy"
        self._targets = folder / f"{name}_targets.npy"
        self._preprocessing = preprocessing
        # Class numbers. They are all 0 where samples have no class.
        self.labels: NDArray[np.int64] = np.load(folder / f"{name}_labels.npy")
        self._start: int = np.load(self._path, mmap_mode="r").offset
        self._size = math.prod(preprocessing.raw_shape) * np.dtype(preprocessing.dtype).itemsize

    @classmethod
    def create(
        cls, folder: Path, name: str, preprocessing: Preprocessing, labels: NDArray[Any]
    ) -> "Split":
        """A split of blank samples, for `write` to fill in any order."""
        np.save(folder / f"{name}_labels.npy", np.asarray(labels, np.int64))
        (folder / f"{name}_targets.npy").unlink(missing_ok=True)
        shape = (len(labels), *preprocessing.raw_shape)
        np.lib.format.open_memmap(folder / f"{name}.npy", "w+", preprocessing.dtype, shape)
        return cls(folder, name, preprocessing)

    def __len__(self) -> int:
        return len(self.labels)

    def write(self, indices: Indices, raw: NDArray[Any]) -> None:
        with self._path.open("r+b") as file:
            for offset, sample in zip(self._offsets(indices), raw, strict=True):
                file.seek(offset)
                file.write(sample.astype(self._preprocessing.dtype, copy=False).tobytes())

    def raw(self, indices: Indices) -> NDArray[Any]:
        offsets = self._offsets(indices)
        raw = np.empty((len(offsets), *self._preprocessing.raw_shape), self._preprocessing.dtype)
        with self._path.open("rb", buffering=0) as file:
            for offset, sample in zip(offsets, raw, strict=True):
                if os.preadv(file.fileno(), [sample], offset) != self._size:
                    raise WinoforgeError(f"{self._path}: cut short. Run doit to make it again.")
        return raw

    def read(self, indices: Indices) -> NDArray[np.float32]:
        return self._preprocessing.apply(self.raw(indices))

    def write_targets(self, rows: Sequence[int], targets: NDArray[Any]) -> None:
        mode: Literal["r+", "w+"] = "r+" if self._targets.exists() else "w+"
        shape = (len(self), *targets.shape[1:])
        np.lib.format.open_memmap(self._targets, mode, targets.dtype, shape)[rows] = targets

    def targets(self, indices: Indices) -> NDArray[Any]:
        """Labels, as the objective has them."""
        stored = np.load(self._targets, mmap_mode="r") if self._targets.exists() else self.labels
        return np.array(stored[indices])

    def target_batches(self, size: int) -> Iterator[NDArray[Any]]:
        return (self.targets(slice(start, start + size)) for start in range(0, len(self), size))

    def batches(self, size: int) -> Iterator[tuple[NDArray[np.float32], NDArray[Any]]]:
        for start in range(0, len(self), size):
            part = slice(start, start + size)
            yield self.read(part), self.targets(part)

    def _offsets(self, indices: Indices) -> list[int]:
        rows = range(len(self))
        chosen = rows[indices] if isinstance(indices, slice) else [rows[i] for i in indices]
        return [self._start + row * self._size for row in chosen]


@dataclass(frozen=True)
class Dataset:
    folder: Path
    classes: tuple[str, ...]
    preprocessing: Preprocessing
    # New in format 2.
    objective: str = "classes"
    labelled: bool = True

    @property
    def by_class(self) -> bool:
        """Whether each sample has a class."""
        return self.labelled and OBJECTIVES[self.objective].by_class

    def objective_for(self, outputs: tuple[Output, ...]) -> "Objective":
        return OBJECTIVES[self.objective](outputs, self.classes)

    @classmethod
    def create(
        cls,
        folder: Path,
        classes: Sequence[str],
        preprocessing: Preprocessing,
        objective: str = "classes",
        labelled: bool = True,
    ) -> "Dataset":
        folder.mkdir(parents=True, exist_ok=True)
        record = {"classes": classes, "objective": objective, "labelled": labelled}
        (folder / "dataset.json").write_text(json.dumps({"version": VERSION, **record}))
        (folder / "preprocessing.json").write_text(preprocessing.to_json())
        return cls(folder, tuple(classes), preprocessing, objective, labelled)

    @classmethod
    def open(cls, folder: Path) -> "Dataset":
        try:
            record = json.loads((folder / "dataset.json").read_text())
            if record["version"] > VERSION:
                raise WinoforgeError(f"{folder}: a newer winoforge wrote this. Upgrade winoforge.")
            preprocessing = Preprocessing.from_json((folder / "preprocessing.json").read_text())
            later = {key: record[key] for key in ("objective", "labelled") if key in record}
            return cls(folder, tuple(record["classes"]), preprocessing, **later)
        except (OSError, ValueError, KeyError) as error:
            raise WinoforgeError(
                f"{folder}: holds no prepared data ({error}). Run `doit data`."
            ) from error

    def add(self, name: SplitName, raw: NDArray[Any], labels: NDArray[Any]) -> None:
        """Writes a whole split that is already in memory."""
        split = Split.create(self.folder, name, self.preprocessing, labels)
        split.write(slice(None), self.preprocessing.as_raw(self.preprocessing.conform(raw)))

    def split(self, name: str) -> Split:
        return Split(self.folder, name, self.preprocessing)
