"""`winoforge inspect`."""

import json

import numpy as np
import pytest

from tests.quantize.cases import conv, network
from winoforge.cli.main import main
from winoforge.network.graph import TrainedNetwork
from winoforge.search.characterise import characterise


@pytest.fixture
def inspect(capsys):
    def inspect(*arguments):
        assert main(["inspect", *map(str, arguments)]) == 0
        text = capsys.readouterr().out
        return json.loads(text) if "--json" in arguments else text

    return inspect


def column(rows, key):
    return [row[key] for row in rows if key in row]


@pytest.mark.parametrize(
    ("preset", "published"),
    [
        ("balanced", [0.250, 0.773, 0.734, 0.800, 0.667]),
        ("kernel-weighted", [0.259, 0.693, 0.867, 0.900, 0.800]),
    ],
)
def test_alexnet_has_the_published_scores(preset, published, inspect):
    layers = inspect("alexnet", "--json", "--weights", preset)["layers"]
    assert column(layers, "s_score") == pytest.approx(published, abs=1e-3)


def test_the_ladder_starts_at_the_network_itself(inspect):
    facts = inspect("vgg16", "--json")
    first, second, *_ = facts["ladder"]
    assert (first["kernels"], first["macs"]) == ([3] * 13, sum(column(facts["layers"], "macs")))
    assert second["filters"] == [64, 64, 128, 128] + [256] * 9


def test_the_facts_of_one_layer(inspect):
    assert inspect("tiny48", "--json", "--bits", 16)["layers"][0] == {
        "name": "conv1",
        "op": "conv",
        "output_shape": [48, 48, 2],
        "macs": 41_472,
        "parameters": 20,
        "parameter_bytes": 40,
        "feature_map_bytes": 9216,
        "input_reuse": 18,
        "width_to_depth": 24,
        "s_score": 1,
        "band": "high",
        "s_prime": 1,
    }


def test_trained_weights_show_their_sparsity_and_range():
    graph = network([conv(4, (1, 1), bias=False)], (2, 2, 1))
    kernel = np.array([0, 0.001, -2, 0.5], np.float32).reshape(1, 1, 1, 4)
    (layer,) = characterise(TrainedNetwork(graph, {"layer0": {"kernel": kernel}})).layers
    assert layer.weights.model_dump() == {"sparsity": 0.25, "near_zero": 0.5, "min": -2, "max": 0.5}


def test_the_tables_keep_a_name_as_text(inspect, tmp_path):
    (tmp_path / "m.yaml").write_text(
        "input: [40, 40, 1]\nlayers: [{op: conv, name: '[/bold] :smile:', filters: 2, kernel: 1}]"
    )
    rows = [line.split() for line in inspect(tmp_path / "m.yaml").splitlines()]
    assert ["[/bold]", ":smile:", "conv", "40x40x2", "3,200", "2", "20.00"] in rows
    assert ["[/bold]", ":smile:", "1.000", "high", "1.000"] in rows


def test_a_missing_model_is_an_error_without_a_traceback(capsys):
    assert main(["inspect", "absent.h5"]) == 1
    assert "there is no file absent.h5" in capsys.readouterr().err
