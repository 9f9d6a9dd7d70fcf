"""Writes an ordinary project from objects in memory, or from paths."""

import filecmp
import json
import os
import tempfile
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from winoforge.api.values import plain
from winoforge.config.load import PROJECT_FILE
from winoforge.config.project import Project
from winoforge.config.yaml_file import validated
from winoforge.errors import WinoforgeError
from winoforge.frontends.load import model_path
from winoforge.resources import TEMPLATES
from winoforge.results.text import typed

HEADING = "# Written by winoforge.Project.create. Paths are relative to this file.\n"
FIXED_FILES = {"dodo.py": "dodo.py.txt", ".gitignore": "gitignore"}


def create(
    root: Path, model: Any, data: Any, test: Any, settings: Mapping[str, Any], replace: bool
) -> None:
    """Everything is made and checked aside first, so a refusal changes nothing."""
    if root.exists() and not root.is_dir():
        raise WinoforgeError(f"{root} is a file. Give a folder's name.")
    sections = {key: plain(value, key) for key, value in settings.items()}
    dataset = sections.pop("dataset", None) or {}
    if not isinstance(dataset, dict) or "source" in dataset:
        raise WinoforgeError("dataset: takes a dict of settings. Give the samples as data=.")
    if test is not None and "test" in dataset:
        raise WinoforgeError("The test samples are given twice. Keep test=.")
    nearest = next(folder for folder in (root, *root.parents) if folder.exists())
    with tempfile.TemporaryDirectory(prefix=".winoforge-", dir=nearest) as name:
        staging = Path(name)
        dataset["source"] = _samples(data, "data", root, staging)
        if test is not None:
            dataset["test"] = _samples(test, "test", root, staging)
        sections = {"dataset": dataset, "model": _model(model, root, staging), **sections}
        sections = {key: value for key, value in sections.items() if value is not None}
        validated(Project, sections, "Project.create")
        (staging / PROJECT_FILE).write_text(HEADING + _as_yaml(sections), encoding="utf-8")
        _move_in(staging, root, replace)


def _move_in(staging: Path, root: Path, replace: bool) -> None:
    files = sorted(staging.iterdir(), key=lambda file: file.name != PROJECT_FILE)
    changed = [file for file in files if not _same(file, root / file.name)]
    taken = [file.name for file in changed if os.path.lexists(root / file.name)]
    old = (root / PROJECT_FILE).read_bytes() if (root / PROJECT_FILE).is_file() else None
    if old is None:
        if taken:
            raise WinoforgeError(f"{root} already holds {taken[0]}. Choose another folder.")
    elif not old.startswith(HEADING.encode()):
        raise WinoforgeError(
            f"{root} already holds a project. Nothing was changed. Open it with Project.open, "
            "or choose another folder."
        )
    elif taken and not replace:
        raise WinoforgeError(
            f"{root} already holds a project, with another {' and '.join(taken)}. Nothing was "
            "changed. Open it with Project.open, choose another folder, or pass replace=True."
        )
    elif foreign := [n for n in taken if n != PROJECT_FILE and f": {n}\n".encode() not in old]:
        raise WinoforgeError(f"{root / foreign[0]} is not part of that project. Move it away.")
    if (root / "dodo.py").is_file() and b"winoforge" not in (root / "dodo.py").read_bytes():
        raise WinoforgeError(f"{root} holds another project's dodo.py. Choose another folder.")
    root.mkdir(parents=True, exist_ok=True)
    for file in changed:
        file.replace(root / file.name)
    for name, template in FIXED_FILES.items():
        if not os.path.lexists(root / name):
            (root / name).write_bytes((TEMPLATES / "init" / template).read_bytes())


def _same(new: Path, old: Path) -> bool:
    if not old.is_file():
        return False
    if new.suffix == ".keras" and zipfile.is_zipfile(old):
        return _keras_contents(new) == _keras_contents(old)
    return filecmp.cmp(new, old, shallow=False)


def _keras_contents(path: Path) -> dict[str, Any]:
    """Without the time of saving and the addresses of objects, which differ each time."""

    def settled(entry: dict[str, Any]) -> dict[str, Any]:
        return {k: v for k, v in entry.items() if k not in ("date_saved", "shared_object_id")}

    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    return {
        name: json.loads(part, object_hook=settled) if name.endswith(".json") else part
        for name, part in parts.items()
    }


def _model(model: Any, root: Path, staging: Path) -> str:
    if isinstance(model, str | os.PathLike):
        if Path(model).expanduser().is_file():
            return _from_project(Path(model).expanduser(), root)
        model_path(root, str(model))
        return str(model)
    makers = {kind.__module__.partition(".")[0] for kind in type(model).__mro__}
    if "onnx" in makers and hasattr(model, "graph"):
        (staging / "model.onnx").write_bytes(model.SerializeToString())
        return "model.onnx"
    if not (makers & {"keras", "tf_keras"} and hasattr(model, "save")):
        raise WinoforgeError(
            f"model: is a {type(model).__name__}. Give a Keras model, an ONNX model, or a file's "
            "path. From PyTorch, export to ONNX."
        )
    if not model.built:
        raise WinoforgeError("model: has no weights yet. Start it with keras.Input(shape).")
    try:
        model.save(str(staging / "model.keras"))
    except (NotImplementedError, TypeError, ValueError) as error:
        raise WinoforgeError(f"model: Keras cannot save it. {error}") from error
    return "model.keras"


def _samples(given: Any, role: str, root: Path, staging: Path) -> str:
    if isinstance(given, str | os.PathLike):
        if str(given).startswith("builtin:"):
            return str(given)
        for path in (Path(given).expanduser(), root / given):
            if path.exists():
                return _from_project(path, root)
        raise WinoforgeError(f"{role}: there is no file or folder {Path(given).absolute()}.")
    parts = (given,) if hasattr(given, "__array__") else given
    if not isinstance(parts, tuple | list) or not 1 <= len(parts) <= 3:
        raise WinoforgeError(
            f"{role}: is a {type(given).__name__}. Give the arrays (x, y) or (x, y, groups), or a "
            "path."
        )
    named = dict(zip(("x", "y", "groups"), parts, strict=False))
    if isinstance(named.get("y"), Mapping):
        named |= {f"y_{output}": labels for output, labels in named.pop("y").items()}
    arrays: dict[str, Any] = {
        name: _array(part, f"{role}: {name}") for name, part in named.items() if part is not None
    }
    if len({array.shape[:1] for array in arrays.values()}) != 1:
        shapes = ", ".join(f"{name} has the shape {a.shape}" for name, a in arrays.items())
        raise WinoforgeError(f"{role}: {shapes or 'is empty'}. Give one entry for each sample.")
    np.savez(staging / f"{role}.npz", **arrays)
    return f"{role}.npz"


def _array(given: Any, what: str) -> NDArray[Any]:
    try:
        array = np.asarray(given)
    except (ValueError, TypeError, RuntimeError) as error:
        raise WinoforgeError(f"{what} does not form one array ({error}).") from error
    if array.dtype.hasobject and all(isinstance(item, str) for item in array.flat):
        return array.astype(str)  # as pandas holds text
    if array.dtype.hasobject:
        raise WinoforgeError(f"{what} holds Python objects. Give one array of numbers or of text.")
    return np.ascontiguousarray(array)


def _from_project(path: Path, root: Path) -> str:
    """Relative if it is inside, so that the project can be moved."""
    path = path.resolve() if ".." in path.parts else path.absolute()
    return str(path.relative_to(root) if path.is_relative_to(root) else path)


def _as_yaml(section: Mapping[str, Any], indent: str = "") -> str:
    """PyYAML would write YAML 1.1, in which the text 1e-3 needs no quotes."""
    return "".join(
        f"{indent}{typed(key)}:\n{_as_yaml(value, indent + '  ')}"
        if isinstance(value, dict) and value
        else f"{indent}{typed(key)}: {typed(value)}\n"
        for key, value in section.items()
    )
