"""Reads an image file upright and at its own depth, alike from Pillow 9.0 on."""

import warnings
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, UnidentifiedImageError

from winoforge.runtime import deep_files
from winoforge.runtime.deep_files import FULL, ORIENTATION, Pixels
from winoforge.runtime.errors import WinoforgeError

File = Path | str | IO[bytes]
MAX_PIXELS = 64_000_000
IMAGE_SUFFIXES = frozenset(
    f".{suffix}"
    for suffix in "bmp gif jfif jpeg jpg pbm pgm png pnm ppm tif tiff webp".split()  # noqa: SIM905
)
# Pillow would also open PostScript, which is a program.
_FORMATS = ("PNG", "JPEG", "TIFF", "BMP", "GIF", "WEBP", "PPM")
_MODES = {1: "L", 2: "LA", 3: "RGB", 4: "RGBA"}
_LUMA = (0.299, 0.587, 0.114)  # ITU-R 601, as in Pillow
_BILINEAR = 2  # its name has moved between Pillow's versions
_TOO_LARGE = f"has more than {MAX_PIXELS:,} pixels, the limit; scale it down"


class UnreadableImage(WinoforgeError):
    def __init__(self, name: object, reason: str) -> None:
        super().__init__(f"{name}: {reason}.")
        self.reason = reason


@dataclass(frozen=True)
class Depth:
    white: int | None = 255  # the most that the file can hold; None for floats and the like
    bits: int = 8  # of a 16-bit file, those that it uses: 8, 10, 12, 14 or 16


@dataclass(frozen=True)
class Picture:
    values: NDArray[Any]  # [height][width][channels]: uint8 if white is 255, else float32
    depth: Depth


def read_picture(
    path: File, channels: Callable[[int, int, bool], int], keep_depth: bool = True
) -> Picture:
    """`channels` says how many to give a picture of that height and width, in colour or not."""

    def check(height: int, width: int) -> None:
        if height * width > MAX_PIXELS:
            raise UnreadableImage(path, _TOO_LARGE)

    tags = {}
    try:
        # Given a name rather than an open file, Pillow maps a rotated TIFF with its sides swapped.
        with (
            warnings.catch_warnings(),
            Path(path).open("rb") if isinstance(path, str | Path) else nullcontext(path) as file,
        ):
            warnings.simplefilter("ignore")  # of odd metadata, which has no bearing on the pixels
            tags = deep_files.tiff_tags(file)
            found, orientation = _open(file, tags, check, keep_depth)
            picture = _converted(found, orientation, channels, keep_depth)
    except UnreadableImage:
        raise
    except Image.DecompressionBombError as error:
        raise UnreadableImage(path, _TOO_LARGE) from error
    except UnidentifiedImageError as error:
        if tags:
            reason = "is a kind of TIFF that cannot be read; save it as uncompressed grey or RGB"
            raise UnreadableImage(path, reason) from error
        raise UnreadableImage(path, f"is not a {', '.join(_FORMATS)} image") from error
    except Exception as error:  # a damaged file makes Pillow's parsers raise nearly anything
        reason = getattr(error, "strerror", None) or str(error)
        raise UnreadableImage(path, f"cannot be read ({reason})") from error
    if picture.depth.white is None and not np.isfinite(picture.values).all():
        row, column, _ = np.argwhere(~np.isfinite(picture.values))[0]
        raise UnreadableImage(path, f"holds NaN or infinity in row {row}, column {column}")
    return picture


def resized(values: NDArray[Any], height: int, width: int, portable: bool = True) -> NDArray[Any]:
    """Band by band, since Pillow would weight the colours by a fourth band.

    It rounds after each axis, and its versions differ in which they take first, unless `portable`.
    """
    planes = []
    for band in values.transpose(2, 0, 1):
        image = Image.fromarray(np.ascontiguousarray(band))
        if portable:
            image = image.resize((width, image.height), _BILINEAR)
        planes.append(np.asarray(image.resize((width, height), _BILINEAR)))
    return np.stack(planes, axis=-1)


def with_channels(values: NDArray[Any], channels: int, white: int | None) -> NDArray[Any]:
    """Between grey and RGB, each with or without alpha."""
    bands = values.shape[2]
    if bands == channels:
        return values
    if values.dtype == np.uint8:
        image = Image.fromarray(np.ascontiguousarray(values if bands > 1 else values[..., 0]))
        return np.atleast_3d(np.asarray(image.convert(_MODES[channels])))
    colours = values[..., : 3 if bands > 2 else 1]
    if channels > 2:
        colours = np.broadcast_to(colours, (*values.shape[:2], 3))
    elif bands > 2:
        colours = (colours * np.array(_LUMA)).sum(axis=2, keepdims=True)
    alpha = np.full((*values.shape[:2], 1), white or 1) if bands % 2 else values[..., -1:]
    return np.concatenate([colours] if channels % 2 else [colours, alpha], -1).astype(np.float32)


def _open(
    file: IO[bytes], tags: Any, check: deep_files.SizeCheck, keep_depth: bool
) -> tuple[Image.Image | Pixels, object]:
    """The pixels, and the EXIF orientation that is still to be applied."""
    if keep_depth and (
        pixels := deep_files.read_pnm(file, check) or deep_files.read_tiff(file, tags, check)
    ):
        return pixels, tags.get(ORIENTATION)
    file.seek(0)
    image = Image.open(file, formats=_FORMATS)
    check(image.height, image.width)
    pixels = deep_files.deep_grey(image)
    if keep_depth and not pixels:
        pixels = deep_files.deep_colour(file, image)
    image.load()  # which turns a TIFF, and finds a PNG's EXIF
    return pixels or image, image.format != "TIFF" and image.getexif().get(ORIENTATION)


def _converted(
    found: Image.Image | Pixels,
    orientation: object,
    channels: Callable[[int, int, bool], int],
    keep_depth: bool,
) -> Picture:
    sideways = orientation in (5, 6, 7, 8)
    if isinstance(found, Image.Image):
        height, width = found.size if sideways else found.size[::-1]
        mode = _MODES[channels(height, width, Image.getmodebase(found.mode) != "L")]
        if found.mode == "P":  # Pillow's versions round a palette's greys differently
            found = found.convert("RGBA")
        picture = Picture(np.atleast_3d(np.asarray(found.convert(mode))), Depth())
    else:
        values, white = found
        if white and white > 255 and not keep_depth:
            values, white = values >> (white.bit_length() - 8), 255
        height, width = values.shape[1::-1] if sideways else values.shape[:2]
        wanted = channels(height, width, values.shape[2] > 2)
        depth = Depth(white, _bits_used(values)) if white == FULL else Depth(white)
        values = values.astype(np.uint8 if white == 255 else np.float32)
        picture = Picture(with_channels(values, wanted, white), depth)
    values = picture.values.transpose(1, 0, 2) if sideways else picture.values
    if orientation in (2, 3, 6, 7):
        values = values[:, ::-1]
    if orientation in (3, 4, 7, 8):
        values = values[::-1]
    return replace(picture, values=values)


def _bits_used(values: NDArray[Any]) -> int:
    colours = values[..., : 3 if values.shape[2] > 2 else 1]
    peak = int(colours.max())
    if peak and peak % 257 == 0 and not (colours % 257).any():  # stretched from 8 bits
        return 16
    return next(bits for bits in (8, 10, 12, 14, 16) if peak < 1 << bits)
