"""Holding a trained network against independent scores, in float and at 16 bits."""

import numpy as np

from winoforge.config.quantize import QuantizeSettings
from winoforge.data.preprocess import Preprocessing
from winoforge.data.store import Dataset
from winoforge.network.evaluate import run_float
from winoforge.network.lower import lower, lower_structure
from winoforge.quantize.calibration import calibrate
from winoforge.quantize.convert import convert
from winoforge.quantize.equalize import equalize
from winoforge.quantize.reference import quantize_input, run_network, to_scores
from winoforge.quantize.widths import widths_for


def pixels(shape, count=16):
    """Noise, then a black and a white image."""
    raw = np.random.default_rng(1).integers(0, 256, (count, *shape), np.uint8)
    raw[-2], raw[-1] = 0, 255
    return raw


def normalised(raw):
    return raw.astype(np.float32) / 255


def assert_close(scores, expected, share):
    """To within that share of the largest score."""
    assert scores.shape == expected.shape
    np.testing.assert_allclose(
        scores, expected, rtol=0, atol=share * max(abs(expected).max(), 0.01)
    )


def assert_float_matches(trained, x, expected):
    lowered = lower(trained)
    assert lowered.nodes == lower_structure(trained.network)
    assert_close(run_float(lowered, x), expected, 2e-5)


def at_16_bits(trained, raw, folder):
    lowered = lower(trained)
    data = Dataset.create(folder, ["a", "b"], Preprocessing(lowered.input_shape))
    data.add("train", raw, np.arange(len(raw)) % 2)
    found = calibrate(lowered, data.split("train"), len(raw), data.preprocessing.value_range())
    return convert(equalize(found), widths_for(lowered.nodes, QuantizeSettings(bits=16)))


def scores_at_16_bits(trained, raw, folder):
    fixed = at_16_bits(trained, raw, folder)
    return to_scores(fixed.graph, run_network(fixed, quantize_input(fixed.graph, normalised(raw))))
