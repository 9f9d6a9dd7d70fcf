"""What each layer of a network asks of the hardware, known without training or building it."""

from math import ceil, prod

import numpy as np

from winoforge.config.training import Preset, SearchSettings
from winoforge.frozen import Frozen
from winoforge.ir.bundle import Arrays
from winoforge.ir.geometry import Shape
from winoforge.network.graph import Network, TrainedNetwork
from winoforge.network.lower import lower_structure
from winoforge.pipeline.suitability import interval_scores
from winoforge.search.ladder import Rule, ladder
from winoforge.search.score import Band, band, suitability_scores

_WHOLE_LADDER = 200  # the most iterations that a search may have


class WeightFacts(Frozen):
    sparsity: float  # the share that is exactly zero
    near_zero: float  # the share that would round to zero, with one scale for the whole layer
    min: float
    max: float


class LayerFacts(Frozen):
    name: str
    op: str
    output_shape: Shape
    macs: int
    parameters: int
    parameter_bytes: int
    feature_map_bytes: int
    input_reuse: float | None  # MACs for each input value
    width_to_depth: float  # of the output: its longer side over its channels
    s_score: float | None
    band: Band | None
    s_prime: float | None
    weights: WeightFacts | None


class RungFacts(Frozen):
    rule: Rule
    kernels: tuple[int, ...]
    filters: tuple[int, ...]
    macs: int
    conv_macs: int
    parameters: int


class Characterisation(Frozen):
    input_shape: Shape
    bits: int
    layers: tuple[LayerFacts, ...]
    ladder: tuple[RungFacts, ...]


def characterise(
    model: Network | TrainedNetwork, bits: int = 8, preset: Preset = "balanced"
) -> Characterisation:
    network, weights = (model, {}) if isinstance(model, Network) else (model.network, model.weights)
    shapes, macs, parameters = network.shapes(), network.macs(), network.parameters()
    scores = suitability_scores(network, preset)
    intervals = interval_scores(lower_structure(network))
    layers = [
        LayerFacts(
            name=name,
            op=layer.key(),
            output_shape=shapes[name],
            macs=macs[name],
            parameters=parameters[name],
            parameter_bytes=ceil(parameters[name] * bits / 8),
            feature_map_bytes=ceil(prod(shapes[name]) * bits / 8),
            input_reuse=macs[name] / prod(shapes[layer.inputs[0]]) or None,
            width_to_depth=max(shapes[name][:2]) / shapes[name][2],
            s_score=scores.get(name),
            band=band(scores[name]) if name in scores else None,
            s_prime=intervals.get(name),
            weights=_weight_facts(weights.get(name, {}), bits),
        )
        for name, layer in ((layer.name, layer) for layer in network.layers)
    ]
    rungs = [
        RungFacts(
            rule=rung.rule,
            kernels=rung.kernels,
            filters=rung.filters,
            macs=rung.macs,
            conv_macs=rung.conv_macs,
            parameters=sum(rung.network.parameters().values()),
        )
        for rung in ladder(network, SearchSettings(iterations=_WHOLE_LADDER, weights=preset))
    ]
    return Characterisation(
        input_shape=network.input_shape, bits=bits, layers=tuple(layers), ladder=tuple(rungs)
    )


def _weight_facts(arrays: Arrays, bits: int) -> WeightFacts | None:
    if "kernel" not in arrays:
        return None
    kernel = arrays["kernel"]
    sizes = np.abs(kernel)
    half_step = sizes.max() / (2**bits - 2)
    return WeightFacts(
        sparsity=float(np.mean(sizes == 0)),
        near_zero=float(np.mean(sizes <= half_step)),
        min=float(kernel.min()),
        max=float(kernel.max()),
    )
