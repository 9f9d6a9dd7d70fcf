"""From a network's layers to stages, with each add, activation and pool fused where it can be."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from math import gcd, prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from winoforge.array import views
from winoforge.array.errors import refusal
from winoforge.array.stage import Destination, Pair, Stage, Window
from winoforge.array.views import Buffer, Map, View
from winoforge.ir.bundle import Arrays
from winoforge.ir.geometry import Shape, ceil_div
from winoforge.ir.integer import IntLayer
from winoforge.ir.node import INPUT
from winoforge.ops.table import op_of
from winoforge.runtime.array.builder import plain_setup
from winoforge.runtime.array.instructions import Space
from winoforge.runtime.array.shape import ArrayShape


@dataclass(frozen=True)
class Lowered:
    stages: list[Stage]
    image: Buffer
    last: IntLayer
    outputs: list[Map]  # the last layer's own, or those that it gathers

    def picks(self) -> NDArray[np.int64]:
        """Where in the result each value of the output is, once the buffers are placed."""
        parts = []
        for own in zip(*self.outputs, strict=True):
            places: list[NDArray[Any]] = [view.places() for view in own]
            if op_of(self.last).gathers_outputs:
                shapes = self.last.input_shapes
                maps = [each.reshape(1, *shape) for each, shape in zip(places, shapes, strict=True)]
                places = [op_of(self.last).run_integer(self.last, {}, maps)]
            parts.append(places[0].ravel())
        return np.stack(parts, axis=1)


class Lowering:
    """A layer's stage is left open until something needs its result, since more may fuse to it."""

    def __init__(self, shape: ArrayShape, layers: Sequence[IntLayer], input_shape: Shape) -> None:
        self.shape, self.plain_setup = shape, plain_setup(shape)
        self.stages: list[Stage] = []
        self.image = Buffer(ceil_div(prod(input_shape), shape.lanes), Space.IMAGE)
        self._readers = Counter(name for layer in layers for name in layer.inputs)
        self._results: dict[str, Map | Stage] = {
            INPUT: (views.packed(self.image, input_shape, shape.lanes),)
        }
        self._reshaped: dict[tuple[str, Shape], Map] = {}

    def run(
        self, layers: Sequence[IntLayer], arrays: Mapping[str, Arrays], rules: Mapping[str, "Rule"]
    ) -> Lowered:
        last = layers[-1]
        gathers = op_of(last).gathers_outputs
        for layer in layers[:-1] if gathers else layers:
            if (rule := rules.get(layer.op)) is None:
                raise refusal(layer.name, f"the array has no {layer.op}. Use a pipeline.")
            result = self._results[layer.name] = rule(self, layer, arrays.get(layer.name, {}))
            if isinstance(result, Stage):
                result.parts = self.parts(layer)
        outputs = [self._closed(name) for name in (last.inputs if gathers else [last.name])]
        for index, (view, *_) in enumerate(outputs):
            if any(plane.buffer is self.image for plane in view.planes):
                outputs[index] = self.close(self.copy(last.name, view))
        return Lowered(self.stages, self.image, last, outputs)

    def parts(self, layer: IntLayer) -> int:
        return ceil_div(layer.output_format.bits, self.shape.field_bits)

    def input(self, layer: IntLayer, index: int = 0) -> Map:
        """One of a layer's inputs, in the shape in which that layer takes it."""
        key = layer.inputs[index], layer.input_shapes[index]
        if key not in self._reshaped:
            given = self._closed(key[0])
            self._reshaped[key] = tuple(self._in_shape(layer.name, view, key[1]) for view in given)
        return self._reshaped[key]

    def side(self, layer: IntLayer, index: int) -> View:
        """An input that fits a field, with each channel in the lane that a drain has it in."""
        (view,) = self.input(layer, index)
        return view if view.is_regular() else self.close(self.copy(layer.name, view))[0]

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
            stage = self.summed(layer.name, [self.input(layer, index)])
        stage.reached = step
        return stage

    def copy(self, name: str, view: View) -> Stage:
        return self.summed(name, [(view,)])

    def summed(
        self, name: str, maps: Sequence[Map], taps: Sequence[int] = (1,), axis: int = 0
    ) -> Stage:
        """Adds the maps, weighing neighbours along an axis by `taps`."""
        worth = [256**part for each in maps for part in range(len(each))]
        source = views.woven([view for each in maps for view in each])
        channels, kernel = maps[0][0].shape[2], (1, len(taps)) if axis else (len(taps), 1)
        weights = np.tile(np.outer(taps, worth), channels).reshape(*kernel, -1, 1)
        stage = Stage([name], source, source.shape[:2], channels, self.plain_setup, Window(kernel))
        stage.groups, stage.weights = channels, weights
        stage.limbs = ceil_div((2 * int(weights.max())).bit_length(), self.shape.field_bits)
        if raised := 128 * sum(taps) * sum(len(each) - 1 for each in maps):
            stage.rescale(raised)
        return stage

    def close(self, stage: Stage) -> Map:
        """Gives the stage buffers of its own."""
        made = self.blank((*stage.result_size, stage.filters), stage.parts)
        self.close_into(stage, made)
        return made

    def blank(self, shape: Shape, parts: int = 1) -> Map:
        return tuple(views.planar(shape, self.shape.lanes) for _ in range(parts))

    def close_into(
        self, stage: Stage, blank: Map, origin: Pair = (0, 0), spacing: Pair = (1, 1)
    ) -> None:
        """The stage writes some pixels of a blank map."""
        height, width, _ = blank[0].shape
        steps = (height * width, spacing[0] * width, spacing[1])
        buffers = tuple(view.planes[0].buffer for view in blank)
        stage.destination = Destination(buffers, *steps, origin[0] * width + origin[1])
        stage.parts = len(blank)
        self.stages.append(stage)

    def _closed(self, name: str) -> Map:
        result = self._results[name]
        made = self._results[name] = self.close(result) if isinstance(result, Stage) else result
        return made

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
            (view,) = cut
        return views.merged(view, shape)


Rule = Callable[[Lowering, IntLayer, Arrays], Map | Stage]
