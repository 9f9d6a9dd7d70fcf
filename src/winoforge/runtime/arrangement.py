"""How the axes of a user's sample map to the network's height, width and channels."""

from dataclasses import dataclass
from math import prod
from typing import Any

from numpy.typing import NDArray

FIRST, LAST = "channels_first", "channels_last"
Shape = tuple[int, int, int]
Target = tuple[Shape, int]  # the shape to give a picture, and the planes that it then has


@dataclass(frozen=True)
class Arrangement:
    """The network takes each position's channels together.

    A sample that holds one channel after another has that many *planes*; any other has one.
    """

    shape: Shape
    sizes: tuple[int, ...]  # of the input, as the model's file declares it
    planes: int  # of that input
    layout: str | None  # of the data, if known

    def planes_of(self, given: tuple[int, ...]) -> int | None:
        """None if a sample of that shape cannot be taken as it is."""
        if prod(given) != prod(self.shape):
            return None
        height, width, channels = self.shape
        given, own = squeezed(given), squeezed(self.sizes)
        if self.is_ambiguous(given):
            return channels if self.layout == FIRST else 1
        if given == own or len(given) <= 1:
            return self.planes
        if given == squeezed(self.shape):
            return 1
        if given == squeezed((channels, height, width)):
            return channels
        if self.planes == 1 and given in ((height, width * channels), (height * width, channels)):
            return 1
        return self.planes if len(own) <= 1 else None

    def is_ambiguous(self, given: tuple[int, ...]) -> bool:
        """Whether samples of that shape might have their channels first as well as last."""
        height, width, channels = self.shape
        given, own, last = squeezed(given), squeezed(self.sizes), squeezed(self.shape)
        if channels == 1 or height * width == 1 or self.planes not in (1, channels):
            return False
        if given == (prod(self.shape),):
            return len(own) > 1 and (self.planes > 1 or own == last)
        return given == last == squeezed((channels, height, width))

    def in_doubt(self, given: tuple[int, ...]) -> bool:
        """Data in the very shape of a channels-last model is taken to suit it."""
        suspect = self.planes > 1 or len(squeezed(given)) == 1
        return self.layout is None and suspect and self.is_ambiguous(given)

    def doubt(self, given: tuple[int, ...]) -> str:
        return (
            f"The shape of the samples ({text(given)}) cannot tell channels-first from "
            f"channels-last, for a network that takes {text(self.sizes)}. They are read as "
            f"channels-last. Set dataset.layout to {FIRST} or {LAST}."
        )

    def picture(self) -> Target | None:
        """What any picture is stretched to, if the network's input is one."""
        own = squeezed(self.sizes)
        if self.planes not in (1, self.shape[2]):
            return ((own[0], own[1], 1), self.planes) if len(own) == 2 else None
        return None if 1 in self.shape[:2] else (self.shape, 1)

    def for_picture(self, height: int, width: int, colour: bool) -> Target | None:
        """A vector or a sequence takes a picture of as many values, row by row."""
        if target := self.picture():
            return target if target[0][2] <= 4 else None
        own, channels = squeezed(self.sizes), self.shape[2]
        for bands in (3, 1, 4) if colour else (1, 3):
            if height * width * bands != prod(self.shape):
                continue
            if bands == channels:
                return (height, width, bands), 1
            if len(own) <= 1:
                # Moving the bands to the front is the same as interleaving a plane for each pixel.
                return (height, width, bands), height * width if self.layout == FIRST else 1
            if height == own[0]:
                return (height, width, bands), self.planes
        if channels <= 4:
            return self.shape, 1
        return ((own[0], own[1], 1), self.planes) if len(own) == 2 else None


def interleaved(samples: NDArray[Any], planes: int, shape: Shape) -> NDArray[Any]:
    apart = samples.reshape(-1, planes, prod(shape) // planes)
    return apart.transpose(0, 2, 1).reshape(-1, *shape)


def squeezed(shape: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(size for size in shape if size != 1)


def text(shape: tuple[int, ...]) -> str:
    return "x".join(map(str, shape)) or "one number"
