"""`build/array.json`: all that the array's simulator and bitstreams depend on."""

from pathlib import Path
from typing import Literal

from winoforge.frozen import Frozen
from winoforge.runtime.array.shape import ArrayShape


class Logic(Frozen):
    # It rises with any change to the instructions, so that no program meets an older array.
    version: Literal[1] = 1
    shape: ArrayShape

    @classmethod
    def load(cls, path: Path) -> "Logic":
        return cls.model_validate_json(path.read_bytes())
