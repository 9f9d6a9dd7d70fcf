"""From a float network to the integer one."""

from collections.abc import Mapping, Sequence

import numpy as np

from winoforge.config.quantize import QuantizeSettings, parse_fixed_point
from winoforge.errors import WinoforgeError
from winoforge.ir.bundle import Arrays
from winoforge.ir.integer import Codes, Format, IntGraph, IntLayer, IntNetwork
from winoforge.ir.node import INPUT, Node, batch_size
from winoforge.ir.walk import outputs_of
from winoforge.network.lower import Lowered
from winoforge.ops.table import op_of
from winoforge.quantize.calibration import Calibration
from winoforge.quantize.formats import integer_layers, layers_in, tensor_formats, with_finer_means
from winoforge.quantize.kept import fit_exactly, is_exact
from winoforge.quantize.reference import quantize_input, run_layer
from winoforge.quantize.scales import choose_scales
from winoforge.quantize.weighted import fit_weighted
from winoforge.quantize.widths import Widths


def convert(calibration: Calibration, widths: Widths) -> IntNetwork:
    """Each layer is fitted to what the integer layers before it really give."""
    network = calibration.network
    formats = tensor_formats(network.nodes, widths, calibration.input_range)
    layers = with_finer_means(network.nodes, layers_in(network.nodes, widths, formats))
    scales = choose_scales(calibration, layers, formats)
    seen = calibration.tensors[INPUT].extremes
    graph = _graph(network, formats[INPUT], layers, scales).model_copy(
        update={
            "input_gains": calibration.gains,
            "input_offsets": calibration.offsets,
            "levelled_range": (float(seen.min()), float(seen.max())),
        }
    )

    batches = calibration.samples.batches(batch_size(layers))
    arrays: dict[str, Arrays] = {}
    exact = {node.name: node for node in network.nodes} if is_exact(network.nodes) else {}

    def fit_and_run(layer: IntLayer, inputs: list[Codes]) -> Codes:
        source = layer.inputs[0]
        steps = (scales[source], scales[layer.name])
        if layer.weight_bits:
            floats, mean = network.arrays[layer.name], calibration.tensors[source].mean
            kept = fit_exactly(exact[layer.name], layer, floats, *steps) if exact else None
            arrays[layer.name] = kept or fit_weighted(layer, floats, *steps, inputs[0], mean)
        elif tables := op_of(layer).tables(layer, [scales[n] for n in layer.inputs], steps[1]):
            arrays[layer.name] = tables
        return run_layer(layer, arrays.get(layer.name, {}), inputs)

    given = np.concatenate([quantize_input(graph, x) for x in batches])
    outputs_of(graph.layers, given, fit_and_run)
    return IntNetwork(graph, arrays)


def convert_to_format(network: Lowered, settings: QuantizeSettings) -> IntNetwork:
    """Every value in the one type `settings.format`, rounding and saturating."""
    if is_exact(network.nodes):
        raise WinoforgeError(
            "quantize.format: one type cannot hold the roundings of a model that is quantised "
            "below 8 bits. Remove the key."
        )
    bits, fraction_bits = parse_fixed_point(settings.format)
    form, scale = Format(bits=bits), 2.0**-fraction_bits
    layers = integer_layers(network.nodes, settings)
    arrays: dict[str, Arrays] = {}
    for layer in layers:
        if layer.weight_bits:
            weights, bias = (
                np.clip(np.rint(network.arrays[layer.name][key] / scale), form.low, form.high)
                for key in ("weights", "bias")
            )
            arrays[layer.name] = {
                "weights": weights.astype(np.int16),
                "bias": (bias.astype(np.int64) << fraction_bits) + (1 << fraction_bits) // 2,
                "shift": np.full(len(bias), fraction_bits, np.int64),
            }
        elif tables := op_of(layer).tables(layer, [scale] * len(layer.inputs), scale):
            arrays[layer.name] = tables
    scales = dict.fromkeys([INPUT, *(layer.name for layer in layers)], scale)
    return IntNetwork(_graph(network, form, layers, scales), arrays)


def _graph(
    network: Lowered, input_format: Format, layers: Sequence[IntLayer], scales: Mapping[str, float]
) -> IntGraph:
    return IntGraph(
        input_shape=network.input_shape,
        input_format=input_format,
        layers=tuple(
            _capped(layer, node, scales[layer.name])
            for layer, node in zip(layers, network.nodes, strict=True)
        ),
        scales=dict(scales),
        outputs=network.outputs,
    )


def _capped(layer: IntLayer, node: Node, scale: float) -> IntLayer:
    """To a ReLU6 and a file's range. Usually the format ends there, and this changes nothing."""
    low, high, zero = layer.low, layer.high, layer.output_format.zero_point
    if layer.activation == "relu6":
        high = min(high, zero + round(6 / scale))
    if grid := node.stored.grid:
        least, most = (zero + round(end / scale) for end in grid.range)
        low, high = max(low, least), min(high, most)
    return layer.model_copy(update={"low": low, "high": high})
