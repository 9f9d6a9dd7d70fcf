"""How wide the array's fields must be."""

from collections.abc import Sequence

from winoforge.ir.integer import IntLayer
from winoforge.ir.node import INPUT
from winoforge.ops.table import op_of


def field_bits(layers: Sequence[IntLayer]) -> int:
    """They hold the image and all that is multiplied. Wider scores are written in two parts."""
    widths = [layer.weight_bits for layer in layers]
    for layer in layers:
        for name, form in zip(layer.inputs, layer.input_formats, strict=True):
            if name == INPUT or op_of(layer).node_macs(layer):
                widths.append(form.bits)
    return 8 if max(widths) <= 8 else 16
