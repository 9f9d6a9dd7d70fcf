"""Upsampling from each front end, and in a core. test_conformance.py has the op and its kernel."""

import keras
import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper
from onnx.reference import ReferenceEvaluator

from tests.network.compare import assert_float_matches
from tests.networks import int_layer, stack
from tests.rtl.test_core import SAME, planned, simulate
from winoforge.errors import WinoforgeError
from winoforge.frontends.load import load_model

X = np.random.default_rng(0).normal(size=(1, 3, 5, 2)).astype(np.float32)


@pytest.mark.parametrize(
    ("layer", "x"),
    [(keras.layers.UpSampling2D((2, 3)), X), (keras.layers.UpSampling1D(4), X[:, 0])],
)
def test_keras(layer, x, tmp_path):
    model = keras.Sequential([keras.Input(x.shape[1:]), layer, keras.layers.Flatten()])
    model.save(tmp_path / "m.keras")
    assert_float_matches(load_model(tmp_path / "m.keras"), x, np.asarray(model(x)))


def test_another_interpolation_is_refused(tmp_path):
    layer = keras.layers.UpSampling2D(interpolation="bicubic", name="up")
    keras.Sequential([keras.Input(X.shape[1:]), layer]).save(tmp_path / "m.keras")
    with pytest.raises(WinoforgeError, match="layer 'up': interpolation='bicubic'"):
        load_model(tmp_path / "m.keras")


def test_yaml(tmp_path):
    (tmp_path / "m.yaml").write_text("input: [3, 5, 2]\nlayers: [{op: upsample, factor: 3}]")
    assert load_model(tmp_path / "m.yaml").shapes()["upsample1"] == (9, 15, 2)


def resized(path, by, **options):
    """A channels-first map, resized by `scales` or to `sizes`, and given with its channels last."""
    operands = ["x", "", "by"] if by.dtype == np.float32 else ["x", "", "", "by"]
    nodes = [
        helper.make_node("Resize", operands, ["large"], **options),
        helper.make_node("Transpose", ["large"], ["y"], perm=[0, 2, 3, 1]),
    ]
    given = helper.make_tensor_value_info("x", TensorProto.FLOAT, (1, 2, 3, 5))
    made = helper.make_empty_tensor_value_info("y")
    graph = helper.make_graph(nodes, "g", [given], [made], [numpy_helper.from_array(by, "by")])
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 19)])
    onnx.save(model, path)
    return ReferenceEvaluator(model).run(None, {"x": X.transpose(0, 3, 1, 2)})[0]


@pytest.mark.parametrize(
    "place", ["half_pixel", "pytorch_half_pixel", "asymmetric", "align_corners"]
)
@pytest.mark.parametrize("rounding", ["floor", "ceil", "round_prefer_floor", "round_prefer_ceil"])
@pytest.mark.parametrize("by", [np.float32([1, 1, 2, 2]), np.int64([1, 2, 9, 20])])
def test_onnx_is_read_just_where_it_repeats_each_pixel(place, rounding, by, tmp_path):
    file = tmp_path / "m.onnx"
    expected = resized(file, by, coordinate_transformation_mode=place, nearest_mode=rounding)
    rows, columns = np.floor_divide(expected.shape[1:3], X.shape[1:3])
    if np.array_equal(expected, X.repeat(rows, 1).repeat(columns, 2)):
        assert_float_matches(load_model(file), X, expected.reshape(1, -1))
    else:
        with pytest.raises(WinoforgeError, match="does not repeat each pixel evenly"):
            load_model(file)


@pytest.mark.parametrize("multipliers", [4, 60])
def test_a_core_with_a_skip_path_around_it_keeps_the_planned_pace(multipliers, tmp_path):
    halve = {"kernel": (2, 2), "stride": (2, 2)}
    layers = stack(
        (8, 12, 2), ("first", "conv", {"filters": 4, **SAME}), ("down", "avg_pool", halve)
    )
    up = int_layer("upsample", (4, 6, 4), name="up", inputs=("down",))
    layers += [
        up.model_copy(update={"output_shape": (8, 12, 4)}),
        int_layer("concat", [(8, 12, 4)] * 2, name="both", inputs=("first", "up")),
        int_layer("conv", (8, 12, 8), name="last", inputs=("both",), filters=1),
    ]
    network, plan = planned(layers, multipliers=multipliers)
    assert simulate(tmp_path, network, plan).cycles_per_image == plan.cycles_per_image
