"""The integer network: the only truth for everything after `quantize`.

Every tensor holds signed integers q that stand for `scale * (q - zero_point)`. Each op's
`run_integer` defines what its layers compute from them.
"""

from dataclasses import dataclass
from operator import not_
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from winoforge.frozen import Frozen
from winoforge.ir.bundle import Arrays, load_bundle, save_bundle
from winoforge.ir.geometry import Shape
from winoforge.ir.node import Node
from winoforge.runtime.outputs import Output

VERSION = 3

Codes = NDArray[np.int16]  # every format fits
Integers = NDArray[np.integer[Any]]
Range = tuple[float, float]  # of real values


class Format(Frozen):
    bits: int = Field(ge=2, le=16)
    zero_point: int = 0

    @property
    def low(self) -> int:
        return -(1 << (self.bits - 1))

    @property
    def high(self) -> int:
        return (1 << (self.bits - 1)) - 1

    @property
    def field_bits(self) -> int:
        """On a stream and in memory, a value is sign-extended to a field of this size."""
        return 8 if self.bits <= 8 else 16


class IntLayer(Node):
    """Little here depends on trained values, so that new weights mostly leave the logic as it is.

    One exception is the `high` of a ReLU6 whose scale is tied to another tensor's, or whose output
    is so much wider than its weights that its scale had to be coarsened. The others are the zero
    points and limits of a quantised file.
    """

    input_formats: tuple[Format, ...]
    output_format: Format
    weight_bits: int = 0
    low: int
    high: int
    fraction_bits: int = 0  # a global mean's step is this many bits finer than its input's
    # Only in a plan: the host writes all that training decides, and the values here are stand-ins.
    loadable: bool = Field(False, exclude_if=not_)

    @property
    def input_format(self) -> Format:
        return self.input_formats[0]

    def untrained(self) -> Self:
        """The `loadable` layer that stands for this one, whatever its training."""
        output = Format(bits=self.output_format.bits)
        inputs = tuple(Format(bits=form.bits) for form in self.input_formats)
        neutral = {"low": output.low, "high": output.high, "slope": 0.0, "loadable": True}
        return self.model_copy(update={"input_formats": inputs, "output_format": output, **neutral})

    def trained_as(self, other: "IntLayer") -> Self:
        """The reverse of `untrained`, with the values of `other`."""
        decided = ("input_formats", "output_format", "low", "high", "slope", "loadable")
        return self.model_copy(update={name: getattr(other, name) for name in decided})


class RawRange(Frozen):
    """Of the training split's raw values, without its outliers."""

    low: float
    high: float
    faintest: float  # nearly every sample that is not blank has a value of this size


class IntGraph(Frozen):
    input_shape: Shape
    input_format: Format
    layers: tuple[IntLayer, ...]  # each after its inputs; the last one gives the scores
    scales: dict[str, float]  # by layer name, and the input's under `INPUT`

    # The rest is for the host, and is new in format 2. `runtime.coding.Coding` gives the meanings.
    input_gains: tuple[float, ...] = ()
    input_offsets: tuple[float, ...] = ()
    score_offsets: tuple[float, ...] = ()
    score_functions: tuple[str, ...] = ()
    raw_range: RawRange | None = None
    levelled_range: Range = (0, 0)  # of the training split, after the input's offsets and gains
    # New in format 3.
    outputs: tuple[Output, ...] = ()
    output_functions: tuple[tuple[str, ...], ...] = ()  # `score_functions`, for several outputs


@dataclass(frozen=True)
class IntNetwork:
    graph: IntGraph
    arrays: dict[str, Arrays]  # by layer name

    def save(self, path: Path) -> None:
        save_bundle(path, "quantised network", VERSION, self.graph, self.arrays)

    @classmethod
    def load(cls, path: Path) -> "IntNetwork":
        return cls(*load_bundle(path, "quantised network", VERSION, IntGraph))
