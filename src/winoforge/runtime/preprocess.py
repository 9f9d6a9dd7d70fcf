"""From a file or a raw array to the network's input: the one path of training and prediction."""

import json
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps, UnidentifiedImageError

from winoforge.runtime.errors import WinoforgeError

VERSION = 1
MAX_PIXELS = 64_000_000
IMAGE_SUFFIXES = frozenset(
    f".{suffix}"
    for suffix in "bmp gif jfif jpeg jpg pbm pgm png ppm tif tiff webp".split()  # noqa: SIM905
)
# Pillow would also open PostScript, which is a program.
_FORMATS = ("PNG", "JPEG", "TIFF", "BMP", "GIF", "WEBP", "PPM")
_MODES = {1: "L", 2: "LA", 3: "RGB", 4: "RGBA"}
_SILENCE = 1e-6  # keeps the logarithm of a zero IQ sample finite


class UnreadableImage(WinoforgeError):
    def __init__(self, name: object, reason: str) -> None:
        super().__init__(f"{name}: {reason}.")
        self.reason = reason


@dataclass(frozen=True)
class Preprocessing:
    shape: tuple[int, int, int]  # the network's input: height, width, channels
    dtype: str = "uint8"  # of stored raw samples: uint8, float32, or complex64 for IQ
    scale: float = 1 / 255
    mean: tuple[float, ...] = (0.0,)  # one value, or one for each channel
    std: tuple[float, ...] = (1.0,)
    source_shape: tuple[int, ...] | None = None  # of one sample, when the data came as an array

    @property
    def raw_shape(self) -> tuple[int, ...]:
        return self.shape[:2] if self.dtype == "complex64" else self.shape

    def to_json(self) -> str:
        return json.dumps({"version": VERSION, **asdict(self)})

    @classmethod
    def from_json(cls, text: str) -> "Preprocessing":
        record = json.loads(text)
        if record.pop("version") > VERSION:
            raise WinoforgeError("A newer winoforge wrote this preprocessing. Upgrade winoforge.")
        fields: dict[str, Any] = {
            key: tuple(value) if isinstance(value, list) else value for key, value in record.items()
        }
        return cls(**fields)

    def load_image(self, path: Path | str | IO[bytes]) -> NDArray[np.uint8]:
        """The upright image at 8 bits, in the network's size and channels."""
        if self.shape[2] not in _MODES:
            raise WinoforgeError(
                f"The network takes {self.shape[2]} channels, and an image has at most 4. "
                "Give the samples as an array."
            )
        image = _decode(path, _MODES[self.shape[2]])
        return _resized([np.asarray(band) for band in image.split()], self.shape)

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
        if raw.dtype.kind in "fc" and not np.isfinite(raw).all():
            raise WinoforgeError("A sample holds NaN or infinity. Remove or replace those values.")
        height, width, channels = self.shape
        given = raw.shape[1:]
        if raw.dtype.kind == "c":
            if channels != 4 or _squeezed(given) != _squeezed((height, width)):
                raise WinoforgeError(
                    "Complex samples of P pulses and R range bins need a network that takes "
                    f"PxRx4. These are {_text(given)}, and the network takes {_text(self.shape)}."
                )
            return raw.reshape(-1, height, width).astype(np.complex64, copy=False)
        if _squeezed(given) in (_squeezed(self.shape), (height * width * channels,)):
            return raw.reshape(-1, *self.shape)
        if _squeezed(given) == _squeezed((channels, height, width)):
            return raw.reshape(-1, channels, height, width).transpose(0, 2, 3, 1)
        if self.source_shape and _squeezed(given) == _squeezed(self.source_shape):
            return self._fit(raw.reshape(-1, *self.source_shape))
        raise self._wrong_shape(raw.shape)

    def _fit(self, raw: NDArray[Any]) -> NDArray[Any]:
        """Converts and resizes pictures held in an array exactly as those held in files."""
        pictures = raw[..., None] if raw.ndim == 3 else raw
        channels = self.shape[2]
        if pictures.ndim != 4 or 1 in self.shape[:2]:
            raise self._wrong_shape(raw.shape)
        if self.dtype == "uint8" and np.array_equal(pictures, pictures.astype(np.uint8)):
            pictures = pictures.astype(np.uint8)
        else:
            pictures = pictures.astype(np.float32)
        given = pictures.shape[3]
        if given != channels and not (pictures.dtype == np.uint8 and {given, channels} == {1, 3}):
            raise self._wrong_shape(raw.shape)
        fitted = np.empty((len(pictures), *self.shape), pictures.dtype)
        for index, picture in enumerate(pictures):
            if given > channels:
                picture = np.asarray(Image.fromarray(picture).convert("L"))[..., None]
            fitted[index] = _resized(list(picture.transpose(2, 0, 1)), self.shape)
        return fitted

    def _wrong_shape(self, shape: tuple[int, ...]) -> WinoforgeError:
        return WinoforgeError(
            f"The array is {_text(shape)}, but the network takes Nx{_text(self.shape)} "
            "(samples, height, width, channels). Reshape the array."
        )


def radar_channels(iq: NDArray[Any]) -> NDArray[np.float32]:
    """[n, pulses, range bins] complex to log magnitude, range-Doppler map, real and imaginary."""
    exact = iq.astype(np.complex128)
    doppler = np.fft.fftshift(np.fft.fft(exact, axis=1, norm="ortho"), axes=1)
    logarithms = [np.log(np.abs(part) + _SILENCE) for part in (exact, doppler)]
    return np.stack([*logarithms, exact.real, exact.imag], axis=-1).astype(np.float32)


def _decode(path: Path | str | IO[bytes], mode: str) -> Image.Image:
    too_large = f"has more than {MAX_PIXELS:,} pixels, the limit; scale it down"
    try:
        # Pillow warns of odd metadata, which has no bearing on the pixels.
        # Given a name rather than an open file, it maps a rotated TIFF with its sides swapped.
        with (
            _without_warnings(),
            Path(path).open("rb") if isinstance(path, str | Path) else nullcontext(path) as file,
            Image.open(file, formats=_FORMATS) as image,
        ):
            if image.width * image.height > MAX_PIXELS:
                raise UnreadableImage(path, too_large)
            ImageOps.exif_transpose(image, in_place=True)
            return _eight_bit(image, path).convert(mode)
    except UnreadableImage:
        raise
    except Image.DecompressionBombError as error:
        raise UnreadableImage(path, too_large) from error
    except UnidentifiedImageError as error:
        raise UnreadableImage(path, f"is not a {', '.join(_FORMATS)} image") from error
    except Exception as error:  # a damaged file makes Pillow's parsers raise nearly anything
        reason = getattr(error, "strerror", None) or error
        raise UnreadableImage(path, f"cannot be read ({reason})") from error


@contextmanager
def _without_warnings() -> Iterator[None]:
    with warnings.catch_warnings():  # its `action` needs Python 3.11
        warnings.simplefilter("ignore")
        yield


def _eight_bit(image: Image.Image, path: object) -> Image.Image:
    """Pillow's own conversion clips deep grey at 255, which would make it nearly all white."""
    if image.mode.startswith("I;16") or (image.mode, image.format) == ("I", "PPM"):
        tags = getattr(image, "tag_v2", {})
        bits = tags.get(258, (16,))[0]  # TIFF's BitsPerSample
        grey = (np.asarray(image) >> (bits - 8)).astype(np.uint8)
        white_is_zero = tags.get(262) == 0  # PhotometricInterpretation
        return Image.fromarray(255 - grey if white_is_zero else grey)
    if image.mode in ("I", "F"):
        raise UnreadableImage(
            path, "has signed or 32-bit pixels, whose range is unknown; give such data as an array"
        )
    return image


def _resized(bands: list[NDArray[Any]], shape: tuple[int, int, int]) -> NDArray[Any]:
    """Band by band, since Pillow would weight the colours by a fourth band."""
    size = (shape[1], shape[0])
    planes = [Image.fromarray(band).resize(size, Image.Resampling.BILINEAR) for band in bands]
    return np.stack([np.asarray(plane) for plane in planes], axis=-1)


def _squeezed(shape: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(size for size in shape if size != 1)


def _text(shape: tuple[int, ...]) -> str:
    return "x".join(map(str, shape)) or "one number"
