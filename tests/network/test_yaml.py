"""The YAML format, and the networks that are packaged in it."""

import re
from pathlib import Path

import pytest

from winoforge.errors import WinoforgeError
from winoforge.frontends.load import load_model, model_path
from winoforge.network.lower import lower_structure
from winoforge.ops.table import op_of
from winoforge.resources import MODELS


@pytest.fixture
def read(tmp_path):
    def read(*layers, head="input: [8, 8, 2]", classes=None):
        path = tmp_path / "net.yaml"
        path.write_text(f"{head}\nlayers:\n" + "".join(f"  - {{{text}}}\n" for text in layers))
        return load_model(path, classes)

    return read


def packaged(name, classes=None):
    return load_model(MODELS / f"{name}.yaml", classes)


def conv_nodes(name):
    return [node for node in lower_structure(packaged(name)) if node.op == "conv"]


def test_the_packaged_networks_have_their_published_sizes():
    assert [macs for macs in packaged("tiny48").macs().values() if macs] == [
        41472,
        14400,
        2048,
        256,
    ]
    assert [op_of(node).node_macs(node) for node in conv_nodes("alexnet_s")] == [13_547_520] * 5
    assert [node.output_shape[0] for node in conv_nodes("alexnet")] == [54, 27, 13, 13, 13]
    assert round(sum(op_of(node).node_macs(node) for node in conv_nodes("vgg16")), -6) == 153.47e8
    assert sum(packaged("vgg16").parameters().values()) == 138_357_544
    assert sum(packaged("lenet5").parameters().values()) == 61_706
    assert packaged("radar").shapes()["flatten1"] == (1, 1, 128)


@pytest.mark.parametrize("name", sorted(path.stem for path in MODELS.glob("*.yaml")))
def test_a_packaged_network_follows_the_class_count(name):
    assert lower_structure(packaged(name, 7))[-1].output_shape == (1, 1, 7)


def test_the_example_in_the_manual(tmp_path):
    page = (Path(__file__).parents[2] / "docs" / "networks.md").read_text("utf-8")
    (tmp_path / "net.yaml").write_text(re.search(r"```yaml\n(input:.*?)```", page, re.S)[1])
    nodes = {node.name: node for node in lower_structure(load_model(tmp_path / "net.yaml"))}
    assert list(nodes) == ["stem", "branch", "add1", "pool1", "pool2", "dense1"]
    assert (nodes["stem"].activation, nodes["add1"].inputs) == ("relu", ("stem", "branch"))


def test_in_a_sequence_one_number_applies_along_its_length(read):
    layers = "op: conv, filters: 3, kernel: 5, padding: 1", "op: max_pool, kernel: 2"
    assert read(*layers, head="input: [22, 2]").shapes()["pool1"] == (10, 1, 3)


def test_names_stay_text_and_defaults_avoid_them(read):
    layers = "op: relu", "op: tanh, name: relu1", "op: relu, name: no", "op: add, inputs: [no, 7]"
    network = read("op: sigmoid, name: 7", *layers)
    assert [layer.name for layer in network.layers] == ["7", "relu1_2", "relu1", "no", "add1"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows(encoding, tmp_path):
    text = (MODELS / "radar.yaml").read_text().replace("norm,", "norm, epsilon: 1e-3,")
    (tmp_path / "radar.YML").write_text(text, encoding, newline="\r\n")
    assert load_model(tmp_path / "radar.YML") == packaged("radar")


@pytest.mark.parametrize(
    ("layers", "message"),
    [
        (
            ["op: convolution"],
            "'convolution1': op 'convolution' is not one of conv, conv_transpose",
        ),
        (["op: conv, filters: 2, kernel: 3, strides: 2"], "'conv1': .*strides"),
        (["op: conv, filters: 0, kernel: 3"], "'conv1': filters"),
        (["op: conv, filters: 2, kernel: 9"], "'conv1': its 9x9 window is larger than its 8x8"),
        (["op: conv, filters: 2, kernel: 3, padding: -1"], "'conv1': kernel, stride and padding"),
        (["op: max_pool, kernel: 2, padding: 2"], "'pool1': padding .* no cell of the map"),
        (["op: dense, units: 2, activation: glu"], "'dense1': activation 'glu' is not one of"),
        (["op: dense, units: classes"], "'dense1': its size is `classes`"),
        (["op: relu, name: a", "op: tanh, name: a"], "'a': that name is taken"),
        (["op: relu, inputs: later"], "'relu1': its input 'later' is no earlier layer"),
        (["op: relu", "op: tanh, inputs: <input>"], "'relu1': no layer reads it"),
        (["op: add"], "'add1': add takes two or more"),
        (["op: softmax", "op: relu"], "'softmax1': a softmax is supported only as the last"),
        (["op: reshape, shape: [3, 5]"], "'reshape1': cannot reshape"),
        (["op: rescale, scale: [1, 2, 3]"], "'rescale1': scale and offset each take one value"),
        (["op: relu, slope: 0.1"], "'relu1': only .* have a slope, not relu"),
        (["op: dense, units: 9999999"], "'dense1': .* a map holds from 1 to 67,108,864"),
        (["op: flatten", "op: dense, units: 9999999"], "the limit is 268,435,456"),
        (["op: relu"] * 1001, "1,?000"),
    ],
)
def test_mistakes_name_the_file_and_the_layer(layers, message, read):
    with pytest.raises(WinoforgeError, match=f"net.yaml: .*{message}"):
        read(*layers)


def test_a_fixed_count_of_scores_must_suit_the_data(read):
    read("op: flatten", "op: dense, units: 1, activation: sigmoid", classes=2)
    with pytest.raises(WinoforgeError, match=r"gives 10 scores, but the dataset has 3 classes"):
        read("op: flatten", "op: dense, units: 10", classes=3)


def test_a_project_s_own_models_come_first(tmp_path):
    assert model_path(tmp_path, "lenet5") == MODELS / "lenet5.yaml"
    (tmp_path / "models").mkdir()
    (tmp_path / "models" / "lenet5.yaml").touch()
    assert model_path(tmp_path, "lenet5") == tmp_path / "models" / "lenet5.yaml"
    with pytest.raises(WinoforgeError, match=r"no file .*lenet\. .*alexnet, alexnet_mini"):
        model_path(tmp_path, "lenet")
