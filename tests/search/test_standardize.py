import keras
import numpy as np

from tests.quantize.cases import LAYERS, dataset, network
from winoforge.train.keras_model import to_keras
from winoforge.train.standardize import standardize


def test_every_layer_starts_centred_and_no_hidden_one_fades(tmp_path):
    split = dataset(tmp_path, sizes=(32, 1, 1), scale=1.0).split("train")
    model = to_keras(network(LAYERS["separable"]))
    standardize(model, split)
    outputs = [layer.output for layer in model.layers if hasattr(layer, "kernel")]
    *hidden, scores = map(np.asarray, keras.Model(model.input, outputs)(split.read(slice(None))))
    assert len(hidden) == 3
    assert np.abs(scores.mean(axis=0)).max() < 1e-4
    for sums in hidden:
        assert np.abs(sums.mean(axis=(0, 1, 2))).max() < 1e-4
        assert 0.2 < sums.std() <= 1
