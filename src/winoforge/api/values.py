"""Python's values as those of project.yaml."""

import math
import os
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from winoforge.errors import WinoforgeError


def plain(value: Any, key: str) -> Any:
    """NumPy's numbers and arrays, tuples, ranges and paths are taken too."""
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, float) and not math.isfinite(value):
        raise WinoforgeError(f"{key}: is {value}. Give a finite number.")
    if value is None or isinstance(value, bool | int | float):
        return value
    if isinstance(value, str | os.PathLike):
        return str(os.fspath(value))
    if isinstance(value, Mapping):
        return {str(name): plain(inner, f"{key}.{name}") for name, inner in value.items()}
    if isinstance(value, Iterable) and not isinstance(value, bytes | set | frozenset):
        return [plain(inner, key) for inner in value]
    raise WinoforgeError(
        f"{key}: is a {type(value).__name__}. A setting is a number, a text, a list or a dict."
    )
