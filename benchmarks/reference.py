"""The integer reference on `alexnet_s`, beside hls4ml's C++ emulation of the same network.

python -m benchmarks.reference [--images 64]

The weights and the images are random, since neither program's speed depends on them.
"""

import argparse
import contextlib
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import hls4ml
import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from benchmarks.projects import print_table
from winoforge.config.quantize import QuantizeSettings
from winoforge.data.preprocess import Preprocessing
from winoforge.data.store import Dataset
from winoforge.frontends.load import load_model, model_path
from winoforge.ir.integer import IntNetwork
from winoforge.network.graph import TrainedNetwork
from winoforge.network.lower import lower
from winoforge.quantize.calibration import calibrate
from winoforge.quantize.convert import convert
from winoforge.quantize.equalize import equalize
from winoforge.quantize.reference import quantize_input, run_network, to_scores
from winoforge.quantize.widths import widths_for
from winoforge.train.keras_model import to_keras, weights_of

FEW_IMAGES = 4
REPEATS = 3

Predict = Callable[[NDArray[np.float32]], NDArray[Any]]


def reference(network: IntNetwork, x: NDArray[np.float32]) -> NDArray[np.float32]:
    """From float images to float scores, as hls4ml's `predict`."""
    graph = network.graph
    q = [run_network(network, quantize_input(graph, image)) for image in x]
    return to_scores(graph, np.concatenate(q))


def emulation(model: Any, folder: Path) -> Predict:
    with contextlib.redirect_stdout(sys.stderr):
        config = hls4ml.utils.config_from_keras_model(
            model, granularity="model", default_precision="ap_fixed<16,8>", backend="Vitis"
        )
        converted = hls4ml.converters.convert_from_keras_model(
            model, hls_config=config, output_dir=str(folder), backend="Vitis", io_type="io_stream"
        )
        converted.compile()
    return converted.predict


def images_per_cpu_second(predict: Predict, x: NDArray[np.float32]) -> float:
    seconds = []
    for _ in range(REPEATS):
        started = time.process_time()
        predict(x)
        seconds.append(time.process_time() - started)
    return len(x) / min(seconds)


def peak_megabytes(network: IntNetwork, x: NDArray[np.float32]) -> float:
    """What one call on all the images allocates, beyond the images themselves."""
    q = quantize_input(network.graph, x)
    tracemalloc.start()
    run_network(network, q)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak / 1e6


def compare(images: int, folder: Path) -> None:
    network = load_model(model_path(folder, "alexnet_s"), 2)
    model = to_keras(network)
    lowered = lower(TrainedNetwork(network, weights_of(network, model)))
    dataset = Dataset.create(folder / "data", ["a", "b"], Preprocessing(network.input_shape))
    raw = np.random.default_rng(0).integers(0, 256, (images, *network.input_shape), np.uint8)
    dataset.add("train", raw, np.zeros(images))
    split = dataset.split("train")
    calibration = equalize(calibrate(lowered, split, 16, dataset.preprocessing.value_range()))
    x = split.read(slice(None))
    few = x[:FEW_IMAGES]

    def error(predict: Predict) -> str:
        return f"{np.abs(predict(few) - np.asarray(model(few))).max():.2g}"

    peer = emulation(model, folder / "hls4ml")
    peer_rate = images_per_cpu_second(peer, few)
    peer_name = f"hls4ml {hls4ml.__version__}, `ap_fixed<16,8>`"
    rows = [[peer_name, f"{peer_rate:.2f}", "1", error(peer), "", ""]]
    for bits in (16, 8):
        fixed = convert(calibration, widths_for(lowered.nodes, QuantizeSettings(bits=bits)))
        predict = partial(reference, fixed)
        rate = images_per_cpu_second(predict, x)
        speed = f"{rate:.0f}", f"{rate / peer_rate:.0f}"
        memory = (f"{peak_megabytes(fixed, batch):.1f} MB" for batch in (few, x))
        rows.append([f"winoforge, {bits} bits", *speed, error(predict), *memory])
    header = ["Program", "Images a CPU second", "Times hls4ml", "Largest score error"]
    print_table([*header, f"Memory for {FEW_IMAGES} images", f"For {images}"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--images", type=int, default=64)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, threadpool_limits(1):
        compare(arguments.images, Path(folder))


if __name__ == "__main__":
    main()
