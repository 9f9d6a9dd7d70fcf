"""What the ops that slide a window over a map have in common."""

from typing import Any, Literal

from winoforge.ir.bundle import Arrays
from winoforge.ir.geometry import Pads, Shape, resolve_padding, spanned, window_output
from winoforge.ops.draft import Draft
from winoforge.ops.op import KerasSite, Op, Pair

MAX_WINDOW = 1 << 16  # a side of a kernel, a stride or a padding


class Sliding(Op):
    kernel: Pair
    stride: Pair = (1, 1)
    padding: Literal["same", "valid"] | Pads = "valid"

    @property
    def span(self) -> tuple[int, int]:
        return self.kernel

    def pads(self, shape: Shape) -> Pads:
        return resolve_padding(self.padding, shape, self.span, self.stride)

    def output_map(self, shape: Shape) -> tuple[int, int]:
        size = window_output(shape, self.span, self.stride, self.pads(shape))
        if min(size) < 1:
            raise self.refusal(
                f"its {self.span[0]}x{self.span[1]} window is larger than its "
                f"{shape[0]}x{shape[1]} input. Use same padding or a smaller window."
            )
        return size

    def check(self, shape: Shape) -> None:
        pads = () if isinstance(self.padding, str) else self.padding
        if not all(0 <= size <= MAX_WINDOW for size in (*self.span, *self.stride, *pads)):
            raise self.refusal(f"kernel, stride and padding must lie between 0 and {MAX_WINDOW:,}.")

    def lowered(self, draft: Draft, stored: Arrays | None) -> list[Draft]:
        draft.padded = self.padding != "valid"
        pads = self.pads(draft.node.input_shape)
        draft.change(kernel=self.kernel, stride=self.stride, padding=pads)
        return [draft]


class Dilating(Sliding):
    """A convolution, whose taps may lie apart."""

    dilation: Pair = (1, 1)

    @property
    def span(self) -> tuple[int, int]:
        return spanned(self.kernel, self.dilation)

    def lowered(self, draft: Draft, stored: Arrays | None) -> list[Draft]:
        sides = zip(self.kernel, self.dilation, strict=True)
        draft.change(dilation=tuple(step if taps > 1 else 1 for taps, step in sides))
        return super().lowered(draft, stored)

    def slid_in_keras(
        self, layer: Any, x: Any, site: KerasSite, options: dict[str, Any], any_stride: bool = True
    ) -> Any:
        """Keras takes no stride beside a dilation, so the result is then thinned out instead."""
        padding = self.padding
        thin_out = self.stride != (1, 1) and not (any_stride and self.dilation == (1, 1))
        if thin_out or not isinstance(padding, str):
            pads = self.pads(site.input_shape)
            x, padding = site.keras.layers.ZeroPadding2D((pads[:2], pads[2:]))(x), "valid"
        window = {"kernel_size": self.kernel, "dilation_rate": self.dilation, "padding": padding}
        x = layer(strides=1 if thin_out else self.stride, **window, **options)(x)
        return x[:, :: self.stride[0], :: self.stride[1]] if thin_out else x
