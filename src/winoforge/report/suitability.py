"""S for each convolution, and how much it depends on the choice of the three weights."""

from dataclasses import dataclass

from winoforge.config.training import Preset, SearchSettings
from winoforge.network.graph import Network
from winoforge.ops.conv import Conv
from winoforge.search.score import PRESETS, band, convolutions, suitability_scores

_STEPS = 20  # weights are tried in steps of 0.05
_WEIGHTINGS = [
    (kernel / _STEPS, macs / _STEPS, (_STEPS - kernel - macs) / _STEPS)
    for kernel in range(_STEPS + 1)
    for macs in range(_STEPS + 1 - kernel)
]


@dataclass(frozen=True)
class Suitability:
    layer: Conv
    macs: int
    score: float  # under the project's weights
    by_preset: dict[Preset, float]
    steadiness: float  # the share of all weightings that leave the layer in its band


def suitability(network: Network, settings: SearchSettings) -> list[Suitability]:
    reference, macs = settings.reference_kernel, network.macs()
    own = suitability_scores(network, settings.weights, reference)
    presets = {name: suitability_scores(network, name, reference) for name in PRESETS}
    swept = [suitability_scores(network, weights, reference) for weights in _WEIGHTINGS]
    return [
        Suitability(
            layer=layer,
            macs=macs[layer.name],
            score=own[layer.name],
            by_preset={name: scores[layer.name] for name, scores in presets.items()},
            steadiness=sum(band(s[layer.name]) == band(own[layer.name]) for s in swept)
            / len(swept),
        )
        for layer in convolutions(network)
    ]
