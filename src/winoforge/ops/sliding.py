"""What the ops that slide a window over a map have in common."""

from typing import Literal

from winoforge.ir.bundle import Arrays
from winoforge.ir.geometry import Pads, Shape, resolve_padding, window_output
from winoforge.ops.draft import Draft
from winoforge.ops.op import Op, Pair

MAX_WINDOW = 1 << 16  # a side of a kernel, a stride or a padding


class Sliding(Op):
    kernel: Pair
    stride: Pair = (1, 1)
    padding: Literal["same", "valid"] | Pads = "valid"

    def pads(self, shape: Shape) -> Pads:
        return resolve_padding(self.padding, shape, self.kernel, self.stride)

    def output_map(self, shape: Shape) -> tuple[int, int]:
        size = window_output(shape, self.kernel, self.stride, self.pads(shape))
        if min(size) < 1:
            raise self.refusal(
                f"its {self.kernel[0]}x{self.kernel[1]} window is larger than its "
                f"{shape[0]}x{shape[1]} input. Use same padding or a smaller window."
            )
        return size

    def check(self, shape: Shape) -> None:
        pads = () if isinstance(self.padding, str) else self.padding
        if not all(0 <= size <= MAX_WINDOW for size in (*self.kernel, *self.stride, *pads)):
            raise self.refusal(f"kernel, stride and padding must lie between 0 and {MAX_WINDOW:,}.")

    def lowered(self, draft: Draft, stored: Arrays | None) -> list[Draft]:
        draft.padded = self.padding != "valid"
        pads = self.pads(draft.node.input_shape)
        draft.change(kernel=self.kernel, stride=self.stride, padding=pads)
        return [draft]
