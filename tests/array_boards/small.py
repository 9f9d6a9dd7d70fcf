"""The smallest array, and networks whose maps do not fit in it."""

from functools import cache
from types import SimpleNamespace

import numpy as np

from tests.networks import int_network, stack
from winoforge.array.compiler import compile_network
from winoforge.config.memory import Memory
from winoforge.quantize.reference import run_network
from winoforge.runtime.array.shape import ArrayShape

SHAPE = ArrayShape(
    lanes=4, groups=1, field_bits=8, tiles=False, map_words=64, sum_rows=16, weight_words=32
)
IDENTITY = bytes(range(0xB0, 0xC0))


@cache
def example(seed=0, filters=4):
    """A program, images for it, and the scores that the integer reference gives them."""
    layers = stack(
        (7, 7, 4),
        ("first", "conv", {"filters": filters}),
        ("second", "conv", {"filters": 3, "kernel": (2, 1), "stride": (2, 1)}),
    )
    network = int_network(layers, seed)
    compiled = compile_network(network, SHAPE, Memory())
    images = np.random.default_rng(seed).integers(-128, 128, (12, 7, 7, 4))
    scores = run_network(network, images)
    assert compiled.program.scratch_words and len(np.unique(scores, axis=0)) == len(scores)
    return SimpleNamespace(
        program=compiled.program, picks=compiled.picks, images=images, scores=scores
    )
