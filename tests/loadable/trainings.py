"""Builds from several trainings. Each task runs as tasks/ declares it, but with no engine."""

import shutil
from types import SimpleNamespace

import numpy as np

from tests.host import project
from tests.networks import int_network, stack
from tests.quantize.cases import act, conv, dense, depthwise, pool
from tests.search.networks import network, with_random_weights
from winoforge.config.quantize import QuantizeSettings
from winoforge.data.preprocess import Preprocessing
from winoforge.data.store import Dataset
from winoforge.ir.integer import Format, IntNetwork
from winoforge.network.lower import lower
from winoforge.quantize.calibration import calibrate
from winoforge.quantize.convert import convert
from winoforge.quantize.widths import widths_for

LOGIC = ("plan", "rtl", "headers", "core", "identity", "regmap")
# Every kernel that has a weight port or a setting, and one whose ROM is no trained one.
BRANCHED = network(
    (8, 8, 2),
    conv(2, name="tiled"),
    act("relu6"),
    pool("max", name="trunk"),
    depthwise(name="inner"),
    act("tanh", name="curve"),
    {"op": "multiply", "name": "gated", "inputs": ("trunk", "curve")},
    {"op": "add", "name": "sum", "inputs": ("trunk", "gated")},
    pool("avg", (3, 3), (1, 1), padding="same", pad_with_zeros=True),
    {"op": "bilinear", "factor": (1, 2)},
    conv(3, (1, 1), name="mixed"),
    act("relu"),
    {"op": "global_avg_pool", "name": "mean"},
    dense(3, name="wide"),
    act("sigmoid", name="scores"),
)


def branched(folder, seed):
    """Other weights and other data. The zero points and limits move too, as in a quantised file."""
    rng, shape = np.random.default_rng(seed), BRANCHED.input_shape
    data = Dataset.create(folder, ["a", "b"], Preprocessing(shape, "float32", 1.0))
    data.add("train", rng.normal(0, seed, (32, *shape)).astype(np.float32), np.arange(32) % 2)
    lowered = lower(with_random_weights(BRANCHED, seed))
    seen = calibrate(lowered, data.split("train"), 32, None)
    fixed = convert(seen, widths_for(lowered.nodes, QuantizeSettings()))

    def moved(form):
        return Format(bits=form.bits, zero_point=form.zero_point + seed)

    layers = [
        layer.model_copy(
            update={
                "input_formats": tuple(map(moved, layer.input_formats)),
                "output_format": moved(layer.output_format),
                "low": layer.low + (7 * seed << layer.output_format.bits - 8),
                "high": layer.high - (20 * seed << layer.output_format.bits - 8),
            }
        )
        for layer in fixed.graph.layers
    ]
    for table in ("curve", "scores"):  # a bounded function has one table for any wide input
        arrays = fixed.arrays[table]
        arrays |= {key: np.roll(values, seed) for key, values in arrays.items()}
    fixed.arrays["gated"]["gain"] -= 2000 * seed  # and so has a product of bounded maps one gain
    return IntNetwork(fixed.graph.model_copy(update={"layers": tuple(layers)}), fixed.arrays)


def dense_network(seed=1):
    """The least that has weights: 24 values to 3 scores."""
    return int_network(
        stack((2, 4, 3), ("dense", "dense", {"filters": 3, "output_bits": 16})), seed
    )


def build(root, trained, *tasks, boards=(), **hardware):
    project.write_project(root, trained)
    steps = project.declared_steps(root, trained, boards, **{"weights": "loadable"} | hardware)
    project.run_steps(root, steps, "vectors", *LOGIC, "weights", *tasks)
    return SimpleNamespace(root=root, build=root / "build", network=trained, steps=steps)


def with_logic_of(first, second, *parts):
    """Gives `second` what `first` has compiled, as a build that skips those tasks would have it."""
    for part in parts:
        shutil.copytree(first.build / part, second.build / part, dirs_exist_ok=True)
