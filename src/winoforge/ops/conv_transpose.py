"""A transposed convolution. Its `kernel` array is [kh][kw][cin][cout].

Input row i and tap t add to output row `i * stride + t - top`, and likewise for columns. So the
outputs of one phase, which are `stride` apart, are a plain convolution by every stride-th tap.
It is built as those convolutions, whose results are interleaved, and no zero is multiplied.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from math import prod
from typing import Any, Literal, final

import numpy as np
from numpy.typing import NDArray
from pydantic import PositiveInt

from winoforge.ir.bundle import Arrays
from winoforge.ir.geometry import Pads, Shape, ceil_div
from winoforge.ops.concat import Concat
from winoforge.ops.conv import Conv
from winoforge.ops.crop import Crop
from winoforge.ops.draft import Draft
from winoforge.ops.interleave import Interleave
from winoforge.ops.matrix import Matrix
from winoforge.ops.op import Example, KerasSite, Pair
from winoforge.ops.sliding import MAX_WINDOW

MAX_PHASES = 256


@dataclass(frozen=True)
class _Phase:
    """Along one axis: the kernel's taps in the order of the plain convolution, and its padding."""

    taps: range  # empty where the stride is above the kernel, and only the bias is left
    before: int
    after: int

    @property
    def window(self) -> tuple[int, int, int]:
        return max(len(self.taps), 1), self.before, self.after


@final
class ConvTranspose(Matrix):
    op: Literal["conv_transpose"] = "conv_transpose"
    filters: PositiveInt
    kernel: Pair
    stride: Pair = (1, 1)
    # In numbers: the cells that are cut from each side of the whole result or, below zero, added.
    padding: Literal["same", "valid"] | Pads = "valid"

    width_option = "filters"

    @classmethod
    def examples(cls) -> list[Example]:
        return [
            Example((3, 4, 2), {"filters": 3, "kernel": (2, 2), "stride": (2, 2)}),
            Example(
                (3, 2, 3), {"filters": 2, "kernel": (3, 4), "stride": (2, 2), "padding": "same"}
            ),
            Example(
                (4, 3, 2),
                {"filters": 2, "kernel": (2, 3), "stride": (3, 1), "padding": (4, -1, 0, 1)},
            ),
        ]

    def cuts(self) -> Pads:
        """As in TensorFlow, `same` gives `stride` times the input, and `valid` no less."""
        if not isinstance(self.padding, str):
            return self.padding
        extra = [taps - step for taps, step in zip(self.kernel, self.stride, strict=True)]
        if self.padding == "valid":
            return (0, min(extra[0], 0), 0, min(extra[1], 0))
        top, left = (max(cells, 0) // 2 for cells in extra)
        return (top, extra[0] - top, left, extra[1] - left)

    def output_shape(self, inputs: Sequence[Shape]) -> Shape:
        cuts = self.cuts()
        height, width = (
            (inputs[0][axis] - 1) * self.stride[axis] + self.kernel[axis] - sum(sides)
            for axis, sides in enumerate((cuts[:2], cuts[2:]))
        )
        return height, width, self.filters

    def check(self, shape: Shape) -> None:
        if max(*self.kernel, *map(abs, self.cuts())) > MAX_WINDOW or prod(self.stride) > MAX_PHASES:
            raise self.refusal(
                f"kernel and padding may be at most {MAX_WINDOW:,}, and the product of the two "
                f"strides at most {MAX_PHASES}."
            )

    def kernel_shape(self, channels: int) -> tuple[int, ...]:
        return (*self.kernel, channels, self.filters)

    def outputs(self, channels: int) -> int:
        return self.filters

    def macs(self, input_shape: Shape, output_shape: Shape) -> int:
        return prod(self.kernel) * prod(input_shape) * self.filters

    def in_keras(self, inputs: Sequence[Any], site: KerasSite) -> Any:
        """Keras's own layer keeps its kernel in another order, and takes no padding in numbers."""
        keras, own, cuts = site.keras, self, self.cuts()

        class Transposed(keras.layers.Layer):  # type: ignore[name-defined,misc]
            def build(self, shape: Sequence[int]) -> None:
                glorot = keras.initializers.GlorotUniform(site.seed)
                self.kernel = self.add_weight(own.kernel_shape(shape[-1]), glorot, name="kernel")
                self.use_bias = own.bias
                if own.bias:
                    self.bias = self.add_weight((own.filters,), "zeros", name="bias")

            def call(self, x: Any) -> Any:
                whole = keras.ops.conv_transpose(
                    x, keras.ops.swapaxes(self.kernel, 2, 3), own.stride
                )
                added = [max(-cells, 0) for cells in cuts]
                whole = keras.ops.pad(whole, ((0, 0), added[:2], added[2:], (0, 0)))
                top, left, (height, width, _) = max(cuts[0], 0), max(cuts[2], 0), site.output_shape
                kept = whole[:, top : top + height, left : left + width]
                return kept + self.bias if own.bias else kept

        return Transposed(name=site.name)(inputs[0])

    def lowered(self, draft: Draft, stored: Arrays | None) -> list[Draft]:
        """It stays one node while its neighbours fold into it. `parts` then takes it apart."""
        draft.padded = True  # an offset before it would not reach all outputs alike
        draft.change(kernel=self.kernel, stride=self.stride, padding=self.cuts())
        return [self.with_arrays(draft, stored)]

    @classmethod
    def zero_padded(cls, draft: Draft) -> dict[str, Any] | None:
        return None

    @classmethod
    def parts(cls, draft: Draft) -> list[Draft]:
        node, filters = draft.node, draft.node.output_shape[2]
        (rows, top, height), (columns, left, width) = (_phases(draft, axis) for axis in (0, 1))
        # Neighbouring phases that read the same window are the filters of one convolution.
        runs = [list(run) for _, run in groupby(columns, key=lambda phase: phase.window)]
        band: Shape = (height, width * len(columns), filters)
        drafts, bands = [], []
        for number, row in enumerate(rows, start=1):
            pieces = [
                _convolution(draft, f"phase{number}_{place}", row, run, (height, width))
                for place, run in enumerate(runs, start=1)
            ]
            drafts += pieces
            if len(pieces) > 1:
                names, shapes = zip(
                    *((p.node.name, p.node.output_shape) for p in pieces), strict=True
                )
                joined = (height, width, len(columns) * filters)
                drafts.append(draft.part(f"phase{number}", Concat.key(), names, shapes, joined))
            bands.append(drafts[-1].node.name)
        whole = (height * len(rows), *band[1:])
        if len(bands) > 1:
            drafts.append(draft.part("whole", Interleave.key(), bands, [band] * len(bands), whole))
        if drafts[-1].node.output_shape != node.output_shape:
            source = drafts[-1].node.name
            drafts.append(draft.part("", Crop.key(), [source], [whole], node.output_shape))
            drafts[-1].change(origin=(top, left, 0))
        drafts[-1].change(name=node.name)
        return drafts


def _phases(draft: Draft, axis: int) -> tuple[list[_Phase], int, int]:
    """The phases, the outputs to drop before the first, and the outputs that each phase gives."""
    node = draft.node
    size, kernel, stride = node.input_shape[axis], node.kernel[axis], node.stride[axis]
    count, phases = ceil_div(node.output_shape[axis], stride), []
    for phase in range(stride):
        newest, first_tap = divmod(phase + node.padding[2 * axis], stride)
        taps = range(first_tap, kernel, stride)[::-1]
        before = len(taps) - 1 - newest if taps else 0
        phases.append(_Phase(taps, before, count + max(len(taps), 1) - 1 - before - size))
    # A convolution cannot leave out the edge of its input, so it gives more, to be cropped.
    early = max(0, *(-phase.before for phase in phases))
    late = max(0, *(-phase.after for phase in phases))
    padded = [_Phase(phase.taps, phase.before + early, phase.after + late) for phase in phases]
    return padded, early * stride, early + count + late


def _convolution(
    whole: Draft, part: str, row: _Phase, columns: list[_Phase], size: tuple[int, int]
) -> Draft:
    node, column = whole.node, columns[0]
    shape = (*size, len(columns) * node.output_shape[2])
    draft = whole.part(part, Conv.key(), node.inputs, node.input_shapes, shape)
    draft.change(
        kernel=(row.window[0], column.window[0]),
        padding=(row.before, row.after, column.before, column.after),
        activation=node.activation,
        stored=node.stored,
    )
    if whole.arrays:
        kernels = [_taps(whole.arrays["weights"], row, each) for each in columns]
        bias = np.tile(whole.arrays["bias"], len(columns))
        draft.arrays = {"weights": np.concatenate(kernels, axis=3), "bias": bias}
    return draft


def _taps(weights: NDArray[Any], row: _Phase, column: _Phase) -> NDArray[Any]:
    if row.taps and column.taps:
        return weights[np.ix_(row.taps, column.taps)]
    return np.zeros((row.window[0], column.window[0], *weights.shape[2:]))
