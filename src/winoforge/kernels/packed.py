"""Kernels for narrow operands, which put two products of one sum into each multiplier.

With the operands a field apart, the middle field of

    (a0 + a1 * 2**field) * (b1 + b0 * 2**field)

is a0 * b0 + a1 * b1. The two products need share no operand. So this serves depthwise layers, and
also the products of pairs, which makes four terms for each multiplier.
"""

from collections.abc import Iterator
from typing import final

from winoforge.ir.geometry import ceil_div
from winoforge.ir.integer import IntLayer
from winoforge.kernels.convolution import Convolution
from winoforge.kernels.depthwise import PerChannel
from winoforge.kernels.design import Unroll
from winoforge.kernels.direct import PerPixel, Summing
from winoforge.kernels.logic import Logic

_WIDEST_PORTS = (27, 18)  # of any family. The planner checks those of the listed boards
_MORE_CYCLES = 2  # to join the operands, and to take the middle field out


class Packing(Convolution):
    packed = True

    @classmethod
    def widened_operands(cls, layer: IntLayer) -> tuple[int, int]:
        """A field holds the sum of two products. An operand has a further bit for the borrow."""
        left, right = cls.factor_bits(layer)
        field = left + right + 1
        return field + left + 1, field + right + 1

    @classmethod
    def accepts(cls, layer: IntLayer) -> bool:
        narrow, wide = sorted(cls.widened_operands(layer))
        fits = wide <= _WIDEST_PORTS[0] and narrow <= _WIDEST_PORTS[1]
        return fits and super().accepts(layer) and any(cls.unrollings(layer))

    @classmethod
    def unrollings(cls, layer: IntLayer) -> Iterator[Unroll]:
        """Those with at least two products in a step."""
        every = super().unrollings(layer)
        return (unroll for unroll in every if cls(layer, unroll).step_terms > 1 + cls.paired)

    @property
    def step_products(self) -> int:
        return ceil_div(super().step_products, 2)

    @property
    def group_multipliers(self) -> int:
        middle = ceil_div(self.step_terms // 2, 2) if self.unroll.own_middle else 0
        return self.unroll.filters * self.step_products + middle

    def multiply_delay(self, sum_steps: int) -> int:
        return super().multiply_delay(sum_steps) + _MORE_CYCLES

    @property
    def latency(self) -> int:
        return super().latency + _MORE_CYCLES

    def count_logic(self, logic: Logic) -> None:
        super().count_logic(logic)
        factors = sum(self.factor_bits(self.layer))
        logic.adders(self.multipliers * (2 * factors + 3))
        logic.registers += self.multipliers * factors


@final
class PairsPacked(Packing, Summing):
    name = "pairs_packed"
    paired = True


@final
class PointwisePairsPacked(Packing, PerPixel):
    name = "pointwise_pairs_packed"
    paired = True


@final
class DepthwisePacked(Packing, PerChannel):
    name = "depthwise_packed"
