"""What a step on one planned layer reads, which is known only once the plan is made."""

import hashlib
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import TypeVar

from winoforge.config.project import Project
from winoforge.kernels.design import Design, load_layer
from winoforge.pipeline.layout import Pipeline

LAYERS = Path("build/layers")
PIPELINE = Path("build/pipeline.json")
WEIGHTS = Path("build/weights")

Item = TypeVar("Item")


def if_loadable(project: Project, **inputs: Path) -> dict[str, Path]:
    """Inputs that a step has only if the host loads the weights."""
    return inputs if project.hardware.weights == "loadable" else {}


def every_layers_modules(root: Path) -> Callable[[], Sequence[str]]:
    """For `Step.modules`."""
    return partial(_modules, root / PIPELINE)


def _modules(pipeline: Path) -> list[str]:
    return sorted({name for design in Pipeline.load(pipeline).designs for name in design.modules()})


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
