"""Like `direct` and `pairs`, but the window gives each filter only its own group's channels."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import product
from typing import final

import numpy as np
from numpy.typing import NDArray

from winoforge.ir.integer import IntLayer
from winoforge.kernels.design import Unroll
from winoforge.kernels.direct import Summing
from winoforge.kernels.kernel import divisors
from winoforge.kernels.window import Window, tap_steps
from winoforge.ops.table import op_of


class InGroups(Summing):
    @classmethod
    def accepts(cls, layer: IntLayer) -> bool:
        return not cls.paired or op_of(layer).terms(layer) > 1

    @classmethod
    def unrollings(cls, layer: IntLayer) -> Iterator[Unroll]:
        channels = divisors(layer.input_shape[2] // layer.groups)
        filters = divisors(layer.output_shape[2] // layer.groups)
        for (rows, columns), inner, outer in product(tap_steps(layer), channels, filters):
            if not cls.paired or rows * columns * inner > 1:
                yield Unroll(inner, outer, rows, columns, own_middle=cls.paired)

    @property
    def repeats(self) -> int:
        return self.filter_groups // self.layer.groups

    @cached_property
    def window(self) -> Window:
        return replace(super().window, parts=self.layer.groups)

    @property
    def sum_steps(self) -> int:
        return super().sum_steps // self.layer.groups

    def weights_by_step(self, weights: NDArray[np.int64]) -> NDArray[np.int64]:
        by_group = np.split(weights, self.layer.groups, axis=2)
        return super().weights_by_step(np.concatenate(by_group, axis=3))


@final
class Grouped(InGroups):
    name = "grouped"


@final
class GroupedPairs(InGroups):
    name = "grouped_pairs"
    paired = True
