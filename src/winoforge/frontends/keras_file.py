"""The two containers that Keras saves: HDF5, and the zip archive of `.keras`."""

import json
import re
import shutil
import tempfile
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import h5py
from numpy.typing import NDArray

from winoforge.errors import WinoforgeError
from winoforge.frontends.builder import MALFORMED
from winoforge.network.check import MAX_PARAMETERS, check_layer_count, check_parameter_count

MODEL_CLASSES = ("Sequential", "Functional", "Model")

_OWN_MODULES = ("keras", "tf_keras", "tensorflow")
_MAX_CONFIG_BYTES = 1 << 24
_MAX_WEIGHT_BYTES = 16 * MAX_PARAMETERS  # with room for an optimiser's state

Stored = dict[str, NDArray[Any]]  # arrays by their path in the file


@dataclass
class SavedLayer:
    """A layer, or a model with `children`, as the file describes it."""

    record: dict[str, Any]
    children: list["SavedLayer"]
    arrays: list[NDArray[Any]] = field(default_factory=list)
    from_keras_2: bool = False  # or earlier

    @property
    def kind(self) -> str:
        return str(self.record["class_name"])

    @property
    def config(self) -> dict[str, Any]:
        config = self.record["config"]
        return (
            config if isinstance(config, dict) else {}
        )  # up to Keras 2.2, a Sequential's is a list

    @property
    def name(self) -> str:
        return str(self.record.get("name") or self.config.get("name") or self.kind)

    def leaves(self) -> Iterator["SavedLayer"]:
        for child in self.children:
            yield from child.leaves() if child.kind in MODEL_CLASSES else [child]


def is_built_in(record: dict[str, Any]) -> bool:
    """HDF5 files name no module, so there a custom class shows only by its unknown name."""
    return str(record.get("module", "keras")).partition(".")[0] in _OWN_MODULES


def read_keras_file(path: Path) -> SavedLayer:
    """Goes by content, since Keras up to 2.12 wrote HDF5 under the name `.keras` too."""
    try:
        return _read_hdf5(path) if h5py.is_hdf5(path) else _read_archive(path)
    except (*MALFORMED, OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
        raise WinoforgeError(
            f"is damaged, or is no Keras model ({error}). Save it again with model.save()."
        ) from error


def _read_hdf5(path: Path) -> SavedLayer:
    with h5py.File(path, "r", locking=False) as file:
        if "model_config" not in file.attrs:
            raise WinoforgeError(
                "holds no architecture, as when it is made by save_weights(). Use model.save()."
            )
        model = _model(file.attrs["model_config"], file.attrs.get("keras_version", "2"))
        stored = _read_arrays(file, ("model_weights/",))
        for layer in model.children:
            folder = f"model_weights/{layer.name}"
            if not any(key.startswith(f"{folder}/") for key in stored):
                continue
            names = _weight_names(file[folder].attrs)
            arrays = {name: stored[f"{folder}/{name}"] for name in names}
            if layer.kind in MODEL_CLASSES:
                _share_out(arrays, list(layer.leaves()))
            else:
                layer.arrays = list(arrays.values())
    return model


def _weight_names(attributes: Any) -> list[str]:
    """A long list is stored in numbered parts."""
    keys = sorted((key for key in attributes if key.startswith("weight_names")), key=_by_number)
    names = [name for key in keys for name in attributes[key]]
    return [name.decode() if isinstance(name, bytes) else name for name in names]


def _by_number(key: str) -> tuple[int, str]:
    return len(key), key


def _share_out(arrays: Stored, layers: list[SavedLayer]) -> None:
    """A nested model's weights are one list, whose order depends on what was frozen: use names.

    TensorFlow may have added a number to a layer's name. A layer that gets the wrong count of
    arrays is refused later.
    """
    owners = {key: f"/{key.rpartition('/')[0]}" for key in arrays}
    names = sorted((f"/{layer.name}" for layer in layers), key=len, reverse=True)
    if not all(owner.endswith(tuple(names)) for owner in owners.values()):
        owners = {key: re.sub(r"_\d+$", "", owner) for key, owner in owners.items()}
    for key, owner in owners.items():
        longest = next((name for name in names if owner.endswith(name)), None)
        for layer in layers:
            if f"/{layer.name}" == longest:
                layer.arrays.append(arrays[key])


def _read_archive(path: Path) -> SavedLayer:
    with zipfile.ZipFile(path) as archive, tempfile.TemporaryFile() as unpacked:
        limits = dict.fromkeys(("config.json", "metadata.json"), _MAX_CONFIG_BYTES)
        limits["model.weights.h5"] = _MAX_WEIGHT_BYTES
        for member, limit in limits.items():
            if member in archive.namelist() and archive.getinfo(member).file_size > limit:
                raise WinoforgeError(f"its {member} is larger than the limit of {limit:,} bytes.")
        version = "3"
        if "metadata.json" in archive.namelist():
            version = json.loads(archive.read("metadata.json")).get("keras_version", version)
        model = _model(archive.read("config.json"), version)
        with archive.open("model.weights.h5") as packed:
            shutil.copyfileobj(packed, unpacked)
        with h5py.File(unpacked, "r") as file:
            stored = _read_arrays(file, ("layers", "_layer_checkpoint_dependencies"))
    # Keras 2.13 had another word for `layers`, and on Windows it joined paths with backslashes.
    renamed = {
        key.replace("\\", "/").replace("_layer_checkpoint_dependencies", "layers"): array
        for key, array in stored.items()
    }
    _attach(model, renamed, "")
    return model


def _attach(model: SavedLayer, stored: Stored, prefix: str) -> None:
    """Folders are named after classes, in order: conv2d, conv2d_1 and so on."""
    seen: Counter[str] = Counter()
    for layer in model.children:
        stem = re.sub("(?<=[a-z])(?=[A-Z])|(?<=.)(?=[A-Z][a-z])", "_", layer.kind).lower()
        folder = f"{prefix}layers/{stem}" + (f"_{seen[stem]}/" if seen[stem] else "/")
        seen[stem] += 1
        while (key := f"{folder}vars/{len(layer.arrays)}") in stored:
            layer.arrays.append(stored[key])
        if (key := f"{folder}activation/vars/0") in stored:  # as in Dense(activation=PReLU())
            layer.arrays.append(stored[key])
        _attach(layer, stored, folder)


def _read_arrays(file: Any, prefixes: tuple[str, ...]) -> Stored:
    datasets = {}

    def note(key: str, link: Any) -> str | None:
        if not isinstance(link, h5py.HardLink):
            return key
        if isinstance(item := file[key], h5py.Dataset) and key.startswith(prefixes):
            datasets[key] = item
            return key if item.external or item.is_virtual else None
        return None

    if outside := file.visititems_links(note):
        raise WinoforgeError(
            f"{outside!r} is a link to data elsewhere, which is not followed. Save the model again."
        )
    numeric = {
        key: item
        for key, item in datasets.items()
        if item.dtype.kind in "fiu" or _is_bfloat16(item)
    }
    check_parameter_count(sum(item.size for item in numeric.values()))
    return {key: _values(item) for key, item in numeric.items()}


def _is_bfloat16(item: Any) -> bool:
    """HDF5 has no such type, so Keras stores each value as two bytes of no type."""
    return bool(item.dtype.kind == "V" and item.dtype.itemsize == 2 and not item.dtype.names)


def _values(item: Any) -> Any:
    """A bfloat16 is the upper half of a float32. Narrow floats would round again as they fold."""
    if _is_bfloat16(item):
        return (item[...].view("<u2").astype("<u4") << 16).view("<f4")
    return item[...].astype("f4") if item.dtype == "f2" else item[...]


def _model(text: str | bytes, version: str | bytes) -> SavedLayer:
    model = _layer(json.loads(text))
    if model.kind not in MODEL_CLASSES or not model.children:
        raise WinoforgeError(
            f"its model is a {model.kind!r} whose layers are defined by code. Only Sequential and "
            "Functional models can be read: rebuild it as one, or export it to ONNX."
        )
    check_layer_count(len(list(model.leaves())))
    for layer in model.leaves():
        layer.from_keras_2 = int(version[:1]) < 3
    return model


def _layer(record: dict[str, Any]) -> SavedLayer:
    config = record["config"]
    if record["class_name"] not in MODEL_CLASSES:
        return SavedLayer(record, [])
    records = config if isinstance(config, list) else config.get("layers", [])
    return SavedLayer(record, [_layer(child) for child in records])
