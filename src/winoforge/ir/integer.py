"""The integer network: the only truth for everything after `quantize`.

Every tensor holds signed integers q that stand for `scale * (q - zero_point)`.

- conv, depthwise, dense: `clip((sum(x * weights) + bias) >> shift, low, high)`, where padded cells
  hold the input's zero point. Arrays: `weights` [kh][kw][cin][cout] (depthwise:
  [kh][kw][cin][multiplier]; dense: [1][1][cin][cout]), `bias` [cout] and `shift` [cout]. The bias
  carries both zero points and the half that makes the shift round, so rescaling needs no
  multiplier.
- max pools keep the format. Padded cells take no part, or with `pad_with_zeros` hold the zero
  point.
- average pools keep the format: `(sum + count // 2) // count`, rounding down. `count` is the cells
  inside the map, or with `pad_with_zeros` the whole window, whose padded cells hold the zero point.
- lookup: with f = `fraction_bits` and i = (x + 2**(bits - 1)) >> f, the output is
  `clip(base[i] + ((slope[i] * (x & (2**f - 1)) + 2**f // 2) >> f), low, high)`.
  Arrays: `base` (output bits) and `slope` (output bits + 1), each [2**(bits - f)].
- add: `clip(a + b + offset, low, high)`. Its inputs and output share one scale and width.
- concat only routes values: its inputs and output share one format and scale.
"""

from dataclasses import dataclass
from pathlib import Path

from pydantic import Field

from winoforge.frozen import Frozen
from winoforge.ir.bundle import Arrays, load_bundle, save_bundle
from winoforge.ir.geometry import Shape
from winoforge.ir.node import Node

LOOKUP_INDEX_BITS = 9  # 512 entries: one block RAM on every family


class Format(Frozen):
    bits: int = Field(ge=4, le=16)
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
    """Nothing here depends on trained values, so that new weights leave the logic as it is.

    The one exception is the `high` of a ReLU6 whose scale is tied to another tensor's, or whose
    output is so much wider than its weights that its scale had to be coarsened.
    """

    input_formats: tuple[Format, ...]
    output_format: Format
    weight_bits: int = 0
    low: int
    high: int

    @property
    def input_format(self) -> Format:
        return self.input_formats[0]

    @property
    def sum_bits(self) -> int:
        """Holds any sum of products: its size is at most terms * 2**(x bits + w bits - 2)."""
        return self.input_format.bits + self.weight_bits + (self.terms - 1).bit_length()

    @property
    def bias_bits(self) -> int:
        return max(self.sum_bits, self.output_format.bits) + 1

    @property
    def accumulator_bits(self) -> int:
        """Holds any sum plus any bias. A shift is at least 0 and less than this."""
        return self.bias_bits + 1

    @property
    def fraction_bits(self) -> int:
        """The low bits of a lookup's input that interpolate between table entries."""
        return max(self.input_format.bits - LOOKUP_INDEX_BITS, 0)

    @property
    def offset(self) -> int:
        """What an add contributes to set the zero points right."""
        return self.output_format.zero_point - sum(f.zero_point for f in self.input_formats)


class IntGraph(Frozen):
    input_shape: Shape
    input_format: Format
    layers: tuple[IntLayer, ...]  # each after its inputs; the last one gives the scores
    scales: dict[str, float]  # by layer name, and the input's under `INPUT`


@dataclass(frozen=True)
class IntNetwork:
    graph: IntGraph
    arrays: dict[str, Arrays]  # by layer name

    def save(self, path: Path) -> None:
        save_bundle(path, "quantised network", 1, self.graph, self.arrays)

    @classmethod
    def load(cls, path: Path) -> "IntNetwork":
        return cls(*load_bundle(path, "quantised network", 1, IntGraph))
