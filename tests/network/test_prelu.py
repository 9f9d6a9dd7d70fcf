"""PReLU: written in YAML, trained, and kept accurate at 8 bits."""

import numpy as np
import pytest

from tests.network.compare import assert_float_matches
from tests.search.networks import with_random_weights
from winoforge.config.quantize import QuantizeSettings
from winoforge.data.preprocess import Preprocessing
from winoforge.data.store import Dataset
from winoforge.errors import WinoforgeError
from winoforge.frontends.load import load_model
from winoforge.network.evaluate import run_float
from winoforge.network.graph import TrainedNetwork
from winoforge.network.lower import lower
from winoforge.quantize.calibration import calibrate
from winoforge.quantize.convert import convert
from winoforge.quantize.equalize import equalize
from winoforge.quantize.reference import quantize_input, run_network, to_scores
from winoforge.quantize.widths import widths_for

X = np.random.default_rng(0).normal(size=(128, 6, 5, 2)).astype(np.float32)


def defined(folder, *layers):
    text = "input: [6, 5, 2]\nlayers:\n" + "".join(f"  - {{{layer}}}\n" for layer in layers)
    (folder / "net.yaml").write_text(text)
    return load_model(folder / "net.yaml")


@pytest.mark.parametrize("positions", [(1, 1), (6, 1), (1, 5), (6, 5)])
def test_it_multiplies_what_is_below_zero_by_its_slope(positions, tmp_path):
    network = defined(tmp_path, f"op: prelu, positions: {list(positions)}")
    slope = np.random.default_rng(1).uniform(-2, 3, (*positions, 2)).astype(np.float32)
    trained = TrainedNetwork(network, {"prelu1": {"slope": slope}})
    assert_float_matches(trained, X, np.where(X < 0, X * slope, X).reshape(len(X), -1))


def test_positions_must_be_the_map_s(tmp_path):
    with pytest.raises(WinoforgeError, match=r"positions is \[3, 1\], but its input is 6x5"):
        defined(tmp_path, "op: prelu, positions: [3, 1]")


@pytest.mark.parametrize("slopes", [(0, 0), (0, 0.3), (-1, 0), (1, 1), (1, 4), (-3, 3)])
def test_eight_bits_keep_it_accurate_for_any_slopes(slopes, tmp_path):
    conv = "op: conv, filters: 8, kernel: 2, activation: prelu"
    trained = with_random_weights(
        defined(tmp_path, conv, conv, "op: flatten", "op: dense, units: 4")
    )
    for name in ("conv1/prelu", "conv2/prelu"):
        trained.weights[name]["slope"][:] = np.linspace(*slopes, 8)
    lowered = lower(trained)
    data = Dataset.create(tmp_path / "data", ["a", "b"], Preprocessing((6, 5, 2), "float32", 1.0))
    data.add("train", X, np.arange(len(X)) % 2)
    seen = equalize(calibrate(lowered, data.split("train"), len(X), None))
    fixed = convert(seen, widths_for(lowered.nodes, QuantizeSettings(bits=8)))
    scores = to_scores(fixed.graph, run_network(fixed, quantize_input(fixed.graph, X)))
    expected = run_float(lowered, X)
    assert np.linalg.norm(scores - expected) < 0.04 * np.linalg.norm(expected)


def test_training_finds_the_slopes(tmp_path):
    import keras

    from winoforge.train.keras_model import to_keras, weights_of

    network, wanted = defined(tmp_path, "op: prelu"), np.float32([-0.5, 1.5])
    model = to_keras(network)
    model.compile(keras.optimizers.SGD(1.0), "mse")
    for _ in range(30):
        model.train_on_batch(X, np.where(X < 0, X * wanted, X).reshape(len(X), -1))
    np.testing.assert_allclose(weights_of(network, model)["prelu1"]["slope"], [[wanted]], atol=1e-3)
