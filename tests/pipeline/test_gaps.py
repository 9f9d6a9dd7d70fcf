"""A grouped or dilated convolution that is set to an algorithm which knows neither."""

import numpy as np
import pytest

from tests.networks import int_layer, int_network, samples
from winoforge.config.hardware import HardwareSettings
from winoforge.errors import WinoforgeError
from winoforge.pipeline.planner import make_plan
from winoforge.pipeline.task import arrays_of
from winoforge.quantize.reference import run_layer, run_network


def network_of(kernel, dilation=(1, 1), groups=1):
    """Its window spans what `kernel` and `dilation` give, over four channels and six filters."""
    span = tuple((taps - 1) * step + 1 for taps, step in zip(kernel, dilation, strict=True))
    op = "grouped_conv" if groups > 1 else "conv"
    layer = int_layer("conv", (7, 6, 4), filters=6, kernel=span, padding="same").model_copy(
        update={"op": op, "kernel": kernel, "dilation": dilation, "groups": groups}
    )
    network = int_network([layer])
    arrays = network.arrays["dut"]
    arrays["weights"] = arrays["weights"][..., : 6 // groups]
    return network


def plan_of(network, algorithm):
    hardware = HardwareSettings(layers={"dut": {"algorithm": algorithm}})
    return make_plan(network.graph.layers, hardware, [])


@pytest.mark.parametrize(
    ("algorithm", "window"),
    [
        ("winograd2", {"kernel": (2, 3), "dilation": (2, 1)}),
        ("winograd4", {"kernel": (3, 3), "groups": 2}),
        ("winograd2", {"kernel": (2, 2), "dilation": (2, 2), "groups": 2}),
    ],
)
def test_it_is_built_as_a_plain_convolution_with_the_same_results(algorithm, window):
    network = network_of(**window)
    plan, graph = plan_of(network, algorithm), network.graph
    design = plan.layers[0].design
    assert (design.algorithm, design.layer.op, design.layer.kernel) == (algorithm, "conv", (3, 3))
    assert plan.macs == 7 * 6 * 6 * np.prod(window["kernel"]) * 4 // window.get("groups", 1)

    inputs = samples(graph.input_shape, graph.input_format, np.random.default_rng(0))
    built = run_layer(design.layer, arrays_of(design, network), [inputs])
    np.testing.assert_array_equal(built.ravel(), run_network(network, inputs).ravel())
    assert len(np.unique(built)) > 50


def test_a_window_that_spans_more_than_3x3_is_still_refused():
    with pytest.raises(WinoforgeError, match="winograd2 cannot build this conv layer"):
        plan_of(network_of((3, 3), (2, 2)), "winograd2")
