"""MobileNet blocks and a U-Net go from a Keras file to simulated RTL, and agree with Keras."""

import pytest
from keras import layers as L

from tests.network.compare import assert_close, at_16_bits, normalised, pixels
from tests.network.keras_cases import chain, keras_scores, make_model
from tests.rtl.rack import core_simulator
from winoforge.config.hardware import HardwareSettings
from winoforge.engines.sim import check
from winoforge.frontends.load import load_model
from winoforge.pipeline.planner import make_plan
from winoforge.quantize.reference import quantize_input, run_network, to_scores
from winoforge.runner.job import local_job

SHAPE = (8, 8, 2)


def normed(layer, *activation):
    return chain(layer, L.BatchNormalization(), *activation)


def mobilenet_blocks(x):
    """An inverted residual of V2, then one of V3 with hard swish and squeeze-and-excite."""
    y = normed(L.Conv2D(4, 1, use_bias=False), L.ReLU(6))(x)
    y = normed(L.DepthwiseConv2D(3, padding="same", dilation_rate=2), L.ReLU(6))(y)
    x = L.Add()([x, normed(L.Conv2D(2, 1))(y)])
    y = normed(L.DepthwiseConv2D(3, 2, "same", 4), L.Activation("hard_swish"))(x)
    gate = L.Conv2D(2, 1, activation="relu")(L.GlobalAveragePooling2D(keepdims=True)(y))
    gate = L.ReLU(6)(L.Conv2D(8, 1)(gate) + 3) * (1 / 6)
    return normed(L.Conv2D(4, 1, groups=2))(L.Multiply()([y, gate]))


def test_a_squeezed_map_waits_only_as_long_as_its_gate_takes(tmp_path):
    def block(x):
        y = L.DepthwiseConv2D(3, padding="same", depth_multiplier=4, name="map")(x)
        gate = L.Dense(2, activation="relu")(L.GlobalAveragePooling2D()(y))
        return L.Multiply()([y, L.Dense(8, activation="sigmoid")(gate)])

    make_model(SHAPE, block).save(tmp_path / "m.keras")
    fixed = at_16_bits(load_model(tmp_path / "m.keras"), pixels(SHAPE), tmp_path / "data")
    pipeline = make_plan(fixed.graph.layers, HardwareSettings(multipliers=10), []).pipeline
    waiting = max(link.depth * link.bits // 16 for link in pipeline.links)
    assert 1 <= waiting / (8 * 8 * 8) < 1.25


def u_net(x):
    top = L.Conv2D(2, 3, padding="same", activation="relu")(x)
    middle = L.MaxPooling2D()(top)
    y = normed(L.Conv2DTranspose(2, 2, 2), L.ReLU())(L.MaxPooling2D()(middle))
    y = L.UpSampling2D(interpolation="bilinear")(L.Concatenate()([y, middle]))
    return L.Conv2D(2, 1)(L.Cropping2D(((1, 2), (2, 0)))(L.Concatenate()([y, top])))


@pytest.mark.parametrize("build", [mobilenet_blocks, u_net])
def test_the_rtl_agrees_with_keras_at_the_planned_pace(build, tmp_path):
    model, raw = make_model(SHAPE, build), pixels(SHAPE)
    model.save(tmp_path / "m.keras")
    fixed = at_16_bits(load_model(tmp_path / "m.keras"), raw, tmp_path / "data")
    codes = quantize_input(fixed.graph, normalised(raw))
    expected = run_network(fixed, codes)
    assert_close(to_scores(fixed.graph, expected), keras_scores(model, normalised(raw)), 0.01)

    plan = make_plan(fixed.graph.layers, HardwareSettings(multipliers=20), [])
    simulator = core_simulator(tmp_path, fixed, plan)
    result = check(local_job(tmp_path), plan.pipeline, simulator, codes, expected)
    assert result.cycles_per_image == plan.cycles_per_image
