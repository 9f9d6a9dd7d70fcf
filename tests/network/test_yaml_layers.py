"""Upsampling, gating, groups and parts in a definition: their cost, training and refusals."""

import numpy as np
import pytest

from winoforge.errors import WinoforgeError
from winoforge.frontends.load import load_model
from winoforge.network.lower import lower_structure
from winoforge.ops.table import op_of
from winoforge.train.keras_model import to_keras, weights_of

LAYERS = """
  - {op: conv, name: wide, filters: 4, kernel: 3, dilation: 2, padding: same, activation: gelu}
  - {op: conv, name: body, filters: 8, kernel: 3, groups: 2, activation: hard_swish}
  - {op: global_avg_pool}
  - {op: dense, name: gate, units: 8, activation: hard_sigmoid}
  - {op: multiply, inputs: [body, gate]}
  - {op: conv_transpose, name: up, filters: 4, kernel: 3, stride: 2, padding: same}
  - {op: bilinear, factor: 2}
  - {op: crop, name: part, rows: [1, -1], channels: [0, null, 2]}
"""


def defined(folder, layers):
    (folder / "m.yaml").write_text(f"input: [6, 6, 2]\nlayers: {layers}")
    return load_model(folder / "m.yaml")


def test_no_zero_is_multiplied(tmp_path):
    network = defined(tmp_path, LAYERS)
    assert network.shapes()["part"] == (14, 16, 2)
    macs = {node.name: op_of(node).node_macs(node) for node in lower_structure(network)}
    assert (macs["wide"], macs["body"]) == (6 * 6 * 9 * 2 * 4, 4 * 4 * 9 * 2 * 8)
    assert sum(n for name, n in macs.items() if name.startswith("up")) == 4 * 4 * 9 * 8 * 4


def test_training_moves_every_kernel(tmp_path):
    network = defined(tmp_path, LAYERS)
    model, random = to_keras(network), np.random.default_rng(0)
    before = weights_of(network, model)
    model.compile("sgd", "mse", run_eagerly=True)
    model.train_on_batch(random.normal(size=(4, 6, 6, 2)), random.normal(size=(4, 448)))
    after = weights_of(network, model)
    moved = {name for name in before if (before[name]["kernel"] != after[name]["kernel"]).any()}
    assert moved == {"wide", "body", "gate", "up"}


@pytest.mark.parametrize(
    ("layer", "reason"),
    [
        ("op: conv, filters: 3, kernel: 1, groups: 2", "2 groups must divide"),
        ("op: crop, rows: [4, 2]", "keeps none of its input's 6 rows"),
        ("op: bilinear, size: 3", "only upsampling"),
        ("op: silu, slope: 2", "have a slope, not silu"),
    ],
)
def test_an_impossible_layer_is_refused(layer, reason, tmp_path):
    with pytest.raises(WinoforgeError, match=f"layer 'bad': .*{reason}"):
        defined(tmp_path, f"[{{name: bad, {layer}}}]")
