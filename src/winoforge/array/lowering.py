"""From a network's layers to stages, with each add, activation and pool fused where it can be."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from math import gcd, prod

import numpy as np
from numpy.typing import NDArray

from winoforge.array import views
from winoforge.array.stage import Destination, Pair, Stage, Window
from winoforge.array.views import Buffer, View
from winoforge.errors import WinoforgeError
from winoforge.ir.bundle import Arrays
from winoforge.ir.geometry import Shape, ceil_div
from winoforge.ir.integer import IntLayer
from winoforge.ir.node import INPUT
from winoforge.ops.table import op_of
from winoforge.runtime.array.builder import plain_setup
from winoforge.runtime.array.instructions import Space
from winoforge.runtime.array.shape import ArrayShape


class NotOnArray(WinoforgeError):
    """The array cannot run this network."""


def refusal(name: str, reason: str) -> NotOnArray:
    return NotOnArray(f"layer {name!r}: {reason}")


@dataclass(frozen=True)
class Lowered:
    stages: list[Stage]
    image: Buffer
    last: IntLayer
    outputs: list[View]  # the last layer's own, or those that it gathers

    def picks(self) -> NDArray[np.int64]:
        """Where in the result each value of the output is, once the buffers are placed."""
        places = [view.places() for view in self.outputs]
        if op_of(self.last).gathers_outputs:
            shapes = self.last.input_shapes
            maps = [each.reshape(1, *shape) for each, shape in zip(places, shapes, strict=True)]
            places = [op_of(self.last).run_integer(self.last, {}, maps)]  # type: ignore[arg-type,list-item]
        return places[0].ravel()


class Lowering:
    """A layer's stage is left open until something needs its result, since more may fuse to it."""

    def __init__(self, shape: ArrayShape, layers: Sequence[IntLayer], input_shape: Shape) -> None:
        self.shape, self.plain_setup = shape, plain_setup(shape)
        self.stages: list[Stage] = []
        self.image = Buffer(ceil_div(prod(input_shape), shape.lanes), Space.IMAGE)
        self._readers = Counter(name for layer in layers for name in layer.inputs)
        self._results: dict[str, View | Stage] = {
            INPUT: views.packed(self.image, input_shape, shape.lanes)
        }
        self._reshaped: dict[tuple[str, Shape], View] = {}

    def run(
        self, layers: Sequence[IntLayer], arrays: Mapping[str, Arrays], rules: Mapping[str, "Rule"]
    ) -> Lowered:
        last = layers[-1]
        gathers = op_of(last).gathers_outputs
        for layer in layers[:-1] if gathers else layers:
            if (rule := rules.get(layer.op)) is None:
                raise refusal(layer.name, f"the array has no {layer.op}. Use a pipeline.")
            self._results[layer.name] = rule(self, layer, arrays.get(layer.name, {}))
        outputs = [self._closed(name) for name in (last.inputs if gathers else [last.name])]
        for index, view in enumerate(outputs):
            if any(plane.buffer is self.image for plane in view.planes):
                outputs[index] = self.close(self.copy(last.name, view))
        return Lowered(self.stages, self.image, last, outputs)

    def view(self, layer: IntLayer, index: int = 0) -> View:
        """One of a layer's inputs, in the shape in which that layer takes it."""
        key = layer.inputs[index], layer.input_shapes[index]
        if key not in self._reshaped:
            self._reshaped[key] = self._in_shape(layer.name, self._closed(key[0]), key[1])
        return self._reshaped[key]

    def regular_view(self, layer: IntLayer, index: int) -> View:
        view = self.view(layer, index)
        return view if view.is_regular() else self.close(self.copy(layer.name, view))

    def open_stage(self, layer: IntLayer, index: int, step: int) -> Stage | None:
        """The stage that makes an input, if this layer can be fused to it as the drain's `step`."""
        stage = self._results[layer.inputs[index]]
        if not isinstance(stage, Stage) or self._readers[layer.inputs[index]] > 1:
            return None
        same_shape = (*stage.result_size, stage.filters) == layer.input_shapes[index]
        return stage if same_shape and stage.reached < step else None

    def fused(self, layer: IntLayer, step: int, index: int = 0) -> Stage:
        """That stage, or else a copy of the input."""
        if stage := self.open_stage(layer, index, step):
            stage.layers.append(layer.name)
        else:
            stage = self.copy(layer.name, self.view(layer, index))
        stage.reached = step
        return stage

    def copy(
        self, name: str, view: View, size: Pair | None = None, window: Window | None = None
    ) -> Stage:
        channels = view.shape[2]
        ones = np.ones((1, 1, channels, 1), np.int8)
        setup, size = self.plain_setup, size or view.shape[:2]
        return Stage([name], view, size, channels, setup, window or Window(), channels, ones)

    def close(self, stage: Stage) -> View:
        """Gives the stage a buffer of its own."""
        view = self.blank((*stage.result_size, stage.filters))
        self.close_into(stage, view)
        return view

    def blank(self, shape: Shape) -> View:
        return views.planar(shape, self.shape.lanes)

    def close_into(
        self, stage: Stage, view: View, origin: Pair = (0, 0), spacing: Pair = (1, 1)
    ) -> None:
        """The stage writes some pixels of a blank view."""
        height, width, _ = view.shape
        offset = origin[0] * width + origin[1]
        steps = (height * width, spacing[0] * width, spacing[1])
        stage.destination = Destination(view.planes[0].buffer, *steps, offset)
        self.stages.append(stage)

    def _closed(self, name: str) -> View:
        result = self._results[name]
        view = self._results[name] = self.close(result) if isinstance(result, Stage) else result
        return view

    def _in_shape(self, name: str, view: View, shape: Shape) -> View:
        if view.shape == shape:
            return view
        if view.packed:
            return views.packed(view.planes[0].buffer, shape, self.shape.lanes)
        height, width, channels = view.shape
        common = gcd(channels, shape[2])
        if common != channels or not view.is_flat():
            # Each pixel is cut into pieces that both shapes keep whole.
            pieces = channels // common
            cut = self.blank((height, width * pieces, common))
            for index in range(pieces):
                origin, size = (0, 0, index * common), (height, width, common)
                piece = self.copy(name, views.cropped(view, origin, (1, 1, 1), size))
                self.close_into(piece, cut, (0, index), (1, pieces))
            view = cut
        return views.merged(view, shape)


Rule = Callable[[Lowering, IntLayer, Arrays], View | Stage]
