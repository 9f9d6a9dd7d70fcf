"""Keras's containers: other people's files, older versions, and damage."""

import json
import subprocess
import sys
import zipfile

import h5py
import keras
import numpy as np
import pytest
from keras import layers as L

from benchmarks.imported import FILES, open_in_keras, scores_before_softmax
from tests.network.compare import assert_float_matches, normalised, pixels
from tests.network.keras_cases import MAP, chain, keras_scores, make_model
from winoforge.errors import WinoforgeError
from winoforge.frontends.load import load_model


@pytest.fixture(scope="module")
def model():
    return make_model(MAP, chain(L.Conv2D(2, 3, name="conv"), L.Flatten(), L.Dense(3)))


@pytest.fixture
def h5(model, tmp_path):
    model.save(tmp_path / "model.h5")
    return tmp_path / "model.h5"


def rewrite_config(path, change):
    with h5py.File(path, "r+") as file:
        config = json.loads(file.attrs["model_config"])
        change(config["config"]["layers"])
        file.attrs["model_config"] = json.dumps(config)


@pytest.mark.parametrize("name", FILES)
def test_other_peoples_files_give_the_scores_of_keras(name, shared, tmp_path):
    path = shared / "trained" / f"{name}.h5"
    trained, peer = load_model(path), open_in_keras(path, tmp_path)
    x = pixels(trained.network.input_shape, 4) * np.float32(FILES[name].scale)
    assert_float_matches(trained, x, scores_before_softmax(peer, x))
    assert sum(trained.network.parameters().values()) == peer.count_params()


def test_a_nested_model_as_keras_2_saved_it(tmp_path):
    """Its calls count from 1, frozen weights come last, and TensorFlow numbers the folders."""

    def dense(name):
        return {"class_name": "Dense", "config": {"name": name, "units": 1, "use_bias": False}}

    source = {"class_name": "InputLayer", "name": "x", "config": {"batch_input_shape": [None, 1]}}
    inner = {"class_name": "Sequential", "name": "base", "config": [dense("d"), dense("d_1")]}
    config = {
        "layers": [source, inner | {"inbound_nodes": [[["x", 0, 0, {}]]]}],
        "input_layers": [["x", 0, 0]],
        "output_layers": [["base", 1, 0]],
    }
    with h5py.File(tmp_path / "old.h5", "w") as file:
        file.attrs["model_config"] = json.dumps({"class_name": "Model", "config": config})
        group = file.create_group("model_weights/base")
        group.attrs["weight_names"] = np.array([b"d_1_1/kernel:0", b"d_1/kernel:0"])
        group["d_1_1/kernel:0"], group["d_1/kernel:0"] = [[3.0]], [[2.0]]
    weights = load_model(tmp_path / "old.h5").weights
    assert {name: arrays["kernel"].item() for name, arrays in weights.items()} == {"d": 2, "d_1": 3}


WHOLE = dict.fromkeys(("start", "stop", "step"))
# Each as Keras 2 saves it: the function, its keywords, which of its outputs, and what it means.
RAW_CALLS = [
    ("__operators__.getitem", {"slice_spec": [WHOLE, WHOLE | {"start": 1}]}, 0, lambda x: x[:, 1:]),
    ("split", {"num_or_size_splits": [1, -1, 1], "axis": 2}, 1, lambda x: x[:, :, 1:-1]),
    ("math.multiply", {"y": [1.0, -2.0], "name": None}, 0, lambda x: x * [1, -2]),
    ("math.reduce_mean", {"axis": [1, 2], "keepdims": True}, 0, lambda x: x.mean((1, 2))),
    ("nn.leaky_relu", {"alpha": 0.1}, 0, lambda x: np.maximum(x, x / 10)),
    ("image.resize", {"size": [6, 4], "method": "nearest"}, 0, lambda x: x.repeat(2, 1)),
    ("concat", {"axis": -1}, 0, lambda x: np.concatenate([x, x], 3)),
]


@pytest.mark.parametrize(("function", "keywords", "piece", "meaning"), RAW_CALLS)
def test_a_raw_operation_as_keras_2_saved_it(function, keywords, piece, meaning, tmp_path):
    shape, call = {"batch_input_shape": [None, 3, 4, 2]}, ["x", 0, 0, keywords]
    raw = {"class_name": "TFOpLambda", "name": "y", "config": {"function": function}}
    config = {
        "layers": [
            {"class_name": "InputLayer", "name": "x", "config": shape},
            raw | {"inbound_nodes": [[call, call] if function == "concat" else call]},
        ],
        "input_layers": [["x", 0, 0]],
        "output_layers": [["y", 0, piece]],
    }
    with h5py.File(tmp_path / "old.h5", "w") as file:
        file.attrs["model_config"] = json.dumps({"class_name": "Functional", "config": config})
    x = normalised(pixels((3, 4, 2))) - 0.5
    assert_float_matches(load_model(tmp_path / "old.h5"), x, meaning(x).reshape(len(x), -1))


def test_a_transposed_convolution_of_keras_2_2_has_no_dilation_rate(tmp_path):
    model, x = make_model(MAP, L.Conv2DTranspose(2, 2, 2)), normalised(pixels(MAP))
    model.save(path := tmp_path / "m.h5")
    rewrite_config(path, lambda layers: layers[1]["config"].pop("dilation_rate"))
    assert_float_matches(load_model(path), x, keras_scores(model, x))


def test_hdf5_under_the_name_keras_opens(model, h5):
    x = normalised(pixels(MAP))
    assert_float_matches(load_model(h5.rename(h5.with_name("M.KERAS"))), x, keras_scores(model, x))


def test_importing_starts_no_framework(h5):
    script = (
        "import sys, pathlib; from winoforge.frontends.load import load_model;"
        "load_model(pathlib.Path(sys.argv[1])); "
        "sys.exit(bool({'keras', 'tensorflow'} & set(sys.modules)))"
    )
    subprocess.run([sys.executable, "-c", script, h5], check=True)


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"new_idea": 2}, "its option new_idea=2 is not supported"),
        ({"dtype": "int8_from_float32"}, "dtype 'int8_from_float32' is not supported"),
        ({"strides": [0, 1]}, "stride is 0: Input should be greater than 0"),
        ({"kernel_size": "big"}, "its description is malformed"),
        ({"use_bias": False}, "the file holds 2 arrays for it, but it needs 1"),
    ],
)
def test_an_unknown_or_impossible_option_is_refused(options, reason, h5):
    rewrite_config(h5, lambda layers: layers[1]["config"].update(options))
    with pytest.raises(WinoforgeError, match=f"layer 'conv': {reason}"):
        load_model(h5)


def test_too_many_layers_are_refused(h5):
    rewrite_config(h5, lambda layers: layers.extend([layers[1]] * 1000))
    with pytest.raises(WinoforgeError, match="more than 1,000 layers"):
        load_model(h5)


def test_huge_weights_are_refused_before_they_are_read(h5):
    with h5py.File(h5, "r+") as file:
        file.create_dataset("model_weights/huge", (1 << 20, 1 << 20), "f4", chunks=(8, 8))
    with pytest.raises(WinoforgeError, match="the limit is 268,435,456"):
        load_model(h5)


@pytest.mark.parametrize("way", ["link", "storage"])
def test_data_in_other_files_is_not_followed(way, h5, tmp_path):
    with h5py.File(h5, "r+") as file:
        if way == "link":
            file["model_weights/more"] = h5py.ExternalLink(str(tmp_path / "other.h5"), "/")
        else:
            outside = [(str(tmp_path / "other.bin"), 0, 4)]
            file.create_dataset("model_weights/more", (1,), "f4", external=outside)
    with pytest.raises(WinoforgeError, match="'model_weights/more' is a link to data elsewhere"):
        load_model(h5)


def test_weights_alone_are_explained(model, tmp_path):
    model.save_weights(tmp_path / "m.weights.h5")
    with pytest.raises(WinoforgeError, match=r"holds no architecture.*model\.save\(\)"):
        load_model(tmp_path / "m.weights.h5")


def test_a_subclassed_model_is_explained(tmp_path):
    with zipfile.ZipFile(tmp_path / "m.keras", "w") as archive:
        archive.writestr("config.json", json.dumps({"class_name": "Mine", "config": {}}))
        archive.writestr("model.weights.h5", "")
    with pytest.raises(WinoforgeError, match="'Mine' whose layers are defined by code"):
        load_model(tmp_path / "m.keras")


@pytest.mark.parametrize("name", ["m.h5", "m.keras"])
@pytest.mark.parametrize("share", [0, 0.5, 0.99])
def test_a_file_cut_short_is_named(name, share, model, tmp_path):
    keras.saving.save_model(model, path := tmp_path / name)
    whole = path.read_bytes()
    path.write_bytes(whole[: int(len(whole) * share)])
    with pytest.raises(WinoforgeError, match=f"{name}: is damaged"):
        load_model(path)


def test_a_git_lfs_pointer_is_named(tmp_path):
    (tmp_path / "m.h5").write_text("version https://git-lfs.github.com/spec/v1\nsize 9\n")
    with pytest.raises(WinoforgeError, match="git lfs pull"):
        load_model(tmp_path / "m.h5")


def test_a_trained_network_needs_a_score_for_every_class(h5):
    assert load_model(h5, 2).network == load_model(h5, 3).network
    with pytest.raises(WinoforgeError, match="gives 3 scores, but the dataset has 4 classes"):
        load_model(h5, 4)
