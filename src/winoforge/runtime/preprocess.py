"""From a file or a raw array to the network's input: the one path of training and prediction."""

import json
import warnings
from dataclasses import asdict, dataclass, replace
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from winoforge.runtime.arrangement import FIRST, Arrangement, interleaved, squeezed, text
from winoforge.runtime.deep_files import FULL
from winoforge.runtime.errors import WinoforgeError
from winoforge.runtime.pictures import (
    File,
    Picture,
    UnreadableImage,
    read_picture,
    resized,
    with_channels,
)

VERSION = 2
_SINCE_2 = ("input_sizes", "planes", "layout", "white")
_SILENCE = 1e-6  # keeps the logarithm of a zero IQ sample finite
_CHECKED_AT_ONCE = 1 << 22  # values


@dataclass(frozen=True)
class Preprocessing:
    shape: tuple[int, int, int]  # the network's input: height, width, channels
    dtype: str = "uint8"  # of stored raw samples: uint8, float32, or complex64 for IQ
    scale: float = 1 / 255
    mean: tuple[float, ...] = (0.0,)  # one value, or one for each channel
    std: tuple[float, ...] = (1.0,)
    source_shape: tuple[int, ...] | None = None  # of the data's arrays, if pictures to be resized
    # The next three are those of `Arrangement`.
    input_sizes: tuple[int, ...] | None = None
    planes: int = 1
    layout: str | None = None
    # The raw value of white in data of 16-bit pictures: 0 if that is not known, None in other data.
    white: int | None = None
    version: int = VERSION  # format 1 keeps the top 8 bits of every picture

    @property
    def raw_shape(self) -> tuple[int, ...]:
        return self.shape[:2] if self.dtype == "complex64" else self.shape

    @property
    def arrangement(self) -> Arrangement:
        return Arrangement(self.shape, self.input_sizes or self.shape, self.planes, self.layout)

    def to_json(self) -> str:
        later = _SINCE_2 if self.version == 1 else ()
        fields = {key: value for key, value in asdict(self).items() if key not in later}
        return json.dumps({"version": self.version, **fields})

    @classmethod
    def from_json(cls, text: str) -> "Preprocessing":
        record = json.loads(text)
        if record["version"] > VERSION:
            raise WinoforgeError("A newer winoforge wrote this preprocessing. Upgrade winoforge.")
        fields: dict[str, Any] = {
            key: tuple(value) if isinstance(value, list) else value for key, value in record.items()
        }
        return cls(**fields)

    def load_image(self, path: File) -> NDArray[Any]:
        """The upright image as a raw sample: in the network's shape, and at the data's depth."""
        return self.levels(self.load_picture(path), path)

    def load_picture(self, path: File) -> Picture:
        """Like `load_image`, but still at the file's own depth."""
        arrangement, targets = self.arrangement, []

        def channels(height: int, width: int, colour: bool) -> int:
            if self.version == 1 and self.shape[2] <= 4:
                targets.append((self.shape, 1))
            elif target := arrangement.for_picture(height, width, colour):
                targets.append(target)
            else:
                raise UnreadableImage(
                    path,
                    f"has {height}x{width} pixels, but the network takes "
                    f"{text(squeezed(arrangement.sizes))} values; give it pictures of that many",
                )
            return targets[0][0][2]

        picture = read_picture(path, channels, keep_depth=self.version > 1)
        (height, width, _), planes = targets[0]
        values = resized(picture.values, height, width, self.version > 1)
        values = interleaved(values[None], planes, self.shape)
        return replace(picture, values=self.as_raw(values)[0])

    def levels(self, picture: Picture, name: object) -> NDArray[Any]:
        """A picture's values at the depth of the data."""
        values, white, bits = picture.values, picture.depth.white, picture.depth.bits
        if self.dtype == "uint8" and white != 255:
            if white is None or (white == FULL and 8 < bits < 16):
                held = f"about {bits} bits in 16" if white else "float, signed or 32-bit pixels"
                raise UnreadableImage(
                    name,
                    f"holds {held}, but the network's data has 8 bits, and the value of white is "
                    "unknown; save it at 8 bits",
                )
            step = 1 if (white, bits) == (FULL, 8) else (white + 1) / 256
            return np.asarray(np.minimum(values / step, 255), np.uint8)
        if self.white is None or white in (FULL, self.white):
            return values
        if white is None:
            return values
        if not self.white:
            raise UnreadableImage(
                name,
                f"has {white.bit_length()} bits, but the data's pictures have 16, of which they "
                "use only some; set dataset.bit_depth to the bits that they use",
            )
        return values.astype(np.float32) * np.float32(self.white / white)

    def apply(self, raw: NDArray[Any]) -> NDArray[np.float32]:
        """A batch of raw samples as the network takes it: (raw * scale - mean) / std."""
        samples = self.conform(raw)
        if np.iscomplexobj(samples):
            samples = radar_channels(samples)
        values = samples.astype(np.float32)
        values *= np.float32(self.scale)
        if any(self.mean):
            values -= np.asarray(self.mean, np.float32)
        if set(self.std) != {1}:
            values /= np.asarray(self.std, np.float32)
        return values

    def value_range(self) -> tuple[float, float] | None:
        """The bounds of what `apply` gives, which only 8-bit data has."""
        if self.dtype != "uint8":
            return None
        ends = self.apply(np.stack([np.full(self.shape, level, np.uint8) for level in (0, 255)]))
        return float(ends.min()), float(ends.max())

    def conform(self, raw: NDArray[Any]) -> NDArray[Any]:
        """A batch of raw samples in the network's layout, with their values not yet scaled."""
        raw = np.asarray(raw)
        if raw.dtype.kind not in "buifc":
            raise WinoforgeError(f"The samples are of type {raw.dtype}. They must be numbers.")
        check_finite(raw)
        height, width, channels = self.shape
        given, arrangement = raw.shape[1:], self.arrangement
        if raw.dtype.kind == "c":
            if channels != 4 or squeezed(given) != squeezed((height, width)):
                raise WinoforgeError(
                    "Complex samples of P pulses and R range bins need a network that takes "
                    f"PxRx4. These are {text(given)}, and the network takes {text(self.shape)}."
                )
            return raw.reshape(-1, height, width).astype(np.complex64, copy=False)
        if planes := arrangement.planes_of(given):
            if self.planes > 1 and len(squeezed(given)) == 1 and arrangement.in_doubt(given):
                warnings.warn(arrangement.doubt(given), RuntimeWarning, stacklevel=2)
            return interleaved(raw, planes, self.shape)
        if self.source_shape and squeezed(given) == squeezed(self.source_shape):
            return self._fit(raw.reshape(-1, *self.source_shape))
        raise self._wrong_shape(raw.shape)

    def as_raw(self, conformed: NDArray[Any]) -> NDArray[Any]:
        """Samples that `conform` turns into these.

        They differ only where channels-first data has the network's own shape, such as 8x8x8.
        """
        planes = self.arrangement.planes_of(self.shape) or 1
        if planes == 1 or conformed.dtype.kind == "c":
            return conformed
        return interleaved(conformed, prod(self.shape) // planes, self.shape)

    def _fit(self, raw: NDArray[Any]) -> NDArray[Any]:
        """Converts and resizes pictures held in an array exactly as those held in files."""
        if raw.ndim == 4 and self.layout == FIRST:
            raw = raw.transpose(0, 2, 3, 1)
        pictures = raw[..., None] if raw.ndim == 3 else raw
        target = self.arrangement.picture()
        if pictures.ndim != 4 or target is None:
            raise self._wrong_shape(raw.shape)
        (height, width, channels), planes = target
        if self.dtype == "uint8" and np.array_equal(pictures, pictures.astype(np.uint8)):
            pictures = pictures.astype(np.uint8)
        else:
            pictures = pictures.astype(np.float32)
        given = pictures.shape[3]
        if given != channels and not (pictures.dtype == np.uint8 and {given, channels} == {1, 3}):
            raise self._wrong_shape(raw.shape)
        fitted = np.empty((len(pictures), height, width, channels), pictures.dtype)
        for index, picture in enumerate(pictures):
            fitted[index] = resized(
                with_channels(picture, channels, 255), height, width, self.version > 1
            )
        return interleaved(fitted, planes, self.shape)

    def _wrong_shape(self, shape: tuple[int, ...]) -> WinoforgeError:
        sizes = self.arrangement.sizes
        axes = " (samples, height, width, channels)" if sizes == self.shape else ""
        return WinoforgeError(
            f"The array is {text(shape)}, but the network takes Nx{text(sizes)}{axes}. "
            "Reshape the array."
        )


def check_finite(raw: NDArray[Any], name: str = "The array", first_row: int = 0) -> None:
    """A number too large for float32 counts as infinite, since it would become so."""
    if raw.dtype.kind not in "fc" or not raw.ndim:
        return
    step = max(1, _CHECKED_AT_ONCE // max(1, prod(raw.shape[1:])))
    for start in range(0, len(raw), step):
        part = raw[start : start + step]
        with np.errstate(over="ignore"):
            narrow = part.astype(np.float32 if raw.dtype.kind == "f" else np.complex64, copy=False)
        if not (finite := np.isfinite(narrow)).all():
            row, *place = map(int, np.unravel_index(finite.argmin(), part.shape))
            value = part[(row, *place)]
            found = "NaN" if np.isnan(value) else "infinity" if np.isinf(value) else f"{value:g}"
            raise WinoforgeError(
                f"{name} holds {found} in row {first_row + start + row} (counting from 0)"
                f"{f', at {place}' if place else ''}. Remove that row, or replace the value."
            )


def radar_channels(iq: NDArray[Any]) -> NDArray[np.float32]:
    """[n, pulses, range bins] complex to log magnitude, range-Doppler map, real and imaginary."""
    exact = iq.astype(np.complex128)
    doppler = np.fft.fftshift(np.fft.fft(exact, axis=1, norm="ortho"), axes=1)
    logarithms = [np.log(np.abs(part) + _SILENCE) for part in (exact, doppler)]
    return np.stack([*logarithms, exact.real, exact.imag], axis=-1).astype(np.float32)
