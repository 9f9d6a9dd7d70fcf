"""Pixels of more than 8 bits, which Pillow cuts short, rescales or refuses, by format and version.

Each reader gives [height][width][bands] as the file holds them, and the value of white, which
floats and signed or 32-bit integers do not have. It gives None for a file that it leaves to Pillow.
"""

import re
import sys
import zlib
from collections.abc import Callable
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFile, TiffImagePlugin

Pixels = tuple[NDArray[Any], int | None]
SizeCheck = Callable[[int, int], None]  # refuses a height and width before any pixel is read

FULL = 65_535
ORIENTATION = 274
_WIDTH, _HEIGHT, _BITS, _COMPRESSION, _PHOTOMETRIC = 256, 257, 258, 259, 262
_STRIPS, _BANDS, _STRIP_ROWS, _STRIP_BYTES, _PLANAR = 273, 277, 278, 279, 284
_PREDICTOR, _NUMBER_FORMAT = 317, 339
_UNCOMPRESSED, _DEFLATE = 1, (8, 32_946)
_WHITE_IS_ZERO, _BLACK_IS_ZERO, _RGB = 0, 1, 2
_PNM_HEADER = re.compile(rb"P([2356])" + rb"(?:\s|#[^\r\n]*[\r\n])+(\d+)" * 3 + rb"\s")
_PNM_HEADER_BYTES = 1 << 16


def read_pnm(file: IO[bytes], check: SizeCheck) -> Pixels | None:
    file.seek(0)
    header = _PNM_HEADER.match(file.read(_PNM_HEADER_BYTES))
    if header is None:
        return None
    kind, width, height, white = map(int, header.groups())
    check(height, width)
    if not 0 < white <= FULL:
        raise ValueError(f"its largest value is {white}")
    shape = (height, width, 3 if kind in (3, 6) else 1)
    count = height * width * shape[2]
    file.seek(header.end())
    if kind in (2, 3):
        values = np.array(re.sub(rb"#[^\r\n]*", b"", file.read()).split()[:count]).astype(np.uint16)
    else:
        values = np.frombuffer(file.read(), ">u2" if white > 255 else "u1", count)
    if white <= 255:
        return np.rint(np.minimum(values / white, 1) * 255).astype(np.uint8).reshape(shape), 255
    return values.reshape(shape), white


def tiff_tags(file: IO[bytes]) -> Any:
    """Of the first page, or none for a file that is no classic TIFF."""
    file.seek(0)
    header = file.read(8)
    if header[:4] not in (b"II*\0", b"MM\0*"):
        return {}
    tags = TiffImagePlugin.ImageFileDirectory_v2(header)
    file.seek(tags.next or 0)
    tags.load(file)
    return tags


def read_tiff(file: IO[bytes], tags: Any, check: SizeCheck) -> Pixels | None:
    """Grey or RGB in plain or deflated strips, as scientific software writes it. Not turned."""
    bits, bands = tags.get(_BITS, (1,))[0], tags.get(_BANDS, 1)
    kind = {1: "u", 2: "i", 3: "f"}.get(tags.get(_NUMBER_FORMAT, (1,))[0])
    compression, predictor = tags.get(_COMPRESSION, _UNCOMPRESSED), tags.get(_PREDICTOR, 1)
    if not (
        bits in (16, 32, 64)
        and kind
        and bands <= 4
        and _STRIPS in tags
        and _STRIP_BYTES in tags
        and compression in (_UNCOMPRESSED, *_DEFLATE)
        and tags.get(_PHOTOMETRIC) in (_BLACK_IS_ZERO, _RGB)
        and (predictor == 1 or (predictor == 2 and kind != "f" and compression in _DEFLATE))
    ):
        return None
    height, width = tags[_HEIGHT], tags[_WIDTH]
    check(height, width)
    dtype = np.dtype(f"{'<' if tags.prefix == b'II' else '>'}{kind}{bits // 8}")
    planes = bands if tags.get(_PLANAR) == 2 else 1
    rows = tags.get(_STRIP_ROWS, height)
    heights = [min(rows, height - top) for top in range(0, height, rows)] * planes
    data = bytearray()
    for start, stored, strip_rows in zip(tags[_STRIPS], tags[_STRIP_BYTES], heights, strict=True):
        size = strip_rows * width * bands // planes * dtype.itemsize
        file.seek(start)
        if compression in _DEFLATE:
            data += zlib.decompressobj().decompress(file.read(stored), size)
        else:
            data += file.read(size)
    values = np.frombuffer(data, dtype).reshape(planes, height, width, bands // planes)
    if predictor == 2:  # each value is the difference from its left neighbour
        values = values.cumsum(axis=2, dtype=dtype.newbyteorder("="))
    pixels = values.transpose(1, 2, 0, 3).reshape(height, width, bands)
    return pixels, FULL if (kind, bits) == ("u", 16) else None


def deep_grey(image: Image.Image) -> Pixels | None:
    if not image.mode.startswith(("I", "F")):
        return None
    tags = getattr(image, "tag_v2", {})
    values = _loaded(image)[..., None]
    bits, unsigned = tags.get(_BITS, (16,))[0], tags.get(_NUMBER_FORMAT, (1,))[0] == 1
    if image.mode == "F" or not unsigned:
        return values, None
    if bits == 32:  # Pillow has only signed ones
        return values.astype(np.uint32), None
    white = (1 << bits) - 1
    return white - values if tags.get(_PHOTOMETRIC) == _WHITE_IS_ZERO else values, white


def deep_colour(file: IO[bytes], image: ImageFile.ImageFile) -> Pixels | None:
    """Pillow keeps each value's high byte. Told the other byte order, it keeps the low one."""
    packing = _packing(image.tile[0]) if image.format in ("PNG", "TIFF") else ""
    tags = getattr(image, "tag_v2", {})
    if tags.get(_PLANAR) == 2 and tags.get(_BITS, (8,))[0] == 16:
        high = _loaded(image)
        if tags.get(_COMPRESSION) == _UNCOMPRESSED or high[..., :3].max() < 64:
            raise ValueError("its 16-bit colours are in separate planes; save them interleaved")
        return high.astype(np.uint16) * 257, FULL
    if packing == "LA;16B":
        return np.ascontiguousarray(_unpacked(file, "RGBA")).view(">u2"), FULL
    bands, _, order = packing.partition(";16")
    if bands not in ("RGB", "RGBA", "RGBX") or not order:
        return None
    big = order == "B" or (order == "N" and sys.byteorder == "big")
    low = _unpacked(file, f"{bands};16{'L' if big else 'B'}")
    values = _loaded(image).astype(np.uint16) * 256 + low
    return values if bands == "RGBA" else values[..., :3], FULL


def _packing(tile: Any) -> str:
    """Pillow's "raw mode": the decoder's only argument, or its first."""
    return str(tile[3] if isinstance(tile[3], str) else tile[3][0])


def _unpacked(file: IO[bytes], packing: str) -> NDArray[Any]:
    file.seek(0)
    image = Image.open(file, formats=("PNG", "TIFF"))
    tiles: list[Any] = []
    for tile in image.tile:
        arguments = packing if isinstance(tile[3], str) else (packing, *(tile[3] or ())[1:])
        tiles.append(getattr(tile, "_make", tuple)((*tile[:3], arguments)))  # once plain tuples
    image.tile = tiles
    return _loaded(image)


def _loaded(image: Image.Image) -> NDArray[Any]:
    image.load()  # Pillow 9 would give NumPy a turned TIFF's size from before the turn
    return np.asarray(image)
