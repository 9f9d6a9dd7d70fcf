"""A floating-point network: a graph of typed layers, with its weights kept beside it.

Every tensor is (height, width, channels). A sequence of length L is (L, 1, C), and a vector is
(1, 1, N). Layers come in an order in which each follows its inputs; the last one is the output.
"""

from dataclasses import dataclass
from math import prod
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, SerializeAsAny

from winoforge.frozen import Frozen
from winoforge.ir.bundle import Arrays, load_bundle, save_bundle
from winoforge.ir.geometry import Shape
from winoforge.ir.node import INPUT
from winoforge.ops.op import Op
from winoforge.ops.table import op_named


def _as_its_op(layer: Any) -> Any:
    return op_named(layer["op"]).model_validate(layer) if isinstance(layer, dict) else layer


class Network(Frozen):
    input_shape: Shape
    layers: tuple[Annotated[SerializeAsAny[Op], BeforeValidator(_as_its_op)], ...]

    def op_names(self) -> set[str]:
        return {layer.key() for layer in self.layers}

    def shapes(self) -> dict[str, Shape]:
        """Each layer's output shape by its name, and the input's under `INPUT`."""
        shapes = {INPUT: self.input_shape}
        for layer in self.layers:
            shapes[layer.name] = layer.output_shape([shapes[name] for name in layer.inputs])
        return shapes

    def macs(self) -> dict[str, int]:
        """Each layer's multiply-accumulates per image, by plain convolution."""
        shapes = self.shapes()
        return {
            layer.name: layer.macs(shapes[layer.inputs[0]], shapes[layer.name])
            for layer in self.layers
        }

    def parameters(self) -> dict[str, int]:
        """By layer name, counted as Keras does: with biases and batch-norm statistics."""
        shapes = self.shapes()
        return {
            layer.name: sum(map(prod, layer.array_shapes(shapes[layer.inputs[0]][2]).values()))
            for layer in self.layers
        }


@dataclass(frozen=True)
class TrainedNetwork:
    network: Network
    weights: dict[str, Arrays]  # float32, by layer name

    def save(self, path: Path) -> None:
        save_bundle(path, "trained network", 1, self.network, self.weights)

    @classmethod
    def load(cls, path: Path) -> "TrainedNetwork":
        return cls(*load_bundle(path, "trained network", 1, Network))
