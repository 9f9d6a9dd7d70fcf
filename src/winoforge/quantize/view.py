"""Some rows of a split, in an order of their own."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from winoforge.data.store import Split
from winoforge.ops.op import Floats

Rows = NDArray[np.intp]


@dataclass(frozen=True)
class View:
    split: Split
    rows: Rows
    bounds: Floats | None = None  # [2][channel]: samples are clipped to these

    @classmethod
    def of(cls, samples: "Split | View") -> "View":
        return samples if isinstance(samples, View) else cls(samples, np.arange(len(samples)))

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, part: slice | NDArray[Any]) -> "View":
        return replace(self, rows=self.rows[part])

    @property
    def labels(self) -> NDArray[np.int64]:
        return self.split.labels[self.rows]

    def batches(self, size: int) -> Iterator[Floats]:
        for start in range(0, len(self), size):
            x = self.split.read(self.rows[start : start + size])
            if self.bounds is not None:
                x = x.reshape(-1, self.bounds.shape[1]).clip(*self.bounds).reshape(x.shape)
            yield x


def places_in_class(labels: NDArray[np.int64]) -> Rows:
    """For each sample, how many before it have its class."""
    order = np.argsort(labels, kind="stable")
    places = np.empty(len(labels), np.intp)
    places[order] = np.arange(len(labels)) - np.searchsorted(labels[order], labels[order])
    return places
