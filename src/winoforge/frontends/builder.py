"""Collects the layers of a file that is being imported, and checks each as it comes."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import accumulate
from math import inf, prod
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import ValidationError

from winoforge.frontends.spelled_out import spelled_function
from winoforge.ir.bundle import Arrays
from winoforge.ir.geometry import Shape, as_shape
from winoforge.ir.names import unused_name
from winoforge.ir.node import INPUT
from winoforge.network.check import check_layer_count, check_map, check_parameter_count
from winoforge.network.graph import Network, TrainedNetwork
from winoforge.ops.activation import Activation
from winoforge.ops.concat import Concat
from winoforge.ops.dropout import Dropout
from winoforge.ops.multiply import Multiply
from winoforge.ops.op import Op, refusal
from winoforge.ops.outputs import Outputs
from winoforge.ops.requantize import Requantize
from winoforge.ops.rescale import Rescale
from winoforge.ops.reshape import Reshape
from winoforge.ops.table import OPS
from winoforge.runtime.outputs import Output, places

# What reading a damaged or hand-made description raises.
MALFORMED = (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError)
_FAR_BOUND = 100.0  # of a clip: well beyond what a layer usually gives


Loops = tuple[tuple[int, int], ...]


class Unsupported(Exception):
    """The reason to refuse the layer that is being read. `reading_layer` adds its name."""


class End(NamedTuple):
    """An output of the model."""

    layer: str  # as the builder named it
    shape: tuple[int, ...]  # the model's own, without the batch
    positions: NDArray[Any] | None = None  # of its values in the layer's stream, if they differ


@contextmanager
def reading_layer(name: str) -> Iterator[None]:
    try:
        yield
    except Unsupported as error:
        raise refusal(name, str(error)) from error
    except ValidationError as error:
        first = error.errors()[0]
        raise refusal(name, f"{first['loc'][0]} is {first['input']!r}: {first['msg']}.") from error
    except MALFORMED as error:
        raise refusal(name, f"its description is malformed ({error!r}). Save it again.") from error


class Builder:
    """Every method takes the name wanted and returns the one given, for later layers to read."""

    def __init__(self, input_sizes: Sequence[int]) -> None:
        """`input_sizes` has its channels last, and no batch axis."""
        if not 1 <= len(input_sizes) <= 3:
            raise Unsupported(
                f"the input has {len(input_sizes)} axes beside the batch. Only vectors, sequences "
                "and images are supported."
            )
        self.input_sizes = tuple(input_sizes)
        self.shapes: dict[str, Shape] = {INPUT: as_shape(input_sizes)}
        self.layers: dict[str, Op] = {}
        self.weights: dict[str, Arrays] = {}
        self.reordered: dict[tuple[str, Loops], str] = {}  # so that all readers share the layers
        self.parameters = 0
        check_map(INPUT, self.shapes[INPUT])

    def add(
        self, op: str, name: str, *inputs: str, arrays: Sequence[Any] = (), **fields: Any
    ) -> str:
        """`arrays` come in the order of `array_shapes`."""
        name = unused_name(name, self.shapes)
        layer = OPS[op](name=name, inputs=inputs, **fields)
        if not (layer.gathers_outputs or isinstance(layer, Reshape | Dropout)):
            for before in (self.layers.get(self._unshaped(source)) for source in inputs):
                if before and before.only_last:
                    reason = f"a {before.key()} is supported only as the last layer."
                    raise before.refusal(reason) from Unsupported(reason)
        self.shapes[name] = layer.output_shape([self.shapes[source] for source in inputs])
        self.layers[name] = layer
        check_layer_count(len(self.layers))
        check_map(name, self.shapes[name])
        expected = layer.array_shapes(self.shapes[inputs[0]][2])
        found = [array.shape for array in arrays]
        if found != list(expected.values()):
            raise Unsupported(f"the file holds weights of shapes {found}, but it needs {expected}.")
        self.parameters += sum(map(prod, found))
        check_parameter_count(self.parameters)
        if arrays:
            self.weights[name] = dict(zip(expected, map(finite, arrays), strict=True))
            layer.check_arrays(self.weights[name])
        return name

    def convolution(
        self,
        name: str,
        source: str,
        arrays: Sequence[NDArray[Any]],
        groups: int = 1,
        dilation: Sequence[int] = (1, 1),
        **window: Any,
    ) -> str:
        """`arrays` are a kernel [kh][kw][cin / groups][cout] and perhaps a bias."""
        kernel, *bias = arrays
        *size, per_group, filters = kernel.shape
        channels = self.shapes[source][2]
        if per_group * groups != channels or filters % groups:
            raise Unsupported(f"its kernel {kernel.shape} does not suit {channels} input channels.")
        window |= {"kernel": size, "dilation": dilation, "bias": bool(bias), "arrays": arrays}
        if groups == 1:
            return self.add("conv", name, source, filters=filters, **window)
        if per_group > 1:
            window |= {"filters": filters, "group_count": groups}
            return self.add("grouped_conv", name, source, **window)
        window["arrays"] = [kernel.reshape(*size, channels, -1), *bias]
        return self.add("depthwise", name, source, multiplier=filters // groups, **window)

    def rescale(self, name: str, source: str, scale: ArrayLike, offset: ArrayLike = 0.0) -> str:
        name = self.add("rescale", name, source, scale=_brief(scale), offset=_brief(offset))
        return self._named(name) if isinstance(self.layers.get(source), Multiply) else name

    def multiply(self, name: str, *sources: str) -> str:
        """Where it is part of a spelled-out activation, that becomes one table."""
        for source in sources:
            self._named(source)
        return self._named(self.add("multiply", name, *sources))

    def _named(self, name: str) -> str:
        """The layers that it no longer reads are dropped in the end."""
        if found := spelled_function(self.layers, name):
            self.layers[name] = Activation.model_validate(
                {"name": name, "function": found[0], "inputs": found[1:]}
            )
        return name

    def crop(self, name: str, source: str, cuts: Mapping[int, slice]) -> str:
        """`cuts` is by axis: height (0), width (1) or channels (2)."""
        sizes = self.shapes[source]
        fields = {
            ("rows", "columns", "channels")[axis]: (cut.start, cut.stop, cut.step or 1)
            for axis, cut in cuts.items()
            if range(sizes[axis])[cut] != range(sizes[axis])
        }
        if list(fields) == ["channels"] and isinstance(joined := self.layers.get(source), Concat):
            ends = accumulate(self.shapes[each][2] for each in joined.inputs)
            for each, end in zip(joined.inputs, ends, strict=True):
                if range(sizes[2])[cuts[2]] == range(end - self.shapes[each][2], end):
                    return each
        return self.add("crop", name, source, **fields) if fields else source

    def clip(self, name: str, source: str, low: float, high: float) -> str:
        """Any range is a ReLU or a ReLU6 between two rescalings, which mostly fold away."""
        if not low < high:
            raise Unsupported(f"clipping to [{low}, {high}] needs a lower bound below the upper.")
        if (low, high) == (-inf, inf):
            return source
        if low == -inf:
            function, scale, knee = "relu", -1.0, high
        elif high == inf:
            function, scale, knee = "relu", 1.0, low
        else:
            function, scale, knee = "relu6", 6 / (high - low), low
        if abs(knee) > _FAR_BOUND:
            return self._clip_by_excess(name, source, low, high)
        if (knee, scale) == (0, 1):
            return self.add("activation", name, source, function=function)
        source = self.rescale(f"{name}/before", source, scale, -knee * scale)
        source = self.add("activation", name, source, function=function)
        return self.rescale(f"{name}/after", source, 1 / scale, knee)

    def _clip_by_excess(self, name: str, source: str, low: float, high: float) -> str:
        """`x + relu(low - x) - relu(x - high)`. Measured from a far bound, x would be lost."""
        terms = [source]
        for side, bound, sign in (("low", low, 1.0), ("high", high, -1.0)):
            if abs(bound) < inf:
                excess = self.rescale(f"{name}/{side}", source, -sign, sign * bound)
                excess = self.add("activation", f"{name}/{side}/relu", excess, function="relu")
                terms.append(excess if sign > 0 else self.rescale(f"{name}/cut", excess, sign))
        return self.add("add", name, *terms)

    def reshape(self, name: str, source: str, shape: Shape) -> str:
        """A vector's length is left open, so that a search can change what comes before it."""
        flat = shape == (1, 1, prod(self.shapes[source]))
        return self.add("reshape", name, source, shape=None if flat else shape)

    def concat(self, name: str, sources: Sequence[str], axis: int) -> str:
        """Along height (0), width (1) or channels (2). The axes from there on act as channels."""
        if len(sources) == 1:
            return sources[0]
        if axis == 2:
            return self.add("concat", name, *sources)
        shapes = [self.shapes[source] for source in sources]
        if len({shape[:axis] + shape[axis + 1 :] for shape in shapes}) > 1:
            raise Unsupported(f"its inputs {shapes} differ in more than the joined axis.")
        merged = [
            self.reshape(f"{name}/in", source, as_shape((*shape[:axis], prod(shape[axis:]))))
            for source, shape in zip(sources, shapes, strict=True)
        ]
        joined = self.add("concat", name, *merged)
        sizes = list(shapes[0])
        sizes[axis] = sum(shape[axis] for shape in shapes)
        return self.reshape(f"{name}/out", joined, as_shape(sizes))

    def finish(self, ends: Mapping[str, End]) -> TrainedNetwork:
        """`ends` are the model's outputs, by name and in order. The rest is left out."""
        outputs = []
        for name, end in ends.items():
            with reading_layer(name):
                outputs.append(Output(name, end.shape, _order(end.positions)))
        last = [self._unshaped(end.layer) for end in ends.values()]
        needed = {self.add(Outputs.key(), Outputs.key(), *last) if len(last) > 1 else last[0]}
        for layer in reversed(self.layers.values()):
            if layer.name in needed:
                needed.update(layer.inputs)
        layers = tuple(layer for layer in self.layers.values() if layer.name in needed)
        return TrainedNetwork(
            Network(input_shape=self._sample_shape(layers), layers=layers, outputs=tuple(outputs)),
            {name: arrays for name, arrays in self.weights.items() if name in needed},
        )

    def is_only_input(self, name: str) -> bool:
        """Whether it is the input, at most scaled or rounded, so that a cut leaves no network."""
        while isinstance(layer := self.layers.get(name), Reshape | Dropout | Rescale | Requantize):
            name = layer.inputs[0]
        return name == INPUT

    def _unshaped(self, name: str) -> str:
        """The host gives an output its shape, so what only reshapes it can go."""
        while isinstance(layer := self.layers.get(name), Reshape | Dropout):
            name = layer.inputs[0]
        return name

    def _sample_shape(self, layers: Sequence[Op]) -> Shape:
        """A network that starts by reshaping (28, 28) or (784) takes images, not sequences."""
        source = INPUT
        while len(self.input_sizes) < 3:
            match [layer for layer in layers if source in layer.inputs]:
                case [Rescale(scale=[_], offset=[_]) | Dropout() as layer]:
                    source = layer.name
                case [Reshape(shape=shape)] if shape and shape[0] > 1 and self._splits_into(shape):
                    return shape
                case [Reshape()] if len(self.input_sizes) == 2:
                    return as_shape((*self.input_sizes, 1))
                case _:
                    break
        return self.shapes[INPUT]

    def _splits_into(self, shape: Shape) -> bool:
        """Any other reshape mixes the axes, and the user's samples keep those of the input."""
        height, width, channels = shape
        splits = [(height, width * channels), (height * width, channels)]
        return len(self.input_sizes) == 1 or self.input_sizes in splits


def loops_of(positions: NDArray[Any]) -> Loops | None:
    """The positions as `Output.order`, which can hold any transposition. None for other orders."""
    loops: list[tuple[int, int]] = []
    starts = positions.ravel()
    while len(starts) > 1:
        steps = np.diff(starts)
        count = int(np.argmax(steps != steps[0])) + 1 if (steps != steps[0]).any() else len(starts)
        loops.insert(0, (count, int(steps[0])))
        starts = starts[::count]
    return tuple(loops) if np.array_equal(places(loops), positions.ravel()) else None


def _order(positions: NDArray[Any] | None) -> Loops:
    if (loops := () if positions is None else loops_of(positions)) is None:
        raise Unsupported(
            "this output joins tensors whose values are in different orders. Name those tensors "
            "under `outputs` in project.yaml."
        )
    return loops if len(loops) > 1 else ()


def finite(array: ArrayLike) -> NDArray[np.float32]:
    with np.errstate(over="ignore"):
        values = np.ascontiguousarray(array, np.float32)
    if not np.isfinite(values).all():
        raise Unsupported("its weights hold NaN or infinity, so its training must have diverged.")
    return values


def _brief(values: ArrayLike) -> tuple[float, ...]:
    flat = np.asarray(values, np.float64).ravel()
    return tuple((flat[:1] if (flat == flat[0]).all() else flat).tolist())
