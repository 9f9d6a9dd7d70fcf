"""A 2D convolution. Its `kernel` array is [kh][kw][cin][cout]."""

from collections.abc import Sequence
from typing import Any, Literal, final

from numpy.typing import NDArray
from pydantic import PositiveInt

from winoforge.ir.bundle import Arrays
from winoforge.ir.geometry import Shape
from winoforge.ir.integer import IntLayer
from winoforge.ops.draft import Draft
from winoforge.ops.gaps import without_gaps
from winoforge.ops.matrix import Matrix
from winoforge.ops.op import Channels, Example, KerasSite
from winoforge.ops.sliding import Dilating
from winoforge.ops.weighted import centred


@final
class Conv(Dilating, Matrix):
    op: Literal["conv"] = "conv"
    filters: PositiveInt

    width_option = "filters"

    @classmethod
    def examples(cls) -> list[Example]:
        return [
            Example((7, 6, 3), {"filters": 4, "kernel": (3, 3), "padding": "same"}),
            Example((8, 4, 2), {"filters": 2, "kernel": (5, 5), "padding": "same"}),
            Example((6, 7, 2), {"filters": 3, "kernel": (2, 4), "stride": (2, 1), "bias": False}),
            Example(
                (7, 8, 2), {"filters": 2, "kernel": (3, 3), "dilation": (2, 3), "padding": "same"}
            ),
            Example(
                (8, 6, 1), {"filters": 2, "kernel": (2, 2), "dilation": (3, 1), "stride": (2, 2)}
            ),
        ]

    def output_shape(self, inputs: Sequence[Shape]) -> Shape:
        return (*self.output_map(inputs[0]), self.filters)

    def kernel_shape(self, channels: int) -> tuple[int, ...]:
        return (*self.kernel, channels, self.filters)

    def outputs(self, channels: int) -> int:
        return self.filters

    def in_keras(self, inputs: Sequence[Any], site: KerasSite) -> Any:
        options = self.keras_options(site, "kernel_initializer") | {"filters": self.filters}
        return self.slid_in_keras(site.keras.layers.Conv2D, inputs[0], site, options)

    def lowered(self, draft: Draft, stored: Arrays | None) -> list[Draft]:
        return [self.with_arrays(each, stored) for each in super().lowered(draft, stored)]

    @classmethod
    def zero_filled(cls, layer: IntLayer) -> IntLayer | None:
        return without_gaps(layer) if layer.dilation != (1, 1) else None

    def inherited_kernels(
        self, kernel: NDArray[Any], inputs: Channels, outputs: Channels
    ) -> tuple[NDArray[Any], NDArray[Any], tuple[int, ...]]:
        whole, part, summed = super().inherited_kernels(kernel, inputs, outputs)
        return whole, centred(part, self.kernel), summed
