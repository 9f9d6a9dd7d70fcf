"""What the float network's tensors look like on training images."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from winoforge.data.store import Split
from winoforge.errors import WinoforgeError
from winoforge.ir.integer import Range
from winoforge.ir.node import INPUT, Node, batch_size
from winoforge.ir.walk import walk
from winoforge.network.evaluate import run_node
from winoforge.network.lower import Lowered
from winoforge.ops.op import Floats

_HELD_VALUES = 1 << 27  # of one layer's inputs and output over all the images, two bytes each
_FEWEST_IMAGES = 16  # that the limit above may leave
_SAMPLED_VALUES = 1 << 17  # of each tensor


@dataclass(frozen=True)
class Statistics:
    """Of one tensor. The last axis of each array is the channel."""

    extremes: Floats  # [2]: the least and the greatest value
    samples: Floats  # [pixel]: drawn evenly from all the images
    mean: Floats  # [H][W]: over the images

    @property
    def peaks(self) -> Floats:
        peaks: Floats = np.abs(self.extremes).max(axis=0)
        return peaks

    def scaled(self, gains: NDArray[Any]) -> "Statistics":
        arrays = (self.extremes, self.samples, self.mean)
        return Statistics(*((array * gains).astype(np.float32) for array in arrays))


@dataclass(frozen=True)
class Calibration:
    network: Lowered
    split: Split
    images: int  # the first of the split
    input_range: Range | None
    tensors: dict[str, Statistics]


def calibrate(
    network: Lowered, split: Split, images: int, input_range: Range | None
) -> Calibration:
    """Uses fewer than `images` where so many would not fit in a few hundred megabytes."""
    widest = max(sum(map(prod, (*n.input_shapes, n.output_shape))) for n in network.nodes)
    images = min(images, len(split), max(_HELD_VALUES // widest, _FEWEST_IMAGES))
    observers: dict[str, _Observer] = {}
    for x, _ in first_batches(split, images, batch_size(network.nodes)):
        for name, tensor in float_tensors(network, x):
            if name not in observers:
                observers[name] = _Observer(tensor[0], images)
            observers[name].see(tensor)
    tensors = {name: observer.result() for name, observer in observers.items()}
    for name, statistics in tensors.items():
        if not np.isfinite(statistics.extremes).all():
            raise WinoforgeError(
                f"layer {name!r}: gives NaN or infinity in floating point, so it cannot be "
                "quantised. If training diverged, lower train.learning_rate; otherwise check the "
                "weights and dataset.scale."
            )
    return Calibration(network, split, images, input_range, tensors)


def first_batches(
    split: Split, images: int, size: int
) -> Iterator[tuple[Floats, NDArray[np.int64]]]:
    """A split is stored in a mixed order, so its first images are a fair sample."""
    images = min(images, len(split))
    for start in range(0, images, size):
        part = slice(start, min(start + size, images))
        yield split.read(part), split.labels[part]


def float_tensors(network: Lowered, x: Floats) -> Iterator[tuple[str, Floats]]:
    """The input, then each layer's output."""

    def compute(node: Node, inputs: list[Floats]) -> Floats:
        with np.errstate(over="ignore", invalid="ignore"):
            return run_node(node, network.arrays[node.name], inputs)

    given = x.reshape(-1, *network.input_shape)
    yield INPUT, given
    yield from ((node.name, output) for node, _, output in walk(network.nodes, given, compute))


class _Observer:
    def __init__(self, first: Floats, images: int) -> None:
        # Whole maps, since NumPy is slow to reduce towards a short channel axis.
        self._least, self._greatest = first.copy(), first.copy()
        self._mean = np.zeros_like(first)
        self._images = images
        self._share = min(_SAMPLED_VALUES / (images * first.size), 1)
        self._samples: list[Floats] = []
        self._random = np.random.default_rng(0)

    def see(self, batch: Floats) -> None:
        np.minimum(self._least, batch.min(axis=0), out=self._least)
        np.maximum(self._greatest, batch.max(axis=0), out=self._greatest)
        with np.errstate(over="ignore", invalid="ignore"):
            self._mean += batch.sum(axis=0) / self._images
        pixels = batch.reshape(-1, batch.shape[-1])
        count = max(round(len(pixels) * self._share), 1)
        self._samples.append(pixels[self._random.choice(len(pixels), count, replace=False)])

    def result(self) -> Statistics:
        extremes = np.stack([self._least.min(axis=(0, 1)), self._greatest.max(axis=(0, 1))])
        return Statistics(extremes, np.concatenate(self._samples), self._mean)
