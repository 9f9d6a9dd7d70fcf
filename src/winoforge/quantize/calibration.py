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
from winoforge.ir.walk import output_names, walk
from winoforge.network.evaluate import run_node
from winoforge.network.lower import Lowered
from winoforge.ops.op import Floats
from winoforge.quantize.kept import tensor_grids
from winoforge.quantize.view import Rows, View, places_in_class

HEADROOM = 1.25  # above a range that few samples have shown

_HELD_VALUES = 1 << 27  # of one layer's inputs and output over all the images, two bytes each
_FEWEST_IMAGES = 16  # that the limit above may leave
_SAMPLED_VALUES = 1 << 17  # of each tensor
_IMAGES_A_CLASS = 8
_RARE = 0.04  # of the training split; a commoner class weighs enough in a mean error
_TYPICAL_IMAGES = 3  # the fewest of which the middle one says something of their class
_MANY_LONE = 0.5  # of the images
_USUAL = 0.95  # the quantile of the images' peaks that a mark is measured against
_STANDS_OUT = 1.5


@dataclass(frozen=True)
class Statistics:
    """Of one tensor. The last axis of each array is the channel."""

    extremes: Floats  # [2]: the least and the greatest value in the whole split
    sizes: Floats  # [H][W]: the greatest size in the whole split
    samples: Floats  # [pixel]: drawn evenly from the calibration images
    mean: Floats  # [H][W]: over the calibration images
    kept: Floats  # [2]: a range that must not be clipped, or zeros

    @property
    def peaks(self) -> Floats:
        peaks: Floats = np.abs(self.extremes).max(axis=0)
        return peaks

    def scaled(self, gains: NDArray[Any]) -> "Statistics":
        arrays = (self.extremes, self.sizes, self.samples, self.mean, self.kept)
        return Statistics(*((array * gains).astype(np.float32) for array in arrays))


@dataclass(frozen=True)
class Calibration:
    """`network` takes `(x - offsets) * gains` of a sample x. Either may be empty."""

    network: Lowered
    samples: View  # the calibration images
    input_range: Range | None
    tensors: dict[str, Statistics]
    offsets: tuple[float, ...] = ()
    gains: tuple[float, ...] = ()


def calibrate(
    network: Lowered,
    split: Split | View,
    images: int,
    input_range: Range | None,
    offsets: tuple[float, ...] = (),
) -> Calibration:
    """Uses fewer than `images` where so many would not fit in a few hundred megabytes."""
    train, size = View.of(split), batch_size(network.nodes)
    widest = max(sum(map(prod, (*n.input_shapes, n.output_shape))) for n in network.nodes)
    images = min(images, len(train), max(_HELD_VALUES // widest, _FEWEST_IMAGES))
    counts = np.bincount(train.labels)
    chosen = _with_every_class(train.labels, counts, images)
    labels = train.labels[chosen]
    rare = _rare_classes(labels, counts)
    outputs = output_names(network.nodes)

    def tensors_of(view: View) -> Iterator[tuple[str, Floats]]:
        for x in view.batches(size):
            given = x.reshape(-1, len(offsets)) - np.array(offsets, np.float32) if offsets else x
            yield from float_tensors(network, given)

    observers: dict[str, _Observer] = {}
    for name, tensor in tensors_of(train[chosen]):
        if name not in observers:
            observers[name] = _Observer(tensor[0], len(chosen), [] if name in outputs else rare)
        observers[name].see(tensor)
    for name, tensor in tensors_of(train[np.setdiff1d(np.arange(len(train)), chosen)]):
        observers[name].see_extremes(tensor)
    for name, observer in observers.items():
        if not observer.finite():
            raise WinoforgeError(
                f"layer {name!r}: gives NaN or infinity in floating point, so it cannot be "
                "quantised. If training diverged, lower train.learning_rate; otherwise check the "
                "weights and dataset.scale."
            )
    tensors = {name: observer.result(images) for name, observer in observers.items()}
    return Calibration(network, train[chosen], input_range, tensors, offsets)


def float_tensors(network: Lowered, x: NDArray[Any]) -> Iterator[tuple[str, Floats]]:
    """The input, then each layer's output."""

    def compute(node: Node, inputs: list[Floats]) -> Floats:
        with np.errstate(over="ignore", invalid="ignore"):
            return run_node(node, network.arrays[node.name], inputs)

    given = np.asarray(x, np.float32).reshape(-1, *network.input_shape)
    grid = tensor_grids(network.nodes).get(INPUT)  # of a quantised file, which clips its input
    yield INPUT, grid.apply(given).astype(np.float32) if grid else given
    yield from ((node.name, output) for node, _, output in walk(network.nodes, given, compute))


def _rare_classes(labels: NDArray[np.int64], counts: Rows) -> list[Rows]:
    """The places among `labels` of each class whose peaks must not be clipped.

    Where many classes show only an image or two, as ImageNet's do, such a class's peak is just
    one image's. Sparing them all would make every range as wide as its worst outlier.
    """
    rare = [np.flatnonzero(labels == c) for c in set(labels) if counts[c] < _RARE * counts.sum()]
    lone = sum(len(places) for places in rare if len(places) < _TYPICAL_IMAGES)
    fewest = _TYPICAL_IMAGES if lone > _MANY_LONE * len(labels) else 1
    return [places for places in rare if len(places) >= fewest]


def _with_every_class(labels: NDArray[np.int64], counts: Rows, images: int) -> Rows:
    """The first images, which are a fair sample, and at most as many for the classes they lack.

    Each class gets its first before any gets its second, and the rarest go first.
    """
    places = places_in_class(labels)
    more = images + np.flatnonzero(places[images:] < _IMAGES_A_CLASS)
    more = more[np.lexsort((counts[labels[more]], places[more]))]
    return np.concatenate([np.arange(images), more[: max(images, _FEWEST_IMAGES)]])


class _Observer:
    def __init__(self, first: Floats, images: int, rare: list[Rows]) -> None:
        """`rare` gives each rare class's places among the images."""
        # Whole maps, since NumPy is slow to reduce towards a short channel axis.
        self._least, self._greatest = first.copy(), first.copy()
        self._mean = np.zeros_like(first)
        self._images, self._rare = images, rare
        self._share = min(_SAMPLED_VALUES / (images * first.size), 1)
        self._samples: list[Floats] = []
        self._reaches: list[Floats] = []  # [image][below zero, above it][channel]
        self._random = np.random.default_rng(0)

    def see_extremes(self, batch: Floats) -> None:
        np.minimum(self._least, batch.min(axis=0), out=self._least)
        np.maximum(self._greatest, batch.max(axis=0), out=self._greatest)

    def see(self, batch: Floats) -> None:
        self.see_extremes(batch)
        with np.errstate(over="ignore", invalid="ignore"):
            self._mean += batch.sum(axis=0) / self._images
        pixels = batch.reshape(-1, batch.shape[-1])
        count = max(round(len(pixels) * self._share), 1)
        self._samples.append(pixels[self._random.choice(len(pixels), count, replace=False)])
        if self._rare:
            ends = [-batch.min(axis=1).min(axis=1), batch.max(axis=1).max(axis=1)]
            self._reaches.append(np.maximum(np.stack(ends, axis=1), 0))

    def finite(self) -> bool:
        return bool(np.isfinite(self._least).all() and np.isfinite(self._greatest).all())

    def result(self, fair_images: int) -> Statistics:
        extremes = np.stack([self._least.min(axis=(0, 1)), self._greatest.max(axis=(0, 1))])
        marks = np.zeros_like(extremes)
        if self._rare:
            reaches = np.concatenate(self._reaches)
            usual = np.quantile(reaches[:fair_images], _USUAL, axis=0)
            for places in self._rare:
                own = np.sort(reaches[places], axis=0)
                stands_out = own[len(own) // 2] > _STANDS_OUT * usual
                np.maximum(marks, own[-1] * stands_out * HEADROOM, out=marks)
            marks[0] *= -1
        sizes = np.maximum(-self._least, self._greatest)
        return Statistics(extremes, sizes, np.concatenate(self._samples), self._mean, marks)
