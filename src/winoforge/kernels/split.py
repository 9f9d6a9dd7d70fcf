"""A kernel larger than 3x3, cut into 3x3 pieces that go through F(4x4) as more channels."""

from math import prod
from typing import final

from winoforge.ir.geometry import ceil_div
from winoforge.ir.integer import IntLayer
from winoforge.kernels.tiles import F4
from winoforge.kernels.winograd import Winograd
from winoforge.kernels.winograd_stages import pieces_of

_LEAST_GAIN = 2  # in multiplications, for which the weights take ten times the memory
_LEAST_TERMS = 16  # in a sum. With fewer, the output transform takes more logic than is saved


class Split(Winograd):
    tiles = F4

    @classmethod
    def accepts(cls, layer: IntLayer) -> bool:
        return layer.stride == layer.dilation == (1, 1) and prod(pieces_of(layer)) > 1

    @classmethod
    def pays(cls, layer: IntLayer) -> bool:
        tiles = prod(ceil_div(length, F4.side) for length in layer.output_shape[:2])
        pieces, plain = prod(pieces_of(layer)), prod(layer.output_shape[:2]) * prod(layer.kernel)
        deep = pieces * layer.input_shape[2] >= _LEAST_TERMS
        return deep and plain >= _LEAST_GAIN * tiles * pieces * F4.elements


@final
class Split4(Split):
    name = "split4"


@final
class Split4Pairs(Split):
    name = "split4_pairs"
    paired = True
