"""The Suitability Score S, which rates each convolution, and S', which picks its II."""

from typing import Literal

from winoforge.config.training import Preset, Weights
from winoforge.network.graph import Network
from winoforge.ops.conv import Conv

Band = Literal["low", "medium", "high"]

LOW_UP_TO = 0.4
HIGH_FROM = 0.7
PRESETS: dict[Preset, Weights] = {
    "balanced": (0.4, 0.4, 0.2),
    "kernel-weighted": (0.6, 0.2, 0.2),
    "macs-weighted": (0.2, 0.6, 0.2),
    "channel-weighted": (0.2, 0.2, 0.6),
    "kernel-focused": (1.0, 0.0, 0.0),
    "macs-focused": (0.0, 1.0, 0.0),
    "channel-focused": (0.0, 0.0, 1.0),
}


def convolutions(network: Network) -> list[Conv]:
    return [layer for layer in network.layers if isinstance(layer, Conv)]


def suitability_scores(
    network: Network, weights: Preset | Weights = "balanced", reference_kernel: int = 3
) -> dict[str, float]:
    """S, from 0 to 1, by each convolution's name."""
    alpha, beta, gamma = PRESETS[weights] if isinstance(weights, str) else weights
    layers, macs = convolutions(network), network.macs()
    most_macs = max((macs[layer.name] for layer in layers), default=1)
    most_filters = max((layer.filters for layer in layers), default=1)
    return {
        layer.name: _exact(
            alpha * min(reference_kernel / max(layer.kernel), 1)
            + beta * macs[layer.name] / most_macs
            + gamma * layer.filters / most_filters
        )
        for layer in layers
    }


def band(score: float) -> Band:
    if score <= LOW_UP_TO:
        return "low"
    return "high" if score >= HIGH_FROM else "medium"


def _exact(score: float) -> float:
    """Scores land on the bands' edges, where the last bit of a float must not decide."""
    return round(score, 9)
