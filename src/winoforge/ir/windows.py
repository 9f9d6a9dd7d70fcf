"""The windows that a convolution or a pool reads, for float and integer arrays alike."""

from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from winoforge.ir.node import Node


def patches(x: NDArray[Any], node: Node, pad_value: float) -> NDArray[Any]:
    """From [n][H][W][C], a read-only view [n][output row][output column][kh][kw][C]."""
    top, bottom, left, right = node.padding
    if any(node.padding):
        x = np.pad(x, ((0, 0), (top, bottom), (left, right), (0, 0)), constant_values=pad_value)
    windows = sliding_window_view(x, node.span, axis=(1, 2))
    windows = windows[..., :: node.dilation[0], :: node.dilation[1]]
    return np.moveaxis(windows[:, :: node.stride[0], :: node.stride[1]], 3, 5)
