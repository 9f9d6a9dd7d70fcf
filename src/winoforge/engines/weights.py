"""What the host sends to a core whose weights are loadable."""

from winoforge.ir.integer import IntNetwork
from winoforge.kernels.loading import loaded_bytes
from winoforge.pipeline.layout import Pipeline
from winoforge.pipeline.task import arrays_of


def payload(pipeline: Pipeline, network: IntNetwork) -> bytes:
    """Each layer's bytes in turn, as the core's port `weights` takes them."""
    trained = {layer.name: layer for layer in network.graph.layers}
    parts = []
    for design in pipeline.loaded:
        layer = design.layer.trained_as(trained[design.layer.name])
        built = design.model_copy(update={"layer": layer})
        parts.append(loaded_bytes(built.kernel, arrays_of(built, network)))
    return b"".join(parts)
