"""All that a host must know about a built accelerator, as a deployment folder stores it."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from winoforge.runtime.array.shape import ArrayShape
from winoforge.runtime.coding import Coding
from winoforge.runtime.errors import WinoforgeError
from winoforge.runtime.layout import Record
from winoforge.runtime.outputs import Output
from winoforge.runtime.ranges import DataRange
from winoforge.runtime.weights import FILE as WEIGHTS_FILE
from winoforge.runtime.weights import Weights

if TYPE_CHECKING:
    from winoforge.runtime.preprocess import Preprocessing

FILE = "accelerator.json"
VERSION = 5
# A folder is written in the oldest format that can hold it, which older runtimes can then read.
_WITHOUT_ARRAY, _WITHOUT_WEIGHTS = 4, 3
_COPY_AGAIN = "Copy the deployment folder again."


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
    identity: str  # the bitstream's, 16 bytes in hex. With `weights`, it covers the logic alone
    image: Record
    scores: Record
    seconds_per_image: float  # of a lone image, at most; for time limits only
    baud: int | None = None
    core_images_per_second: float | None = None  # from the plan's cycles
    # New in format 4, which stores their identity here, and the rest in a file of their own.
    weights: Weights | None = None
    # New in format 5. An array's `weights` are its program, if it has a network.
    array: ArrayShape | None = None
    memory_bytes: int | None = None  # that the array may use


def save_description(folder: Path, model: Model | None, hardware: Hardware) -> None:
    stored = asdict(replace(hardware, weights=None))
    if hardware.weights:
        stored["weights"] = hardware.weights.identity.hex()
        (folder / WEIGHTS_FILE).write_bytes(hardware.weights.data)
    for key in ("weights", "array", "memory_bytes"):
        if stored[key] is None:
            del stored[key]
    older = _WITHOUT_ARRAY if hardware.weights else _WITHOUT_WEIGHTS
    record = {
        "version": VERSION if hardware.array else older,
        "model": model
        and asdict(model) | {"preprocessing": json.loads(model.preprocessing.to_json())},
        "hardware": stored,
    }
    (folder / FILE).write_text(json.dumps(record, indent=2) + "\n")


def load_description(folder: Path) -> tuple[Model, Hardware]:
    with _opened(folder) as record:
        if record["model"] is None:
            raise WinoforgeError(
                f"{folder}: has an array and no network, so it cannot predict. "
                "Use it through winoforge.numpy."
            )
        return _model(record["model"]), _hardware(folder, record["hardware"])


def load_hardware(folder: Path) -> Hardware:
    """Also of a folder that has no network."""
    with _opened(folder) as record:
        return _hardware(folder, record["hardware"])


@contextmanager
def _opened(folder: Path) -> Iterator[dict[str, Any]]:
    path = folder / FILE
    try:
        record = json.loads(path.read_bytes())
        if record["version"] > VERSION:
            raise WinoforgeError(f"{path}: a newer winoforge wrote this. Upgrade winoforge.")
        yield record
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise WinoforgeError(f"{path}: cannot be read ({error}). {_COPY_AGAIN}") from error


def _model(model: dict[str, Any]) -> Model:
    from winoforge.runtime.preprocess import Preprocessing  # an array alone needs no Pillow

    return Model(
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
    )


def _hardware(folder: Path, hardware: dict[str, Any]) -> Hardware:
    parts: dict[str, Any] = {key: Record(**hardware[key]) for key in ("image", "scores")}
    parts["array"] = ArrayShape(**hardware["array"]) if hardware.get("array") else None
    parts["weights"] = _weights(folder, hardware)
    return Hardware(**(hardware | parts))


def _weights(folder: Path, hardware: dict[str, Any]) -> Weights | None:
    if hardware.get("weights") is None:
        return None
    path = folder / WEIGHTS_FILE
    weights = Weights.read(path, _COPY_AGAIN)
    if weights.logic.hex() != hardware["identity"]:
        raise WinoforgeError(
            f"{path}: was made for other logic ({weights.logic.hex()}) than this folder's "
            f"({hardware['identity']}). {_COPY_AGAIN}"
        )
    if weights.identity.hex() != hardware["weights"]:
        raise WinoforgeError(
            f"{path}: is from another training than {FILE}, which has the scales that go with the "
            "weights. Copy the two together."
        )
    return weights


def _fields(record: dict[str, Any]) -> dict[str, Any]:
    return {key: _tuples(value) for key, value in record.items()}


def _tuples(value: Any) -> Any:
    return tuple(map(_tuples, value)) if isinstance(value, list) else value
