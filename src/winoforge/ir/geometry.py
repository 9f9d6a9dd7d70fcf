"""The arithmetic of sliding windows."""

from collections.abc import Sequence
from typing import Literal

Shape = tuple[int, int, int]  # height, width, channels
Pads = tuple[int, int, int, int]  # top, bottom, left, right


def as_shape(sizes: Sequence[int]) -> Shape:
    """A vector (N) is (1, 1, N), and a sequence (L, C) is (L, 1, C)."""
    height, width, *_ = (*sizes[:-1], 1, 1)
    return (height, width, sizes[-1])


def resolve_padding(
    padding: Literal["same", "valid"] | Pads,
    shape: Shape,
    kernel: tuple[int, int],
    stride: tuple[int, int],
) -> Pads:
    """`same` follows TensorFlow: an odd cell of padding goes at the bottom or on the right."""
    if padding == "valid":
        return (0, 0, 0, 0)
    if padding != "same":
        return padding
    rows, columns = (
        max(taps - (size % step or step), 0)
        for size, taps, step in zip(shape[:2], kernel, stride, strict=True)
    )
    return (rows // 2, rows - rows // 2, columns // 2, columns - columns // 2)


def spanned(kernel: Sequence[int], dilation: Sequence[int]) -> tuple[int, int]:
    """The rows and columns from a kernel's first tap to its last."""
    return (kernel[0] - 1) * dilation[0] + 1, (kernel[1] - 1) * dilation[1] + 1


def window_output(
    shape: Shape, kernel: tuple[int, int], stride: tuple[int, int], pads: Pads
) -> tuple[int, int]:
    top, bottom, left, right = pads
    return (
        (top + shape[0] + bottom - kernel[0]) // stride[0] + 1,
        (left + shape[1] + right - kernel[1]) // stride[1] + 1,
    )


def ceil_div(dividend: int, divisor: int) -> int:
    return -(-dividend // divisor)
