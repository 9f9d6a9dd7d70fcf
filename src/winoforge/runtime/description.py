"""All that a host must know about a built accelerator, as a deployment folder stores it."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from winoforge.runtime.coding import Coding
from winoforge.runtime.errors import WinoforgeError
from winoforge.runtime.layout import Record
from winoforge.runtime.outputs import Output
from winoforge.runtime.preprocess import Preprocessing
from winoforge.runtime.ranges import DataRange

FILE = "accelerator.json"
VERSION = 3


@dataclass(frozen=True)
class Model:
    """What stands before and after the integer network, wherever that runs."""

    classes: tuple[str, ...]
    preprocessing: Preprocessing
    input: Coding
    output: Coding
    outputs: int  # scores a sample
    threshold: float | None  # a lone score above this means the second class
    data_range: DataRange | None = None  # format 1 has none
    # New in format 3.
    objective: str = "classes"
    parts: tuple[Output, ...] = ()  # the model's outputs
    codings: tuple[Coding, ...] = ()  # one for each, in place of `output`


@dataclass(frozen=True)
class Hardware:
    board: str
    kind: str  # which of `drivers.DRIVERS` reaches it
    identity: str  # 16 bytes in hex
    image: Record
    scores: Record
    seconds_per_image: float  # of a lone image, at most; for time limits only
    baud: int | None = None
    core_images_per_second: float | None = None  # from the plan's cycles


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
                input=Coding(**_fields(model["input"])),
                output=Coding(**_fields(model["output"])),
                outputs=model["outputs"],
                threshold=model["threshold"],
                data_range=DataRange(**model["data_range"]) if model.get("data_range") else None,
                objective=model.get("objective", "classes"),
                parts=tuple(Output(**_fields(each)) for each in model.get("parts", ())),
                codings=tuple(Coding(**_fields(each)) for each in model.get("codings", ())),
            ),
            Hardware(**(hardware | records)),
        )
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise WinoforgeError(
            f"{path}: cannot be read ({error}). Copy the deployment folder again."
        ) from error


def _fields(record: dict[str, Any]) -> dict[str, Any]:
    return {key: _tuples(value) for key, value in record.items()}


def _tuples(value: Any) -> Any:
    return tuple(map(_tuples, value)) if isinstance(value, list) else value
