"""The combinations of a sweep, and the checks that come before any of them is built."""

import itertools
import json
import math
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from winoforge.config.load import load_project
from winoforge.config.yaml_file import parse_yaml
from winoforge.errors import WinoforgeError
from winoforge.results.text import typed

MAX_COMBINATIONS = 1000
EXAMPLE = "hardware.multipliers=8,16,32"

Grid = Mapping[str, Sequence[Any]]  # by dotted key, the plain values to try


def parse_grid(words: Sequence[str]) -> dict[str, list[Any]]:
    """The values are a YAML list without its brackets, so one of them may be a list itself."""
    grid: dict[str, Any] = {}
    for word in words:
        key, equals, text = word.partition("=")
        if not (key and equals):
            hint = " Write no space after a comma." if grid else ""
            raise WinoforgeError(
                f"{word!r} is not KEY=A,B,C, such as {EXAMPLE}.{hint} Name a task with --task."
            )
        if key in grid:
            raise WinoforgeError(f"{key} is given twice. List all its values in one {key}=A,B,C.")
        grid[key] = parse_yaml(os.fsencode(f"[{text}]"), f"the values of {key}")
        if not isinstance(grid[key], list):
            raise WinoforgeError(f"the values of {key}: a bracket is closed but never opened.")
    return grid


def combinations(grid: Grid) -> list[dict[str, Any]]:
    """The last key varies fastest."""
    if not grid:
        raise WinoforgeError(f"A sweep needs a key and its values, such as {EXAMPLE}.")
    for key, values in grid.items():
        if key.partition(".")[0] == "executor":
            raise WinoforgeError(f"{key}: a sweep runs on one executor. Set it in project.yaml.")
        if not values:
            raise WinoforgeError(f"{key}: has no values. Give some, as in {EXAMPLE}.")
        if len({json.dumps(value, sort_keys=True) for value in values}) < len(values):
            raise WinoforgeError(f"{key}: a value is listed twice. Keep one.")
    for earlier, later in itertools.combinations(grid, 2):
        if earlier.startswith(f"{later}."):
            raise WinoforgeError(f"{later} would replace {earlier}. Give {later} first.")
    if (count := math.prod(map(len, grid.values()))) > MAX_COMBINATIONS:
        raise WinoforgeError(
            f"That is {count:,} combinations, and the limit is {MAX_COMBINATIONS:,}. "
            "Give fewer keys or values."
        )
    return [dict(zip(grid, values, strict=True)) for values in itertools.product(*grid.values())]


def as_overrides(settings: Mapping[str, Any]) -> dict[str, str]:
    return {key: typed(value) for key, value in settings.items()}


def valid_ones(root: Path, variants: Sequence[Mapping[str, str]]) -> list[Mapping[str, str]]:
    """Refuses a value that is wrong in every combination: it is a slip, not a finding."""
    valid, errors = [], []
    for overrides in variants:
        try:
            load_project(root, overrides)
            valid.append(overrides)
        except WinoforgeError as error:
            errors.append((overrides, error))
    usable = {pair for overrides in valid for pair in overrides.items()}
    for overrides, complaint in errors:
        if not usable.issuperset(overrides.items()):
            raise complaint
    return valid
