"""Writes the deep files that Pillow cannot, straight from the formats' specifications."""

import struct
import zlib

import numpy as np


def png(values):
    """16 bits a value, with each row filtered by its left neighbours."""
    height, width, bands = values.shape
    rows = values.astype(">u2").reshape(height, -1).view(np.uint8)
    filtered = rows - np.pad(rows, ((0, 0), (2 * bands, 0)))[:, : rows.shape[1]]
    chunks = {
        b"IHDR": struct.pack(">IIBB3x", width, height, 16, {1: 0, 2: 4, 3: 2, 4: 6}[bands]),
        b"IDAT": zlib.compress(b"".join(b"\1" + row.tobytes() for row in filtered)),
        b"IEND": b"",
    }
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib.crc32(name + data))
        for name, data in chunks.items()
    )


def pnm(values, white=65535, plain=False):
    height, width, bands = values.shape
    header = f"P{(2 if plain else 5) + (bands == 3)}\n# a comment\n{width} {height}\n{white}\n"
    if plain:
        return (header + " ".join(map(str, values.ravel()))).encode()
    return header.encode() + values.astype(">u2").tobytes()


def tiff(values, order="<", planar=False, compression=1, predictor=1, orientation=1):
    height, width, bands = values.shape
    if predictor == 2:
        values = np.diff(values, axis=1, prepend=np.zeros_like(values[:, :1]))
    planes = values.transpose(2, 0, 1) if planar else [values]
    pack = {1: bytes, 8: zlib.compress, 32773: _packbits}[compression]
    strips = [pack(plane.astype(values.dtype.newbyteorder(order)).tobytes()) for plane in planes]
    body = b"".join(strips)
    tags = {
        256: [width],
        257: [height],
        258: [8 * values.itemsize] * bands,
        259: [compression],
        262: [2 if bands > 2 else 1],
        273: np.cumsum([8, *map(len, strips[:-1])]).tolist(),
        274: [orientation],
        277: [bands],
        278: [height],
        279: list(map(len, strips)),
        284: [1 + planar],
        317: [predictor],
        339: ["uif".index(values.dtype.kind) + 1] * bands,
    }
    body += bytes(len(body) % 2)
    entries = b""
    for tag, numbers in tags.items():
        data = struct.pack(f"{order}{len(numbers)}H", *numbers)
        if len(data) > 4:
            data, body = struct.pack(f"{order}I", 8 + len(body)), body + data
        entries += struct.pack(f"{order}HHI4s", tag, 3, len(numbers), data)
    header = (b"II" if order == "<" else b"MM") + struct.pack(f"{order}HI", 42, 8 + len(body))
    return header + body + struct.pack(f"{order}H", len(tags)) + entries + bytes(4)


def _packbits(data):
    return b"".join(b"\0" + bytes([byte]) for byte in data)


# Each way to save 16-bit values: its suffix and its writer.
FORMS = {
    "png": ("png", png),
    "pnm": ("ppm", pnm),
    "plain pnm": ("ppm", lambda v: pnm(v, plain=True)),
    "tiff": ("tif", tiff),
    "big-endian tiff": ("tif", lambda v: tiff(v, ">")),
    "planar tiff": ("tif", lambda v: tiff(v, planar=True)),
    "deflated tiff": ("tif", lambda v: tiff(v, ">", compression=8, predictor=2)),
    "packed tiff": ("tif", lambda v: tiff(v, compression=32773)),
    "turned tiff": ("tif", lambda v: tiff(np.rot90(v), orientation=6)),
    "turned packed tiff": ("tif", lambda v: tiff(np.rot90(v), compression=32773, orientation=6)),
}
