"""A floating-point network: a graph of typed layers, with its weights kept beside it.

Every tensor is (height, width, channels). A sequence of length L is (L, 1, C), and a vector is
(1, 1, N). Layers come in an order in which each follows its inputs; the last one is the output,
or gathers the outputs.
"""

from dataclasses import dataclass, replace
from math import prod
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, SerializeAsAny

from winoforge.frozen import Frozen
from winoforge.ir.bundle import Arrays, load_bundle, save_bundle
from winoforge.ir.geometry import Shape, as_shape
from winoforge.ir.grid import StoredWeights
from winoforge.ir.node import INPUT
from winoforge.ops.op import Op
from winoforge.ops.table import op_named
from winoforge.runtime.outputs import Output

VERSION = 2


def _as_its_op(layer: Any) -> Any:
    return op_named(layer["op"]).model_validate(layer) if isinstance(layer, dict) else layer


class Network(Frozen):
    input_shape: Shape
    layers: tuple[Annotated[SerializeAsAny[Op], BeforeValidator(_as_its_op)], ...]
    outputs: tuple[Output, ...] = ()  # as a trained model's file gives them; new in format 2

    def described_outputs(self) -> tuple[Output, ...]:
        """With all that a host needs. In a definition, an output is named after its layer."""
        shapes, last = self.shapes(), self.layers[-1]
        layers = {layer.name: layer for layer in self.layers}
        ends = last.inputs if last.gathers_outputs else (last.name,)
        given = self.outputs or [Output(name, _without_ones(shapes[name])) for name in ends]
        described = []
        for output, name in zip(given, ends, strict=True):
            end, source = layers.get(name), name
            while source in layers and layers[source].in_place and 1 in shapes[source][:2]:
                source = layers[source].inputs[0]
            origin = end
            while origin and origin.keeps_range():
                origin = layers.get(origin.inputs[0])
            described.append(
                replace(
                    output,
                    map=_map_of(output, shapes[name], shapes[source]),
                    turns=shapes[last.name][0] if last.gathers_outputs else 1,
                    probabilities=bool(origin and origin.gives_probabilities()),
                    **end.left_to_host(shapes[name]) if end else {},
                )
            )
        return tuple(described)

    stored_weights: dict[str, StoredWeights] = Field(default_factory=dict)  # by layer name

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


def _without_ones(shape: Shape) -> tuple[int, ...]:
    """Undoes `as_shape`."""
    height, width, channels = shape
    return shape if width > 1 else (height, channels) if height > 1 else (channels,)


def _map_of(output: Output, last: Shape, made: Shape) -> Shape:
    """`made` is its shape before any last reshaping, as into a list of pixels for a softmax."""
    if len(output.shape) == 3 and not output.order and output.shape[0] > 1:
        return as_shape(output.shape)
    if 1 not in made[:2]:
        return made
    if last[:2] == (1, 1) and len(sides := [n for n in output.shape if n > 1]) == 2:
        return (sides[0], sides[1], 1)
    return last


@dataclass(frozen=True)
class TrainedNetwork:
    network: Network
    weights: dict[str, Arrays]  # float32, by layer name

    def save(self, path: Path) -> None:
        save_bundle(path, "trained network", VERSION, self.network, self.weights)

    @classmethod
    def load(cls, path: Path) -> "TrainedNetwork":
        return cls(*load_bundle(path, "trained network", VERSION, Network))


@dataclass(frozen=True)
class ImportedNetwork(TrainedNetwork):
    """With the order of its input in the file that it has just been read from."""

    input_sizes: tuple[int, ...]  # as the file declares them, without the batch
    input_planes: int  # its channels if they come first in the file, and else 1
