"""Every kernel against the integer reference, over drawn shapes and unroll factors."""

import numpy as np
import pytest
from hypothesis import Phase, given, settings

from tests.networks import designs as every_design
from tests.networks import designs_for, finer_means, random_arrays, samples
from tests.rtl.rack import Rack
from winoforge.quantize.reference import run_layer

DRAWS = {
    "direct": 14,
    "winograd2": 10,
    "winograd4": 10,
    "pairs": 14,
    "pointwise": 4,
    "pointwise_pairs": 6,
    "winograd2_pairs": 8,
    "winograd4_pairs": 8,
    "split4": 4,
    "split4_pairs": 4,
    "pairs_packed": 6,
    "pointwise_pairs_packed": 2,
    "depthwise": 8,
    "depthwise_packed": 4,
    "pool": 14,
    "global_pool": 10,
    "lookup": 8,
    "add": 6,
    "concat": 6,
}


def drawn_designs(algorithm, count):
    found = []

    @settings(max_examples=4 * count, phases=[Phase.generate])
    @given(designs_for(algorithm))
    def collect(design):
        found.append(design)

    collect()
    return found[::4]  # Hypothesis follows an example with near copies of it


def expected_stream(design, arrays, inputs):
    maps = run_layer(design.layer, arrays, inputs)
    if design.fused_pool:
        count, height, width, channels = maps.shape
        even = maps[:, : height // 2 * 2, : width // 2 * 2]
        maps = even.reshape(count, height // 2, 2, width // 2, 2, channels).max(axis=(2, 4))
    return maps.reshape(len(maps), -1)


@pytest.mark.parametrize("algorithm", DRAWS)
def test_kernel_equals_the_reference_on_every_bit(algorithm, tmp_path):
    rng = np.random.default_rng(1)
    designs = drawn_designs(algorithm, DRAWS[algorithm])
    if algorithm == "global_pool":
        designs += [list(every_design(layer))[-1] for layer in finer_means()]
    arrays = [random_arrays(design.layer, rng) for design in designs]
    rack = Rack(tmp_path, designs, arrays)

    for index, (design, values) in enumerate(zip(designs, arrays, strict=True)):
        layer = design.layer
        inputs = [samples(shape, layer.input_format, rng) for shape in layer.input_shapes]
        expected = expected_stream(design, values, inputs)
        for mode in ("once", "stalls"):
            outputs = rack.run(index, inputs, mode).outputs
            np.testing.assert_array_equal(outputs, expected, f"{mode}: {design!r}")

        # The same image over and over settles into a rhythm of the planned number of steps.
        steady = rack.run(index, [images[[0] * 41] for images in inputs], "steady")
        steps = design.kernel.compute_steps
        assert steady.busy[0] == pytest.approx(40 * steps, rel=0.15, abs=2 * steps + 64), design
