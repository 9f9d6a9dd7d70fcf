"""Each tensor's integer format, from structure and settings alone.

Weights have no say here, so that training again leaves the logic as it is.
"""

from collections.abc import Mapping, Sequence
from math import inf, prod

from winoforge.config.quantize import MIN_BITS, QuantizeSettings
from winoforge.ir.integer import Format, IntLayer, Range
from winoforge.ir.node import INPUT, Node
from winoforge.ir.walk import walk
from winoforge.ops.table import op_of
from winoforge.quantize.kept import is_exact, kept_format, tensor_grids
from winoforge.quantize.ties import final_averages, format_groups, scale_groups
from winoforge.quantize.widths import Widths, widths_for

_NARROW_BITS = 8  # wider tensors have codes to spare
_TWO_BITS_CELLS = 48  # the mean of so many is quieter than one value by well over two bits
_THREE_BITS_CELLS = 64  # only at the fewest bits, where the mean would use a few of its codes


def integer_layers(
    nodes: Sequence[Node], settings: QuantizeSettings, input_range: Range | None = None
) -> tuple[IntLayer, ...]:
    """`input_range` bounds the preprocessed samples, if anything does. It moves no width."""
    widths = widths_for(nodes, settings)
    if settings.format:
        formats = {name: Format(bits=bits) for name, bits in widths.activations.items()}
    else:
        formats = tensor_formats(nodes, widths, input_range)
    layers = layers_in(nodes, widths, formats)
    return layers if settings.format else with_finer_means(nodes, layers)


def layers_in(
    nodes: Sequence[Node], widths: Widths, formats: Mapping[str, Format]
) -> tuple[IntLayer, ...]:
    layers = []
    for node in nodes:
        output = formats[node.name]
        layers.append(
            IntLayer(
                **node.model_dump(),
                input_formats=tuple(formats[name] for name in node.inputs),
                output_format=output,
                weight_bits=widths.weights.get(node.name, 0),
                low=output.zero_point if node.activation in ("relu", "relu6") else output.low,
                high=output.high,
            )
        )
    return tuple(layers)


def with_finer_means(nodes: Sequence[Node], layers: Sequence[IntLayer]) -> tuple[IntLayer, ...]:
    """A mean of many cells is far smaller than their peaks, so it gets a finer step than theirs.

    Where it is not smaller, their step is made coarser, and averaging takes that noise out again.
    That is no option for a map that anything else reads, or whose range is given.
    """
    bounds, grids, finer = tensor_bounds(nodes, None), tensor_grids(nodes), set()
    for group in () if is_exact(nodes) else scale_groups(nodes):
        inner = {n for node in nodes if node.name in group for n in node.inputs}
        averages = final_averages(nodes, group)
        if INPUT in group or not all(op_of(node).takes_fraction_bits for node in averages):
            continue
        for node in averages:
            calibrated = bounds[node.name][1] == inf or len(grids.keys() & group) > 1
            if calibrated and node.name not in inner:
                finer.add(node.name)
    return tuple(
        layer.model_copy(update={"fraction_bits": _fraction_bits(layer)})
        if layer.name in finer and layer.output_format.bits <= _NARROW_BITS
        else layer
        for layer in layers
    )


def _fraction_bits(mean: IntLayer) -> int:
    cells = prod(mean.input_shape[:2])
    if cells >= _THREE_BITS_CELLS and mean.output_format.bits <= MIN_BITS:
        return 3
    return 2 if cells >= _TWO_BITS_CELLS else 1


def tensor_formats(
    nodes: Sequence[Node], widths: Widths, input_range: Range | None
) -> dict[str, Format]:
    """A tensor that is never negative puts zero at its lowest code, and so gains a bit."""
    bounds, grids = tensor_bounds(nodes, input_range), tensor_grids(nodes)
    formats: dict[str, Format] = {}
    leaning = _rectified_addends(nodes, bounds)
    for group in format_groups(nodes):
        signed = Format(bits=widths.activations[group[0]])
        zero_point = 0
        if kept := kept_format(group, grids, bounds, signed.bits):
            zero_point = kept.zero_point
        elif all(bounds[name][0] >= 0 for name in group):
            zero_point = signed.low
        elif input_range and all(bounds[name] == bounds[INPUT] for name in group):
            below = round(-bounds[INPUT][0] / input_step(bounds[INPUT], signed.bits))
            zero_point = signed.low + below
        elif leaning.issuperset(group) and signed.bits <= _NARROW_BITS:
            zero_point = signed.low // 4
        formats |= dict.fromkeys(group, Format(bits=signed.bits, zero_point=zero_point))
    return formats


def _rectified_addends(nodes: Sequence[Node], bounds: Mapping[str, Range]) -> set[str]:
    """Pairs of signed tensors whose sum is rectified and then averaged.

    The average needs a fine step, and their codes are worth more above zero than below it.
    """
    averaged = {n for group in scale_groups(nodes) if final_averages(nodes, group) for n in group}
    return {
        name
        for node in nodes
        if node.name in averaged and op_of(node).ties() == "scale" and bounds[node.name][0] >= 0
        if all(bounds[each][0] < 0 for each in node.inputs)
        for name in node.inputs
    }


def tensor_bounds(nodes: Sequence[Node], input_range: Range | None) -> dict[str, Range]:
    """The values that each tensor can take whatever the weights, widened to include zero."""
    grids = tensor_grids(nodes)
    low, high = grids[INPUT].range if INPUT in grids else input_range or (-inf, inf)
    given: Range = (min(low, 0), max(high, 0))
    return {INPUT: given} | {node.name: bounds for node, _, bounds in walk(nodes, given, _bounds)}


def _bounds(node: Node, inputs: list[Range]) -> Range:
    low, high = op_of(node).bounds(node, inputs)
    least, most = node.stored.grid.range if node.stored.grid else (low, high)
    return max(low, least), min(high, most)


def input_step(input_range: Range, bits: int) -> float:
    """From 8 bits up, each of a pixel's 256 levels falls on a code of its own."""
    steps = (1 << bits) - 1
    return (input_range[1] - input_range[0]) / (steps // 255 * 255 or steps)
