"""Finds the dilated convolutions that TensorFlow's converter leaves as three operators.

SPACE_TO_BATCH_ND pads a map and deals its pixels out to many samples. A plain convolution follows,
and BATCH_TO_SPACE_ND gathers and crops the results. For a sequence, reshapes stand between them.
"""

from collections import defaultdict
from dataclasses import replace

from tflite import Padding

from winoforge.frontends.builder import Unsupported
from winoforge.frontends.tflite_file import DAMAGED, Dilation, FileGraph, Operator

_CONVOLUTIONS = ("CONV_2D", "DEPTHWISE_CONV_2D")
_RESHAPES = ("EXPAND_DIMS", "RESHAPE", "SQUEEZE")


def with_dilations(file: FileGraph) -> dict[int, Operator]:
    """The operators by their number in the file, with each such run as its convolution alone."""
    operators = dict(enumerate(file.operators))
    readers = defaultdict(list, {tensor.name: [-1] for tensor in file.outputs})
    for number, operator in operators.items():
        for tensor in filter(None, operator.inputs):
            readers[tensor.name].append(number)
    for number, operator in enumerate(file.operators):
        run = [number]
        while operator.kind == "SPACE_TO_BATCH_ND" and len(run) < 5:
            last = file.operators[run[-1]]
            following = [each for tensor in last.outputs for each in readers[tensor.name]]
            if last.kind == "BATCH_TO_SPACE_ND" or len(following) != 1 or following == [-1]:
                break
            run += following
        try:
            merged = _merged([file.operators[each] for each in run])
        except (Unsupported, *DAMAGED):  # its first operator is then refused by itself
            continue
        if merged:
            operators = {n: each for n, each in operators.items() if n not in run}
            operators[run[len(run) // 2]] = merged
    return dict(sorted(operators.items()))


def _merged(run: list[Operator]) -> Operator | None:
    first, middle, last = run[0], run[len(run) // 2], run[-1]
    if len(run) not in (3, 5) or middle.kind not in _CONVOLUTIONS:
        return None
    if last.kind != "BATCH_TO_SPACE_ND":
        return None
    (block, pads), (same_block, crops) = (
        [tensor.values() for tensor in each.inputs[1:] if tensor] for each in (first, last)
    )
    options, given, weights = middle.options, middle.inputs[0], middle.inputs[1]
    steps = (options.StrideH(), options.StrideW(), options.DilationHFactor())
    plain = {*steps, options.DilationWFactor()} == {1} and options.Padding() == Padding.VALID
    if not (plain and given and weights) or block.tolist() != same_block.tolist():
        return None
    axes = [0, 1]
    if len(run) == 5:  # the sequence is a map of one row, or of one column
        sides = [1, *first.outputs[0].shape[1:]]
        across = list(given.shape[1:]) == sides and weights.shape[1] == 1
        down = list(given.shape[1:]) == [sides[1], 1, sides[2]] and weights.shape[2] == 1
        kept = last.inputs[0] and last.inputs[0].shape[2:] == middle.outputs[0].shape[3:]
        if not (run[1].kind in _RESHAPES and run[3].kind in _RESHAPES and kept):
            return None
        axes = [1] if across else [0] if down else []
    if len(axes) != len(block):
        return None
    rates, cells = [1, 1], [[0, 0], [0, 0]]
    for axis, rate, sides in zip(axes, block.tolist(), (pads - crops).tolist(), strict=True):
        rates[axis], cells[axis] = rate, sides
    dilation = Dilation(rates, cells, added_axis=None if len(run) == 3 else 2 - axes[0])
    inputs = (first.inputs[0], *middle.inputs[1:])
    return replace(middle, inputs=inputs, outputs=last.outputs, dilation=dilation)
