"""Taking a quantised file to the integer network."""

import tempfile
from pathlib import Path

import numpy as np

from winoforge.config.quantize import QuantizeSettings
from winoforge.data.preprocess import Preprocessing
from winoforge.data.store import Dataset
from winoforge.network.lower import lower
from winoforge.quantize.prepare import prepare
from winoforge.quantize.reference import quantize_input, run_network, to_scores


def quantised(trained, raw, scale=1 / 255, **settings):
    """The integer network and its scores. The settings pass through JSON, as in a build."""
    lowered = lower(trained)
    dumped = QuantizeSettings(**settings).model_dump(mode="json")
    settings = QuantizeSettings.model_validate(dumped)
    with tempfile.TemporaryDirectory() as folder:
        preprocessing = Preprocessing(lowered.input_shape, scale=scale)
        data = Dataset.create(Path(folder) / "data", ["a", "b"], preprocessing)
        for split in ("train", "validation", "test"):
            data.add(split, raw.reshape(-1, *lowered.input_shape), np.arange(len(raw)) % 2)
        fixed = prepare(lowered, data, settings).with_settings(settings)
    codes = quantize_input(fixed.graph, raw * np.float32(scale))
    return fixed, to_scores(fixed.graph, run_network(fixed, codes))


def widths(fixed):
    """Of the weights and the output of each layer that has weights."""
    layers = fixed.graph.layers
    return [(each.weight_bits, each.output_format.bits) for each in layers if each.weight_bits]
