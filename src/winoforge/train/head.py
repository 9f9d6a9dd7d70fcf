"""The end of a network as it is trained, which differs from the end that is built."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from winoforge.data.store import Dataset
from winoforge.ir.bundle import Arrays
from winoforge.ir.names import unused_name
from winoforge.network.graph import Network
from winoforge.ops.rescale import Rescale
from winoforge.runtime.outputs import Array, parts_of

_TARGET_VALUES = 1 << 22  # at most, from which the labels' levels are measured
_FEWEST_SAMPLES = 16


@dataclass(frozen=True)
class Head:
    """A loss on classes takes log-odds, so a final sigmoid is left out. It keeps the order.

    An optimiser's steps have one size, and would never reach values such as prices. So a layer that
    gives values is trained to give them with a mean of 0 and a spread of 1, and then scaled.
    """

    network: Network
    levels: dict[str, tuple[Array, Array]]  # by layer: each channel's spread and mean

    @classmethod
    def of(cls, network: Network, data: Dataset) -> "Head":
        outputs, layers = network.described_outputs(), list(network.layers)
        if data.objective_for(outputs).takes_log_odds:
            kept = layers[:-1] if layers[-1].gives_probabilities() else layers
            return cls(network.model_copy(update={"layers": tuple(kept)}), {})

        shapes, levels = network.shapes(), {}
        gatherer = layers.pop() if layers[-1].gathers_outputs else None
        ends = list(gatherer.inputs) if gatherer else [layers[-1].name]
        count = max(_TARGET_VALUES // sum(output.size for output in outputs), _FEWEST_SAMPLES)
        parts = parts_of(outputs, data.split("train").targets(slice(count)))
        for layer in list(layers):
            channels = shapes[layer.name][2]
            arrays = layer.array_shapes(shapes[layer.inputs[0]][2])
            linear = "bias" in arrays and arrays.get("kernel", ())[-1:] == (channels,)
            read = any(layer.name in other.inputs for other in layers)
            if not linear or read or ends.count(layer.name) != 1:
                continue
            place = ends.index(layer.name)
            values = parts[place].reshape(-1, channels).astype(np.float64)
            spread, mean = values.std(axis=0), values.mean(axis=0)
            levels[layer.name] = (np.where(spread > 0, spread, 1), mean)
            scale, offset = (tuple(each.tolist()) for each in levels[layer.name])
            ends[place] = name = unused_name(f"{layer.name}/levels", shapes)
            layers.append(Rescale(name=name, inputs=(layer.name,), scale=scale, offset=offset))
        if gatherer:
            layers.append(gatherer.model_copy(update={"inputs": tuple(ends)}))
        return cls(network.model_copy(update={"layers": tuple(layers)}), levels)

    def levelled(self, weights: Mapping[str, Arrays]) -> dict[str, Arrays]:
        """From the built network's weights to the trained one's."""
        inverses = {name: (1 / scale, -mean / scale) for name, (scale, mean) in self.levels.items()}
        return _scaled(weights, inverses)

    def restored(self, weights: Mapping[str, Arrays]) -> dict[str, Arrays]:
        return _scaled(weights, self.levels)


def _scaled(
    weights: Mapping[str, Arrays], levels: Mapping[str, tuple[Array, Array]]
) -> dict[str, Arrays]:
    scaled = dict(weights)
    for name in levels.keys() & weights.keys():
        scale, offset = levels[name]
        scaled[name] = {
            "kernel": (weights[name]["kernel"] * scale).astype(np.float32),
            "bias": (weights[name]["bias"] * scale + offset).astype(np.float32),
        }
    return scaled
