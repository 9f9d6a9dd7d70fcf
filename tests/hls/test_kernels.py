"""Each kernel against the integer reference, with its trips against the plan."""

import numpy as np
import pytest

from tests.hls.layers import (
    check,
    check_all,
    design_with,
    drawn,
    replay,
    replay_simulator,
    simulator,
    stimuli,
    written,
)
from tests.networks import finer_means, int_layer

SAME_3X3 = {"kernel": (3, 3), "padding": "same"}


@pytest.mark.parametrize("algorithm", ["global_pool", "lookup", "add", "concat"])
def test_drawn_layers_without_a_window(job, algorithm):
    check_all(job, drawn(algorithm, 8))


@pytest.mark.parametrize(
    "algorithm",
    [
        "direct",
        "pairs",
        "pointwise_pairs",
        "depthwise",
        "pool",
        "winograd2",
        "winograd4",
        "winograd4_pairs",
        "split4_pairs",
    ],
)
def test_drawn_layers_with_a_window_also_under_stalls_and_overlapping_images(job, algorithm):
    cases = written(job, drawn(algorithm, 10))
    program, replaying = simulator(job), replay_simulator(job, ["all.o"])
    ahead = 0
    for design, arrays in cases:
        check(program, design, arrays)
        ahead += replay(replaying, design, stimuli(design), stalls=True)["ahead"]
    assert ahead, "no buffer ran on into the next image"


def test_drawn_layers_with_packed_multipliers(job):
    counts = {"pairs_packed": 5, "pointwise_pairs_packed": 1, "depthwise_packed": 4}
    check_all(job, [design for name, count in counts.items() for design in drawn(name, count)])


def test_shapes_that_have_broken_other_tools(job):
    def layer(op, shape=(7, 6, 2), **options):
        return int_layer(op, shape, zero_point=-5, **options)

    check_all(
        job,
        [
            design_with(layer("conv", kernel=(2, 4), stride=(2, 3), padding="same"), columns=2),
            design_with(layer("conv", kernel=(1, 2), stride=(3, 3)), pixels=2, filters=2),
            design_with(layer("conv", (1, 12, 2), kernel=(1, 5), padding="same"), pixels=3),
            design_with(layer("avg_pool", **SAME_3X3), pixels=3, rows=3),
            design_with(layer("max_pool", padding=(2, 3, 1, 2), pad_with_zeros=True)),
            design_with(int_layer("global_avg_pool", (99, 101, 2), bits=16), channels=2),
            *map(design_with, finer_means()),
            design_with(int_layer("avg_pool", (33, 31, 1), kernel=(33, 31), bits=16)),
            design_with(layer("dense", (1, 1, 30), filters=3), channels=5),
        ],
    )


def test_beats_wider_than_one_fifo(job):
    wide = design_with(
        int_layer("conv", (3, 2, 37), filters=1, bits=16, **SAME_3X3),
        "direct",
        rows=3,
        columns=3,
        channels=37,
    )
    assert wide.kernel.multipliers * 16 > 4096
    check_all(job, [wide])


@pytest.mark.parametrize("algorithm", ["winograd2", "winograd4"])
def test_winograd_at_the_limits_of_its_widths(job, algorithm):
    """Signs that follow the rows of B' and G drive each transformed value to its largest."""
    size = {"winograd2": 4, "winograd4": 6}[algorithm]
    signs = [(1, 1, 1, 1, 1, 1), (1, -1, -1, 1, 1, 1), (1, 1, -1, -1, 1, 1), (1, -1, 1, -1, 1, -1)]

    def extremes(side):
        patterns = [np.outer(a[:side], b[:side]) for a in signs for b in signs]
        return np.where(np.array([*patterns, *np.negative(patterns)]) > 0, 32767, -32768)

    weights = np.repeat(extremes(3).transpose(1, 2, 0)[:, :, None], 7, axis=2)
    images = np.repeat(extremes(size)[..., None], 7, axis=3)
    layer = int_layer("conv", images.shape[1:], filters=32, kernel=(3, 3), bits=16)
    arrays = {"weights": weights, "bias": np.zeros(32, int), "shift": np.full(32, 21)}
    [(design, _)] = written(job, [design_with(layer, algorithm, filters=2)], [arrays])
    check(simulator(job), design, arrays, [images])


def test_fused_pool_on_an_odd_map_and_in_whole_pixels(job):
    odd = int_layer("conv", (7, 9, 2), filters=4, **SAME_3X3)
    even = int_layer("conv", (8, 8, 1), filters=2, **SAME_3X3)
    check_all(
        job,
        [
            design_with(odd, "winograd4", True, output_rows=1, output_filters=2),
            design_with(odd, "winograd2", True, output_rows=4),
            design_with(even, "winograd4", True, pixels=2, output_rows=6),
        ],
    )
