"""What the two kernels for pools have in common."""

from winoforge.ir.integer import IntLayer
from winoforge.kernels.logic import Logic
from winoforge.ops.table import op_of


def takes_maximum(layer: IntLayer) -> bool:
    """Otherwise it takes a rounded mean."""
    return op_of(layer).selects


def divider_latency(layer: IntLayer) -> int:
    return 0 if takes_maximum(layer) else layer.input_format.bits + layer.fraction_bits


def mean_delay(layer: IntLayer, cells: int) -> int:
    """A division by a power of two is a shift."""
    return 0 if takes_maximum(layer) else 1 + (divider_latency(layer) if cells & (cells - 1) else 0)


def count_pooling(logic: Logic, layer: IntLayer, lanes: int, taps: int, cells: int) -> None:
    """Each lane takes `taps` of its window's `cells` in a step."""
    bits = layer.input_format.bits + layer.fraction_bits
    if takes_maximum(layer):
        logic.adders(2 * lanes * taps * bits)
    else:
        sums = taps + 2 + bool(layer.fraction_bits) + (bits if cells & (cells - 1) else 0)
        logic.adders(lanes * sums * (bits + cells.bit_length()))
