"""All that a host must know about a built accelerator, as a deployment folder stores it."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from winoforge.runtime.errors import WinoforgeError
from winoforge.runtime.layout import Integers, Record
from winoforge.runtime.preprocess import Preprocessing

FILE = "accelerator.json"
VERSION = 1


@dataclass(frozen=True)
class Coding:
    """An integer q of `bits` bits stands for `scale * (q - zero_point)`."""

    scale: float
    zero_point: int
    bits: int

    def encode(self, values: NDArray[np.float32]) -> NDArray[np.int16]:
        limit = 1 << (self.bits - 1)
        steps: NDArray[np.float64] = np.rint(values.astype(np.float64) / self.scale)
        return np.clip(steps + self.zero_point, -limit, limit - 1).astype(np.int16)

    def decode(self, q: Integers) -> NDArray[np.float32]:
        return ((q.astype(np.float64) - self.zero_point) * self.scale).astype(np.float32)


@dataclass(frozen=True)
class Model:
    """What stands before and after the integer network, wherever that runs."""

    classes: tuple[str, ...]
    preprocessing: Preprocessing
    input: Coding
    output: Coding
    outputs: int  # scores a sample
    threshold: float | None  # a lone score above this means the second class


@dataclass(frozen=True)
class Hardware:
    board: str
    kind: str  # which of `drivers.DRIVERS` reaches it
    identity: str  # 16 bytes in hex
    image: Record
    scores: Record
    seconds_per_image: float  # of a lone image, at most; for time limits only
    baud: int | None = None


def save_description(folder: Path, model: Model, hardware: Hardware) -> None:
    record = {
        "version": VERSION,
        "model": asdict(model) | {"preprocessing": json.loads(model.preprocessing.to_json())},
        "hardware": asdict(hardware),
    }
    (folder / FILE).write_text(json.dumps(record, indent=2) + "\n")


def load_description(folder: Path) -> tuple[Model, Hardware]:
    path = folder / FILE
    try:
        record = json.loads(path.read_bytes())
        if record["version"] > VERSION:
            raise WinoforgeError(f"{path}: a newer winoforge wrote this. Upgrade winoforge.")
        model, hardware = record["model"], record["hardware"]
        records = {key: Record(**hardware[key]) for key in ("image", "scores")}
        return (
            Model(
                classes=tuple(model["classes"]),
                preprocessing=Preprocessing.from_json(json.dumps(model["preprocessing"])),
                input=Coding(**model["input"]),
                output=Coding(**model["output"]),
                outputs=model["outputs"],
                threshold=model["threshold"],
            ),
            Hardware(**(hardware | records)),
        )
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise WinoforgeError(
            f"{path}: cannot be read ({error}). Copy the deployment folder again."
        ) from error
