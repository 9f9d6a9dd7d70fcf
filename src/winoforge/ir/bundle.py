"""One file holding a typed header and its arrays: an .npz that needs no pickle."""

import json
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from winoforge.errors import WinoforgeError

Arrays = dict[str, NDArray[Any]]
Header = TypeVar("Header", bound=BaseModel)


def save_bundle(
    path: Path, kind: str, version: int, header: BaseModel, groups: Mapping[str, Arrays]
) -> None:
    """Equal contents give equal bytes. `groups` holds each layer's arrays, by the layer's name."""
    # Layer names are users' text, so the archive's members are numbered instead.
    index = [(group, key) for group, arrays in groups.items() for key in sorted(arrays)]
    text = json.dumps(
        {"kind": kind, "version": version, "header": header.model_dump(mode="json"), "index": index}
    )
    members = [np.ascontiguousarray(groups[group][key]) for group, key in index]
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        np.savez(file, *members, json=np.frombuffer(text.encode(), np.uint8))


def load_bundle(
    path: Path, kind: str, version: int, header: type[Header]
) -> tuple[Header, dict[str, Arrays]]:
    try:
        with np.load(path, allow_pickle=False) as archive:
            record = json.loads(archive["json"].tobytes())
            if record["kind"] != kind:
                raise WinoforgeError(f"{path}: holds a {record['kind']}, not a {kind}.")
            if record["version"] > version:
                raise WinoforgeError(
                    f"{path}: format {record['version']} is newer than this winoforge reads "
                    f"({version}). Upgrade winoforge."
                )
            groups: dict[str, Arrays] = {}
            for number, (group, key) in enumerate(record["index"]):
                groups.setdefault(group, {})[key] = archive[f"arr_{number}"]
            return header.model_validate(record["header"]), groups
    except (OSError, EOFError, KeyError, ValueError, zipfile.BadZipFile) as error:
        raise WinoforgeError(
            f"{path}: cannot be read as a {kind} ({error}). Run doit to make it again."
        ) from error
