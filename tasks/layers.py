"""What a step on one planned layer reads, which is known only once the plan is made."""

import hashlib
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import TypeVar

from winoforge.kernels.design import Design, load_layer

LAYERS = Path("build/layers")
PIPELINE = Path("build/pipeline.json")

Item = TypeVar("Item")


def layer_file(layer_id: str) -> Path:
    return LAYERS / layer_id / "layer.npz"


def from_design(
    root: Path, layer_id: str, find: Callable[[Design], Sequence[Item]]
) -> Callable[[], Sequence[Item]]:
    """For `Step.sources` and `Step.modules`."""
    return partial(_found, root / layer_file(layer_id), find)


def _found(file: Path, find: Callable[[Design], Sequence[Item]]) -> Sequence[Item]:
    # By content, since the plan may write the file again during the run.
    key = file, hashlib.sha256(file.read_bytes() if file.is_file() else b"").digest()
    return find(_design(*key))


@lru_cache(maxsize=1024)
def _design(file: Path, _digest: bytes) -> Design:
    return load_layer(file)[0]
