"""The record of one training, as build/train/<n>/history.json holds it."""

from pathlib import Path
from typing import Literal

from winoforge.frozen import Frozen

HISTORY = "history.json"
WEIGHTS = "trained.npz"


class Epoch(Frozen):
    loss: float
    accuracy: float
    validation_loss: float
    validation_accuracy: float


class History(Frozen):
    version: Literal[1] = 1
    epochs: tuple[Epoch, ...]
    kept_epoch: int  # counted from 1; 0 means that the starting weights were kept
    validation_accuracy: float  # of the weights that were kept
    inherited_layers: tuple[str, ...] = ()
    device: Literal["cpu", "gpu"] = "cpu"

    @classmethod
    def load(cls, folder: Path) -> "History":
        return cls.model_validate_json((folder / HISTORY).read_bytes())
