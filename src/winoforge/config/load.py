"""Reads `project.yaml` and lays the command line's `key.path=value` overrides over it."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from winoforge.config.library import LibraryProject
from winoforge.config.project import Project
from winoforge.config.yaml_file import parse_yaml, read_yaml, validated
from winoforge.errors import WinoforgeError

PROJECT_FILE = "project.yaml"


def load_project(
    root: Path, overrides: Mapping[str, str] | None = None
) -> Project | LibraryProject:
    """`overrides` maps a dotted key to its value as YAML text: {"train.epochs": "3"}."""
    path = root / PROJECT_FILE
    if not path.exists():
        raise WinoforgeError(
            f"{root}: holds no {PROJECT_FILE}. Change to a project's folder, "
            "or make a project with `winoforge init DIR`."
        )
    data = read_yaml(path)
    if not isinstance(data, dict):
        raise WinoforgeError(
            f"{PROJECT_FILE}: must hold `key: value` pairs, with `dataset` and `model` among them."
        )
    for key, text in (overrides or {}).items():
        value = parse_yaml(os.fsencode(text), f"the override {key}")
        data = _overridden(data, key.split("."), value, key)
    # A section whose lines are all commented out reads as null.
    data = {
        key: value
        for key, value in data.items()
        if value is not None or key not in Project.model_fields
    }
    source = f"{PROJECT_FILE} with the command line's overrides" if overrides else PROJECT_FILE
    if data.get("library") is None and "model" in data:
        data.pop("library", None)
    if "library" in data:
        library = {} if data["library"] is None else data["library"]
        return validated(LibraryProject, _sorted(data | {"library": library}), source)
    return validated(Project, _sorted(data), source)


def _sorted(value: Any) -> Any:
    """So that the order of keys in the file reaches no result's key."""
    return {key: _sorted(value[key]) for key in sorted(value)} if isinstance(value, dict) else value


def _overridden(section: Any, parts: list[str], value: Any, key: str) -> dict[str, Any]:
    """A copy, because an alias can make two sections one object."""
    if section is None:
        section = {}
    if not isinstance(section, dict):
        parent = key.rsplit(".", len(parts))[0]
        raise WinoforgeError(f"the override {key}: {parent} has no keys. Set {parent}= as a whole.")
    head, *rest = parts
    return section | {head: _overridden(section.get(head), rest, value, key) if rest else value}
