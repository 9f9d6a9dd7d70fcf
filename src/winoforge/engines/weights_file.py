"""Where a build keeps weights.bin, and how the simulators read it."""

from pathlib import Path

from winoforge.pipeline.layout import Pipeline
from winoforge.runtime.weights import FILE, Weights

FOLDER = Path("build/weights")


def read_weights(folder: Path) -> Weights:
    return Weights.read(folder / FILE, "Run `doit weights`.")


def core_bytes(pipeline: Pipeline, folder: Path) -> bytes:
    """What goes to the core's own port: nothing if its weights are built in."""
    return read_weights(folder).payload[: pipeline.loaded_bytes] if pipeline.loaded else b""
